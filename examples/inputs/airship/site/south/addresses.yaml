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
  genesis: { hostname: south-1, ip: 10.0.6.11 }
  dns:
    service_ip: 100.65.0.10
  kubernetes:
    api_service_ip: 100.65.0.1
    pod_cidr: 100.96.0.0/16
    service_cidr: 100.65.0.0/16
