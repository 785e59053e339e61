name: external-etcd
description: A control plane on an etcd that is run elsewhere
runtime: nodejs
plugins:
  providers:
    - name: cluster-bootstrap
      path: node_modules/cluster-bootstrap/provider/bin
