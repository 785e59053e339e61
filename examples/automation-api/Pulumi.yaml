name: automation-api
description: Several clusters from one program, each in its own stack
runtime: nodejs
plugins:
  providers:
    - name: cluster-bootstrap
      path: node_modules/cluster-bootstrap/provider/bin
