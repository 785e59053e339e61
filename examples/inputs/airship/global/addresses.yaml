---
schema: pegleg/CommonAddresses/v1
metadata:
  schema: metadata/Document/v1
  name: address-defaults
  labels:
    addresses: defaults
  layeringDefinition:
    abstract: true
    layer: global
  storagePolicy: cleartext
data:
  dns:
    cluster_domain: cluster.local
    upstream_servers: [192.0.2.53]
  kubernetes:
    apiserver_port: 7443
    haproxy_port: 7553
  proxy:
    http: ""
    no_proxy: []
