---
schema: promenade/KubernetesNetwork/v1
metadata:
  schema: metadata/Document/v1
  name: kubernetes-network
  layeringDefinition:
    abstract: false
    layer: type
  storagePolicy: cleartext
  substitutions:
    - src: { schema: pegleg/CommonAddresses/v1, name: common-addresses, path: .dns }
      dest: { path: .dns }
    - src: { schema: pegleg/CommonAddresses/v1, name: common-addresses, path: .kubernetes.api_service_ip }
      dest: { path: .kubernetes.service_ip }
    - src: { schema: pegleg/CommonAddresses/v1, name: common-addresses, path: .kubernetes.pod_cidr }
      dest: { path: .kubernetes.pod_cidr }
    - src: { schema: pegleg/CommonAddresses/v1, name: common-addresses, path: .kubernetes.service_cidr }
      dest: { path: .kubernetes.service_cidr }
    - src: { schema: pegleg/CommonAddresses/v1, name: common-addresses, path: .kubernetes.apiserver_port }
      dest: { path: .kubernetes.apiserver_port }
    - src: { schema: pegleg/CommonAddresses/v1, name: common-addresses, path: .kubernetes.haproxy_port }
      dest: { path: .kubernetes.haproxy_port }
    - src: { schema: pegleg/CommonAddresses/v1, name: common-addresses, path: .proxy.http }
      dest: { path: .proxy.url }
    - src: { schema: pegleg/CommonAddresses/v1, name: common-addresses, path: .proxy.no_proxy }
      dest: { path: .proxy.additional_no_proxy }
data:
  etcd:
    container_port: 2479
    haproxy_port: 2478
  ntp:
    servers: [time.example.com]
  hosts_entries:
    - ip: 192.0.2.80
      names: [registry, registry.example.com]
