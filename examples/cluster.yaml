# Three controllers and a pool of workers. The addresses and names are reserved for documentation: put in your own.
clusterName: example
apiServers: [api.example.com]

kubernetesVersion: 1.36.2
cni: calico
cniVersion: 3.32.4

serviceCidr: 10.96.0.0/16
enableAggregation: true

nodes:
  cp-1: { role: controller, address: 192.0.2.11 }
  cp-2: { role: controller, address: 192.0.2.12 }
  cp-3: { role: controller, address: 192.0.2.13 }

pools:
  general:
    labels: { tier: general }
