import pulumi
from pulumi_cluster_bootstrap import ClusterBootstrap, Issuer, NodeRole

config = pulumi.Config()

cluster = ClusterBootstrap(
    "site",
    cluster_name="site",
    api_servers=["192.0.2.11"],
    kubernetes_version="1.36.2",
    cni_version="3.32.4",
    service_cidr="10.96.0.0/16",
    enable_aggregation=True,
    pki={"issuer": Issuer.BUILTIN},
    # An address may also be another resource's output, such as a server's.
    nodes={
        "cp-1": {"role": NodeRole.CONTROLLER, "address": "192.0.2.11"},
        "worker-1": {"role": NodeRole.WORKER, "address": "192.0.2.21"},
    },
    runtime={
        "registries": {
            "registry.example.com": {"username": "site", "password": config.require_secret("registryPassword")},
        },
    },
    asset_dir="assets",
)

pulumi.export("server", cluster.server)
pulumi.export("kubeconfig", cluster.kubeconfig)
pulumi.export("workerUserData", cluster.nodes["worker-1"].cloud_init)
