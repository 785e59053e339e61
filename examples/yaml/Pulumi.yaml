name: yaml
description: A cluster's files from a program in YAML
runtime: yaml
plugins:
  providers:
    - name: cluster-bootstrap
      path: ../../provider/bin
config:
  registryPassword: { type: string, secret: true }
resources:
  site:
    type: cluster-bootstrap:ClusterBootstrap
    properties:
      clusterName: site
      apiServers: [192.0.2.11]
      kubernetesVersion: 1.36.2
      cniVersion: 3.32.4
      serviceCidr: 10.96.0.0/16
      enableAggregation: true
      pki: { issuer: builtin }
      # An address may also be another resource's output, such as a server's.
      nodes:
        cp-1: { role: controller, address: 192.0.2.11 }
        worker-1: { role: worker, address: 192.0.2.21 }
      runtime:
        registries:
          registry.example.com:
            username: site
            password: ${registryPassword}
      assetDir: assets
outputs:
  server: ${site.server}
  kubeconfig: ${site.kubeconfig}
  workerUserData: ${site.nodes["worker-1"].cloudInit}
