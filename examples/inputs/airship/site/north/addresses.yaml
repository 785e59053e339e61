---
schema: pegleg/CommonAddresses/v1
metadata:
  schema: metadata/Document/v1
  name: common-addresses
  layeringDefinition:
    abstract: false
    layer: site
    parentSelector:
      addresses: defaults
    actions:
      - { method: merge, path: . }
  storagePolicy: cleartext
data:
  genesis: { hostname: north-1, ip: 10.0.5.11 }
  dns:
    cluster_domain: north.internal
    service_ip: 172.21.0.53
  kubernetes:
    api_service_ip: 172.21.0.1
    pod_cidr: 172.24.0.0/14
    service_cidr: 172.21.0.0/20
  proxy:
    http: http://proxy.example.com:3128
    no_proxy: [.example.com]
