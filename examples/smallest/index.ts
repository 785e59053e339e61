import { ClusterBootstrap } from "cluster-bootstrap";

const cluster = new ClusterBootstrap("small", {
    clusterName: "small",
    apiServers: ["192.0.2.10"],
    kubernetesVersion: "1.36.2",
    cniVersion: "3.32.4",
    serviceCidr: "10.96.0.0/16",
    enableAggregation: true,
    pki: { issuer: "builtin" },
    // Without its taint, the controller runs workloads too.
    nodes: { "node-1": { role: "controller", address: "192.0.2.10", taints: [] } },
});

export const kubeconfig = cluster.kubeconfig;
export const installScript = cluster.nodes["node-1"].installScript;
