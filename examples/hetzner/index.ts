import * as hcloud from "@pulumi/hcloud";
import { ClusterAddons, ClusterBootstrap, type NodeArgs } from "cluster-bootstrap";

const location = "fsn1";
const ipRange = "10.0.1.0/24";
const balancerIp = "10.0.1.5";

// A machine's user data cannot depend on that machine, so the addresses are fixed.
const nodes: Record<string, NodeArgs> = {
    "cp-1": { role: "controller", address: "10.0.1.11" },
    "cp-2": { role: "controller", address: "10.0.1.12" },
    "cp-3": { role: "controller", address: "10.0.1.13" },
    "worker-1": { role: "worker", address: "10.0.1.21" },
    "worker-2": { role: "worker", address: "10.0.1.22" },
};

const network = new hcloud.Network("cloud", { ipRange: "10.0.0.0/16" });
const subnet = new hcloud.NetworkSubnet("nodes", {
    networkId: network.id.apply(Number),
    type: "cloud",
    networkZone: "eu-central",
    ipRange,
});
// With no rule, nothing comes in on the public interfaces. It does not filter the private network.
const firewall = new hcloud.Firewall("nodes", {});
const spread = new hcloud.PlacementGroup("nodes", { type: "spread" });
const balancer = new hcloud.LoadBalancer("api", { loadBalancerType: "lb11", location });

const cluster = new ClusterBootstrap("cloud", {
    clusterName: "cloud",
    apiServers: [balancerIp],
    apiServersExternal: [balancer.ipv4],
    kubernetesVersion: "1.36.2",
    cni: "cilium",
    cniVersion: "1.20.5",
    kubeProxy: { enabled: false },
    serviceCidr: "10.96.0.0/16",
    enableAggregation: true,
    pki: { issuer: "builtin" },
    nodes,
    nodeCidrs: [ipRange],
    // The private network's MTU. The public interface has 1500.
    networkMtu: 1450,
    // The metadata service hands out the user data, keys included.
    blockedMetadataCidrs: ["169.254.169.254/32"],
    // Hetzner takes 32 KiB of user data. ClusterAddons applies what is left out.
    bootFiles: { gzip: true, addons: false, maxBytes: 32768 },
});

const servers = Object.entries(nodes).map(
    ([name, { role, address }]) =>
        new hcloud.Server(
            name,
            {
                name,
                location,
                serverType: "cx23",
                image: "debian-12",
                labels: { cluster: "cloud", role },
                networks: [{ subnetId: subnet.id, ip: address, aliasIps: [] }],
                firewallIds: [firewall.id.apply(Number)],
                placementGroupId: spread.id.apply(Number),
                userData: cluster.nodes[name].cloudInit,
            },
            // New user data would rebuild the server, and a controller would lose its etcd member.
            { ignoreChanges: ["userData"] },
        ),
);

const loadBalancerId = balancer.id.apply(Number);
const attachment = new hcloud.LoadBalancerNetwork("api", { loadBalancerId, subnetId: subnet.id, ip: balancerIp });
const target = new hcloud.LoadBalancerTarget(
    "api",
    { loadBalancerId, type: "label_selector", labelSelector: "cluster=cloud,role=controller", usePrivateIp: true },
    { dependsOn: attachment },
);
const service = new hcloud.LoadBalancerService("api", {
    loadBalancerId: balancer.id,
    protocol: "tcp",
    listenPort: 6443,
    destinationPort: 6443,
});

new ClusterAddons("cloud", { cluster }, { dependsOn: [...servers, target, service] });

export const kubeconfig = cluster.kubeconfig;
