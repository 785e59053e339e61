name: from-terraform
description: A cluster of the Terraform module, taken over with its keys
runtime: nodejs
plugins:
  providers:
    - name: cluster-bootstrap
      path: node_modules/cluster-bootstrap/provider/bin
