name: hetzner
description: Hetzner Cloud servers that boot from user data, with Cilium
runtime: nodejs
plugins:
  providers:
    - name: cluster-bootstrap
      path: node_modules/cluster-bootstrap/provider/bin
