import * as pulumi from "@pulumi/pulumi";
import { ClusterAddons, ClusterBootstrap, ClusterRollout } from "cluster-bootstrap";

const config = new pulumi.Config();

const cluster = new ClusterBootstrap("rack", {
    clusterName: "rack",
    // A DNS name with a record for each controller. Nodes do not need it: each has its own balancer.
    apiServers: ["api.rack.example.com"],
    apiServer: { localProxyPort: 7443 },
    kubernetesVersion: "1.36.2",
    cniVersion: "3.32.4",
    serviceCidr: "10.96.0.0/16",
    enableAggregation: true,
    pki: { issuer: "builtin" },
    nodes: {
        "cp-1": { role: "controller", address: "192.0.2.11" },
        "cp-2": { role: "controller", address: "192.0.2.12" },
        "cp-3": { role: "controller", address: "192.0.2.13" },
        "worker-1": { role: "worker", address: "192.0.2.21" },
        "worker-2": { role: "worker", address: "192.0.2.22" },
    },
});

// The scripts hold keys, so they go only to machines that prove who they are. A reinstalled machine has a new host
// key, which makes that key its id as well.
const machines = Object.keys(cluster.nodes).map((name) => {
    const hostKey = config.require(`hostKey-${name}`);
    return [name, { hostKey, id: hostKey }];
});

const rollout = new ClusterRollout("rack", {
    cluster,
    ssh: { user: config.get("sshUser") ?? "root", privateKey: config.requireSecret("sshKey") },
    machines: Object.fromEntries(machines),
});

new ClusterAddons("rack", { cluster }, { dependsOn: rollout });

export const kubeconfig = cluster.kubeconfig;
