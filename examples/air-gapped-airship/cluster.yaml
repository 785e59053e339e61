# What Airship's documents do not say.
clusterName: site
apiServers: [api.site.example.com]

kubernetesVersion: 1.36.2
cniVersion: 3.32.4
enableAggregation: true

# Pulumi downloads no plugin for this issuer.
pki: { issuer: builtin }
imageRegistry: registry.site.example.com/kubernetes
install: { mirror: https://files.site.example.com }

# The proxy is bypassed for these, so that the API server reaches the pool's kubelets.
nodeCidrs: [192.0.2.0/24]
pools:
  compute: {}
assetDir: assets
