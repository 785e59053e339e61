name: python
description: A cluster's files from a program in Python
runtime:
  name: python
  options:
    virtualenv: venv
plugins:
  providers:
    - name: cluster-bootstrap
      path: ../../provider/bin
