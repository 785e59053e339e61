name: go
description: A cluster's files from a program in Go
runtime: go
plugins:
  providers:
    - name: cluster-bootstrap
      path: ../../provider/bin
