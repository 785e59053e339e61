---
schema: pegleg/CommonAddresses/v1
metadata:
  schema: metadata/Document/v1
  name: common-addresses
  layeringDefinition:
    abstract: false
    layer: site
  storagePolicy: cleartext
data:
  dns:
    cluster_domain: lab.internal
    service_ip: 192.168.128.10
  kubernetes:
    api_service_ip: 192.168.128.1
    pod_cidr: 192.168.0.0/18
    service_cidr: 192.168.128.0/22
    apiserver_port: 6443
    haproxy_port: 6553
  proxy:
    http: ""
    no_proxy: []
