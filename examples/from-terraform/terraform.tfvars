cluster_name       = "mercury"
api_servers        = ["mercury.example.com"]
etcd_servers       = ["mercury-etcd0.example.com", "mercury-etcd1.example.com", "mercury-etcd2.example.com"]
asset_dir          = "terraform-assets"
network_mtu        = 1480
pod_cidr           = "10.2.0.0/16"
service_cidr       = "10.96.0.0/16"
enable_aggregation = true
