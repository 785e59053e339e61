import { checkTransition, clusterRecord, nextRecord } from "../../../../core/validate/transitions";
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

const backup = { "etcd.backup.recipient": everything.etcd.backup.recipient };
const oidc = { "apiServer.oidc": { issuerUrl: "https://a.example.com", clientId: "a", groupsClaim: "groups" } };
const external = { etcd: externalEtcd.etcd };
const onDisk = {
    ...external,
    "etcd.credentials": { caFile: "/etc/etcd/ca.crt", certFile: "/etc/etcd/a.crt", keyFile: "/etc/etcd/a.key" },
};
const apt = { "install.runtime": "apt", "install.repository": { url: "https://a.example.com", suite: "stable" } };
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
});

/** For each argument, a value with its gravest outcome, and what else the standard cluster needs for that. */
export const examples = {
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
    imageRegistry: ["registry.example.com"],
    extraManifests: [{ a: "{apiVersion: v1, kind: Namespace, metadata: {name: a}}" }],
    "nodes.cp-2.role": ["worker", { "nodes.cp-3.role": "worker" }],
    "nodes.cp-2.address": ["10.0.1.19"],
    ...marks("nodes.worker-2"),
    ...marks("pools.general"),
    "pki.issuer": ["builtin"],
    "pki.keyAlgorithm": ["RSA"],
    "pki.caValidityHours": [20000],
    "pki.earlyRenewalHours": [100],
    "pki.renewTrigger": ["today"],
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
    "etcd.clientPort": [12379],
    "etcd.localProxyPort": [7379],
    "etcd.extraFlags": [["--wal-dir=/var/lib/etcd/wal"]],
    "etcd.backup.recipient": [everything.etcd.backup.recipient],
    "etcd.backup.schedule": ["hourly", backup],
    "etcd.backup.keep": [3, backup],
    "etcd.backup.directory": ["/srv/backups", backup],
    "etcd.backup.hook": [["ship"], backup],
    "apiServer.bindPort": [8443],
    "apiServer.localProxyPort": [7443],
    "apiServer.authorizationModes": [
        ["Node", "RBAC"],
        { "apiServer.authorizationModes": ["Node", "RBAC", "AlwaysAllow"] },
    ],
    "apiServer.serviceAccountIssuers": [["https://a.example.com"]],
    "apiServer.auditPolicy": ["{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}"],
    "apiServer.oidc.issuerUrl": ["https://b.example.com", oidc],
    ...each(
        "apiServer.oidc",
        ["clientId", "usernameClaim", "usernamePrefix", "groupsClaim", "groupsPrefix"],
        ["other", oidc],
    ),
    "controllerManager.extraFlags": [["--cluster-cidr=10.8.0.0/16"]],
    "scheduler.extraFlags": [["--v=2"]],
    "dns.serviceIp": ["10.3.0.53"],
    "dns.upstreamServers": [["10.0.0.2"]],
    "dns.validationChecks": [["example.com"]],
    "proxy.url": [proxy["proxy.url"]],
    "proxy.noProxy": [["b"], proxy],
    "kubeProxy.enabled": [false, { cni: "none" }],
    "kubeProxy.mode": ["nftables"],
    "kubeProxy.conntrackMaxPerCore": [0],
    "runtime.cri": ["crio"],
    "runtime.default": ["crun", anyRuntime],
    "runtime.enabled": [["runc"], { ...anyRuntime, "runtime.enabled": ["runc", "crun"] }],
    "runtime.registryMirrors": [{ "docker.io": ["https://a.example.com"] }],
    "runtime.cgroupDriver": ["cgroupfs"],
    "runtime.pullPolicy": ["Always"],
    "runtime.extraConfig": ['root = "/srv/containerd"'],
    "kubelet.servingCertificates": [true],
    "kubelet.extraConfig": ["clusterDomain: other.internal"],
    "host.kernelModules": [["ip_vs"]],
    "host.sysctls": [{ "vm.swappiness": "1" }],
    "host.disableIpv6": [true],
    "host.hostsEntries": [[{ ip: "10.0.1.5", names: ["a"] }]],
    "host.ntpServers": [["a"]],
    "host.resolvConf": ["/etc/own.conf"],
    "host.adminUser": ["ubuntu"],
    "host.startupTimeoutSeconds": [60],
    "install.kubernetes": ["image"],
    "install.runtime": ["apt"],
    "install.mirror": ["https://a.example.com"],
    "install.repository.url": ["https://b.example.com", apt],
    "install.repository.suite": ["other", apt],
    "install.repository.components": [["other"], apt],
    "install.versions": [{ runc: "1.3.0" }],
    "install.checksums": [{ "runc-amd64": "a".repeat(64) }],
    ...each("paths", ["certificates", "work", "log", "binaries"], ["/srv/other"]),
    "joining.tokenLifetimeHours": [24],
    "joining.tokenGeneration": [1, { "joining.tokenGeneration": 2 }],
    "bootFiles.gzip": [true],
    "bootFiles.addons": [false],
    "bootFiles.maxBytes": [100000],
    "kubeadm.enabled": [true],
    "kubeadm.skipPhases": [["preflight"], { "kubeadm.enabled": true }],
};
