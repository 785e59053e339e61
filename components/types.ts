/** The type tokens of the package's resources. They are part of every URN, so they never change. */
export const types = {
    cluster: "cluster-bootstrap:index:ClusterBootstrap",
    pki: "cluster-bootstrap:index:Pki",
    builtinIssuer: "cluster-bootstrap:index:BuiltinIssuer",
    keys: "cluster-bootstrap:index:Keys",
    revisions: "cluster-bootstrap:index:Revisions",
    machines: "cluster-bootstrap:index:Machines",
    etcd: "cluster-bootstrap:index:Etcd",
    controlPlane: "cluster-bootstrap:index:ControlPlane",
    calico: "cluster-bootstrap:index:Calico",
    cilium: "cluster-bootstrap:index:Cilium",
    coreDns: "cluster-bootstrap:index:CoreDns",
    kubeProxy: "cluster-bootstrap:index:KubeProxy",
    manifests: "cluster-bootstrap:index:Manifests",
    addons: "cluster-bootstrap:index:ClusterAddons",
    rollout: "cluster-bootstrap:index:ClusterRollout",
} as const;
