name: bare-metal
description: Three controllers and two workers, set up and kept current over SSH
runtime: nodejs
plugins:
  providers:
    - name: cluster-bootstrap
      path: node_modules/cluster-bootstrap/provider/bin
