name: air-gapped-airship
description: An Airship site with no route out, behind a proxy and mirrors
runtime: nodejs
plugins:
  providers:
    - name: cluster-bootstrap
      path: node_modules/cluster-bootstrap/provider/bin
