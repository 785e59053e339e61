import { checkTransition, clusterRecord, nextRecord } from "../../../../core/validate/transitions";
import { commonExamples, loginExamples, podText } from "../../../support/argument-examples";
import { dualStack, everything, externalEtcd, settingsOf } from "../../../support/clusters";

/** The findings of the last of several updates. Each record goes through JSON, as it does in Pulumi's state. */
export function updates(...records) {
    let before;
    let findings = { errors: [], warnings: [] };
    for (const record of records) {
        if (findings.errors.length > 0) throw new Error(`An earlier update is refused: ${findings.errors[0].message}`);
        if (before) findings = checkTransition(before, record);
        before = JSON.parse(JSON.stringify(nextRecord(before, record)));
    }
    return findings;
}

export const recordOf = (changes) => clusterRecord(settingsOf(changes));

const oidc = { "apiServer.oidc": { issuerUrl: "https://a.example.com", clientId: "a", groupsClaim: "groups" } };
const external = { etcd: externalEtcd.etcd };
const onDisk = {
    ...external,
    "etcd.credentials": { caFile: "/etc/etcd/ca.crt", certFile: "/etc/etcd/a.crt", keyFile: "/etc/etcd/a.key" },
};
const hostFile = { "host.files./etc/a.content": "a" };
const proxy = { "proxy.url": "http://proxy.example.com:3128" };
const dual = { podCidr: dualStack.podCidr, serviceCidr: dualStack.serviceCidr, nodes: dualStack.nodes };
const anyRuntime = { "install.runtime": "image" };
const old = { kubernetesVersion: "1.34.3", "etcd.version": "3.6.8" };
const each = (parent, keys, example) => Object.fromEntries(keys.map((key) => [`${parent}.${key}`, example]));
const marks = (owner) => ({
    [`${owner}.roles`]: [["a"]],
    [`${owner}.labels`]: [{ a: "b" }],
    [`${owner}.taints`]: [[{ key: "a", effect: "NoSchedule" }]],
    [`${owner}.tokenGeneration`]: [2],
    [`${owner}.kubelet`]: [{ extraConfig: "cpuManagerPolicy: static\nreservedSystemCPUs: '0'" }],
    [`${owner}.runtime`]: [{ cri: "crio" }],
    [`${owner}.host`]: [{ kernelModules: ["ip_vs"] }],
    [`${owner}.bootFiles`]: [{ gzip: true }],
});

/** For each argument, a value with its gravest outcome, and what else the standard cluster needs for that. */
export const examples = {
    ...commonExamples,
    clusterName: ["other"],
    apiServers: [["other.example.com"]],
    apiServersExternal: [[], { apiServersExternal: ["k8s.example.org"] }],
    apiServersIps: [[], { apiServersIps: ["203.0.113.10"] }],
    etcdServers: [["a.example.com", "b.example.com", "c.example.com"]],
    etcdEndpoints: [["10.0.1.11"]],
    assetDir: ["out"],
    cloudProvider: ["external"],
    networkMtu: [1400],
    networkEncapsulation: ["vxlan"],
    networkIpAutodetectionMethod: ["interface=eth1"],
    podCidr: ["10.8.0.0/16"],
    serviceCidr: ["10.4.0.0/24"],
    clusterDomainSuffix: ["k8s.internal"],
    containerArch: ["arm64"],
    containerImages: [{ kube_apiserver: "registry.k8s.io/kube-apiserver:v1.36.2" }, old],
    enableReporting: [true],
    trustedCertsDir: ["/etc/pki"],
    certsValidityPeriodHours: [4000],
    enableAggregation: [false, { enableAggregation: true }],
    externalApiserverPort: [443],
    disableSelfHostedKubelet: [false],
    kubeApiserverExtraFlags: [["--etcd-prefix=/other"]],
    ignoreX509CnCheck: [true],
    blockedMetadataCidrs: [["192.0.2.1/32"]],
    bootstrapTokens: [[{ tokenId: "abcdef", tokenSecret: "0123456789abcdef" }]],
    enableTlsBootstrap: [false, { pools: {} }],
    failsafeInboundHostPorts: [[{ protocol: "tcp", port: 22 }]],
    encryptPodTraffic: [true],
    kubernetesVersion: ["1.36.2", old],
    cni: ["none"],
    cniVersion: ["3.32.0"],
    metadataExemptNamespaces: [["a"], { blockedMetadataCidrs: ["192.0.2.1/32"] }],
    nodeCidrs: [["10.0.1.0/24"], proxy],
    nodeCidrMaskSizeIpv4: [23],
    nodeCidrMaskSizeIpv6: [120, { ...dual, podCidr: "10.2.0.0/16,fd00:2::/108", nodeCidrMaskSizeIpv6: 118 }],
    "nodes.cp-2.role": ["worker", { "nodes.cp-3.role": "worker" }],
    "nodes.cp-2.address": ["10.0.1.19"],
    ...marks("nodes.worker-2"),
    ...loginExamples("nodes.worker-2.ssh"),
    ...marks("pools.general"),
    "pki.issuer": ["builtin"],
    "pki.caValidityHours": [20000],
    "pki.earlyRenewalHours": [100],
    "pki.protect": [false],
    ...each(
        "pki.rotation",
        ["clusterCa", "etcdCa", "frontProxyCa", "serviceAccountKey", "encryptionKey"],
        [{ generation: 2, phase: "sign" }],
    ),
    "etcd.mode": ["stacked", external],
    "etcd.version": ["3.7.0", { "etcd.version": "3.5.32" }],
    "etcd.founders": [["cp-1", "cp-2"], { "etcd.founders": ["cp-1"] }],
    "etcd.endpoints": [["https://other.example.com:2379"], external],
    ...each("etcd.credentials", ["caFile", "certFile", "keyFile"], ["/etc/etcd/other", onDisk]),
    "etcd.prefix": ["/other"],
    "etcd.extraFlags": [["--wal-dir=/var/lib/etcd/wal"]],
    "etcd.backup.recipient": [everything.etcd.backup.recipient],
    "apiServer.authorizationModes": [
        ["Node", "RBAC"],
        { "apiServer.authorizationModes": ["Node", "RBAC", "AlwaysAllow"] },
    ],
    "apiServer.oidc.issuerUrl": ["https://b.example.com", oidc],
    ...each(
        "apiServer.oidc",
        ["clientId", "usernameClaim", "usernamePrefix", "groupsClaim", "groupsPrefix"],
        ["other", oidc],
    ),
    "controllerManager.extraFlags": [["--cluster-cidr=10.8.0.0/16"]],
    "proxy.url": [proxy["proxy.url"]],
    "proxy.noProxy": [["b"], proxy],
    "kubeProxy.enabled": [false, { cni: "none" }],
    "runtime.default": ["crun", anyRuntime],
    "runtime.enabled": [["runc"], { ...anyRuntime, "runtime.enabled": ["runc", "crun"] }],
    "runtime.handlers": [{}, { "runtime.handlers": { nvidia: { binary: "/usr/bin/nvidia-container-runtime" } } }],
    "runtime.extraConfig": ['root = "/srv/containerd"'],
    "kubelet.extraConfig": ["clusterDomain: other.internal"],
    ...each("paths", ["certificates", "work", "log", "binaries"], ["/srv/other"]),
    "host.files./etc/a.content": ["b", hostFile],
    "host.files./etc/a.mode": ["0600", hostFile],
    "host.files./etc/a.roles": [["worker"], hostFile],
    "host.files./etc/a.restart": [["kubelet"], hostFile],
    "staticPods.a.manifest": [podText],
    "staticPods.a.roles": [["worker"], { "staticPods.a.manifest": podText }],
    "joining.tokenGeneration": [1, { "joining.tokenGeneration": 2 }],
    "bootFiles.maxBytes": [100000],
};
