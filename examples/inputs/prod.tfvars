cluster_name = "prod"
api_servers  = ["api.prod.example.com"]
etcd_servers = ["10.0.1.10", "10.0.1.11", "10.0.1.12"]

pod_cidr     = "10.64.0.0/16"
service_cidr = "10.80.0.0/20"
network_mtu  = "1450" # Terraform converts this to a number, and so do we.

network_encapsulation = "vxlan"
enable_aggregation    = true

failsafe_inbound_host_ports = [
  { protocol = "tcp", port = 22 },
  { protocol = "tcp", port = 6443 },
]

bootstrap_tokens = [
  { token_id = "012345", token_secret = "0123456789abcdef" },
]
