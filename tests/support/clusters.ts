import type { ClusterDescription, Settings } from "../../core/settings";
import { resolveSettings } from "../../core/validate";

// Sample descriptions. Golden files depend on them, so add a new one rather than change one.

/** The least that is accepted: no nodes, as with the Terraform module. */
export const minimal: ClusterDescription = {
    clusterName: "test",
    apiServers: ["api.example.com"],
    etcdServers: ["etcd-1.example.com"],
};

/** Three controllers, two workers and a pool, with Calico. */
export const standard: ClusterDescription = {
    clusterName: "test",
    apiServers: ["api.example.com"],
    kubernetesVersion: "1.36.2",
    cniVersion: "3.32.4",
    nodes: {
        "cp-1": { role: "controller", address: "10.0.1.11" },
        "cp-2": { role: "controller", address: "10.0.1.12" },
        "cp-3": { role: "controller", address: "10.0.1.13" },
        "worker-1": { role: "worker", address: "10.0.1.21", roles: ["ingress"], labels: { tier: "edge" } },
        "worker-2": { role: "worker", address: "10.0.1.22" },
    },
    pools: { general: { labels: { tier: "general" } } },
};

/** Cilium in place of kube-proxy, behind the node-local balancer. */
export const cilium: ClusterDescription = {
    ...standard,
    cni: "cilium",
    cniVersion: "1.20.5",
    kubeProxy: { enabled: false },
    apiServer: { localProxyPort: 7443 },
};

export const ipv6: ClusterDescription = {
    ...standard,
    podCidr: "fd00:2::/56",
    serviceCidr: "fd00:3::/112",
    nodes: {
        "cp-1": { role: "controller", address: "fd00:1::11" },
        "worker-1": { role: "worker", address: "fd00:1::21" },
    },
};

export const dualStack: ClusterDescription = {
    ...standard,
    podCidr: "10.2.0.0/16,fd00:2::/56",
    serviceCidr: "10.3.0.0/24,fd00:3::/112",
    nodes: {
        "cp-1": { role: "controller", address: "10.0.1.11,fd00:1::11" },
        "worker-1": { role: "worker", address: "10.0.1.21,fd00:1::21" },
    },
};

export const externalEtcd: ClusterDescription = {
    ...standard,
    etcd: { endpoints: [1, 2, 3].map((member) => `https://etcd-${member}.example.com:2379`), prefix: "/test" },
};

/** The secrets in `everything`, which no public output may hold. */
export const sampleSecrets = { token: "0123456789abcdef", proxyPassword: "pr0xy-Passw0rd", hook: "h00k-s3cret" };

/** Most switches on at once. */
export const everything: ClusterDescription = {
    ...standard,
    apiServersExternal: ["k8s.example.org"],
    apiServersIps: ["203.0.113.10"],
    etcdEndpoints: ["10.0.1.11", "10.0.1.12", "10.0.1.13"],
    cloudProvider: "external",
    networkMtu: 1450,
    networkEncapsulation: "vxlan",
    serviceCidr: "10.3.0.0/16",
    clusterDomainSuffix: "k8s.internal",
    enableAggregation: true,
    externalApiserverPort: 443,
    disableSelfHostedKubelet: false,
    kubeApiserverExtraFlags: ["--event-ttl=2h"],
    blockedMetadataCidrs: ["169.254.169.254/32"],
    metadataExemptNamespaces: ["kube-system"],
    bootstrapTokens: [{ tokenId: "012345", tokenSecret: sampleSecrets.token }],
    failsafeInboundHostPorts: [{ protocol: "tcp", port: 22 }],
    encryptPodTraffic: true,
    nodeCidrs: ["10.0.1.0/24"],
    imageRegistry: "registry.example.com/mirror",
    etcd: {
        localProxyPort: 7379,
        backup: {
            recipient: "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p",
            hook: ["/usr/local/bin/ship", `--password=${sampleSecrets.hook}`],
        },
    },
    apiServer: {
        localProxyPort: 7443,
        oidc: { issuerUrl: "https://login.example.com", clientId: "kubernetes", groupsClaim: "groups" },
    },
    dns: { upstreamServers: ["10.0.0.2"] },
    proxy: { url: `http://user:${sampleSecrets.proxyPassword}@proxy.example.com:3128`, noProxy: [".example.net"] },
    kubeProxy: { mode: "nftables" },
    kubelet: { servingCertificates: true },
    host: { ntpServers: ["ntp.example.com"], hostsEntries: [{ ip: "10.0.1.5", names: ["registry.example.com"] }] },
    kubeadm: { enabled: true },
};

export const samples = { minimal, standard, cilium, ipv6, dualStack, externalEtcd, everything };

/** `standard` with this many workers, and a pod range that has room for them. */
export function withWorkers(count: number): ClusterDescription {
    const controllers = Object.entries(standard.nodes ?? {}).filter(([, { role }]) => role === "controller");
    const workers = Array.from({ length: count }, (_, index) => [
        `worker-${index + 1}`,
        { role: "worker", address: `10.1.${Math.floor(index / 250)}.${(index % 250) + 1}` },
    ]);
    return { ...standard, podCidr: "10.64.0.0/10", nodes: Object.fromEntries([...controllers, ...workers]) };
}

/** The settings of a sample, with top-level arguments replaced. */
export function settingsOf(changes: Partial<ClusterDescription> = {}, base = standard): Settings {
    return resolveSettings({ ...base, ...changes });
}
