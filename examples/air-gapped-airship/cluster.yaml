# What Airship's documents do not say.
clusterName: site
apiServers: [api.site.example.com]

kubernetesVersion: 1.36.2
cniVersion: 3.32.1
enableAggregation: true

# Pulumi downloads no plugin for this issuer.
pki: { issuer: builtin }
imageRegistry: registry.site.example.com/kubernetes
install: { mirror: https://files.site.example.com }

pools:
  compute: {}
assetDir: assets
