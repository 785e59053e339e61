name: aws-cluster
description: EC2 controllers and autoscaled pools, with KMS, IAM roles for service accounts and Helm
runtime: nodejs
plugins:
  providers:
    - name: cluster-bootstrap
      path: node_modules/cluster-bootstrap/provider/bin
