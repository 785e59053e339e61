name: cluster-bootstrap-example
description: The cluster of examples/cluster.yaml, with its assets in assets/.
runtime:
  name: nodejs
  options:
    typescript: false
main: stack/index.js
plugins:
  providers:
    - name: cluster-bootstrap
      path: provider/bin
