# What an Airship network document does not say.
clusterName: lab
apiServers: [api.lab.example.com]
nodes:
  cp-1: { role: controller, address: 10.0.7.10 }
