kubernetesVersion: 1.36.2
cniVersion: 3.32.4
