@node "%~dp0pulumi-resource-cluster-bootstrap" %*
