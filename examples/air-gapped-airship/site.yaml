# A small site in one file. readAirship takes your own repositories and site folders as they are.
schema: deckhand/LayeringPolicy/v1
metadata:
  schema: metadata/Control/v1
  name: layering-policy
data:
  layerOrder: [global, site]
---
schema: pegleg/CommonAddresses/v1
metadata:
  schema: metadata/Document/v1
  name: common-addresses
  layeringDefinition: { abstract: false, layer: site }
  storagePolicy: cleartext
data:
  genesis: { hostname: cp-1, ip: 192.0.2.11 }
  masters:
    - { hostname: cp-2, ip: 192.0.2.12 }
    - { hostname: cp-3, ip: 192.0.2.13 }
  proxy:
    http: http://proxy.site.example.com:3128
    no_proxy: [.site.example.com]
---
schema: promenade/KubernetesNetwork/v1
metadata:
  schema: metadata/Document/v1
  name: kubernetes-network
  layeringDefinition: { abstract: false, layer: global }
  storagePolicy: cleartext
  substitutions:
    - src: { schema: pegleg/CommonAddresses/v1, name: common-addresses, path: .proxy.http }
      dest: { path: .proxy.url }
    - src: { schema: pegleg/CommonAddresses/v1, name: common-addresses, path: .proxy.no_proxy }
      dest: { path: .proxy.additional_no_proxy }
data:
  dns:
    cluster_domain: cluster.local
    service_ip: 10.96.0.10
    upstream_servers: [192.0.2.53]
  kubernetes:
    apiserver_port: 6443
    haproxy_port: 6553
    pod_cidr: 10.97.0.0/16
    service_cidr: 10.96.0.0/16
    service_ip: 10.96.0.1
  etcd:
    container_port: 2379
    haproxy_port: 2378
  ntp:
    servers: [ntp.site.example.com]
