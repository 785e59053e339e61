name: smallest
description: One machine that is the whole cluster
runtime: nodejs
plugins:
  providers:
    - name: cluster-bootstrap
      path: node_modules/cluster-bootstrap/provider/bin
