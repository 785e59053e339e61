import { opensslCa } from "./certificates";
import { everything } from "./clusters";

const backup = { "etcd.backup.recipient": everything.etcd.backup.recipient };
const plugin = { name: "vault", endpoint: "unix:///run/kms/socket" };
const kms = { "apiServer.kms": plugin };
const leavingKms = { "apiServer.kmsMigration": { phase: "read", from: plugin } };
const virtualIp = { "apiServer.virtualIp": "10.0.1.200" };
const calico = { cni: "calico", cniVersion: "3.32.4" };
const router = { address: "192.0.2.1", asNumber: 64500 };
export const apt = {
    "install.runtime": "apt",
    "install.repository": { url: "https://a.example.com", suite: "stable" },
};

export const registry = {
    "runtime.registryMirrors": { "docker.io": ["https://a"] },
    "runtime.registries": { a: { username: "robot", password: "first" } },
};

const chart = { charts: { a: { chart: "a", repository: "https://a.example.com", version: "1.0.0" } } };

export const podText = "{apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: example.com/a}]}}";

/** The keys of the cluster's `ssh`, or of a node's. */
export const loginExamples = (ssh) => ({
    [`${ssh}.user`]: ["ops"],
    [`${ssh}.port`]: [2222],
    [`${ssh}.bastion`]: ["ops@jump.example.com:2200"],
    ...(ssh !== "ssh" && { [`${ssh}.host`]: ["a.example.com"] }),
});

/**
 * A value that is not the argument's default, and what else has to be set for it to make sense. Each serves both
 * core/effects.test.ts and core/validate/changes/examples.ts, which have the arguments that need one value for each.
 */
export const commonExamples = {
    imageRegistry: ["registry.example.com"],
    extraManifests: [{ a: "{apiVersion: v1, kind: Namespace, metadata: {name: a}}" }],
    ...loginExamples("ssh"),
    "pki.keyAlgorithm": ["RSA"],
    "pki.renewTrigger": ["today"],
    "pki.selfRenewal": [true],
    "etcd.clientPort": [12379],
    "etcd.localProxyPort": [7379],
    "etcd.backup.schedule": ["hourly", backup],
    "etcd.backup.keep": [3, backup],
    "etcd.backup.directory": ["/srv/backups", backup],
    "etcd.backup.hook": [["ship"], backup],
    "apiServer.bindPort": [8443],
    "apiServer.localProxyPort": [7443],
    "apiServer.virtualIp": ["10.0.1.201", virtualIp],
    "apiServer.virtualIpInterface": ["eth1", virtualIp],
    "apiServer.virtualIpRouterId": [7, virtualIp],
    "apiServer.serviceAccountIssuers": [["https://a.example.com"]],
    "apiServer.kms.name": ["other", kms],
    "apiServer.kms.endpoint": ["unix:///run/other/socket", kms],
    "apiServer.kmsMigration.from.name": ["other", leavingKms],
    "apiServer.kmsMigration.from.endpoint": ["unix:///run/other/socket", leavingKms],
    "apiServer.kmsMigration.phase": ["write", { ...kms, "apiServer.kmsMigration": { phase: "read" } }],
    "apiServer.publicDiscovery": [true],
    "apiServer.auditPolicy": ["{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}"],
    "scheduler.extraFlags": [["--v=2"]],
    patches: [[{ target: { kind: "Deployment", name: "coredns" }, patch: "spec: {minReadySeconds: 5}" }]],
    "calico.bgp.asNumber": [64513, calico],
    "calico.bgp.mesh": [false, { ...calico, "calico.bgp.peers": [router] }],
    "calico.bgp.peers": [[router], calico],
    "calico.felix": [{ logSeverityScreen: "Warning" }, calico],
    "calico.ipPool": [{ natOutgoing: false }, calico],
    "cilium.config": [{ "enable-bandwidth-manager": "true" }, { cni: "cilium", cniVersion: "1.20.5" }],
    "dns.replicas": [7],
    "dns.stubDomains": [{ "corp.example": ["192.0.2.53"] }],
    "kubeProxy.extraConfig": ["metricsBindAddress: 0.0.0.0"],
    "dns.serviceIp": ["10.3.0.53"],
    "dns.upstreamServers": [["10.0.0.2"]],
    "dns.validationChecks": [["example.com"]],
    "kubeProxy.mode": ["nftables"],
    "kubeProxy.conntrackMaxPerCore": [0],
    "runtime.cri": ["crio"],
    "runtime.registryMirrors": [{ "docker.io": ["https://a.example.com"] }],
    "runtime.registries.a.username": ["other", registry],
    "runtime.registries.a.password": ["other", registry],
    "runtime.cgroupDriver": ["cgroupfs"],
    "runtime.pullPolicy": ["Always"],
    "kubelet.servingCertificates": [true],
    "kubelet.extraFlags": [["--v=2"]],
    "kubelet.nodeNameCommand": ["hostname -f"],
    "kubelet.providerIdCommand": ["cat /etc/provider-id"],
    "host.kernelModules": [["ip_vs"]],
    "host.sysctls": [{ "vm.swappiness": "1" }],
    "host.disableIpv6": [true],
    "host.hostsEntries": [[{ ip: "10.0.1.5", names: ["a"] }]],
    "host.ntpServers": [["a"]],
    "host.resolvConf": ["/etc/own.conf"],
    "host.adminUser": ["ubuntu"],
    "host.startupTimeoutSeconds": [60],
    "host.trustedCas": [{ a: opensslCa("a").cert }],
    "host.metricsDirectory": ["/var/lib/prometheus/node-exporter"],
    "host.packages": [["open-iscsi"]],
    "host.hooks.beforeInstall": ["true"],
    "host.hooks.afterInstall": ["true"],
    "host.hooks.beforeDrain": ["true"],
    "install.kubernetes": ["image"],
    "install.runtime": ["apt"],
    "install.mirror": ["https://a.example.com"],
    "install.repository.url": ["https://b.example.com", apt],
    "install.repository.suite": ["other", apt],
    "install.repository.components": [["other"], apt],
    "install.versions": [{ runc: "1.3.0" }],
    "install.checksums": [{ "runc-amd64": "a".repeat(64) }],
    "joining.tokenLifetimeHours": [24],
    "joining.readmitMembers": [true],
    "bootFiles.gzip": [true],
    "bootFiles.addons": [false],
    "bootFiles.payloadUrl": ["https://a.example.com/payloads"],
    cniInstall: ["helm", { cni: "cilium", cniVersion: "1.20.5" }],
    "charts.a.chart": ["b", chart],
    "charts.a.repository": ["https://b.example.com", chart],
    "charts.a.version": ["2.0.0", chart],
    "charts.a.namespace": ["b", chart],
    "charts.a.values": ["a: b", chart],
    "kubeadm.enabled": [true],
    "kubeadm.skipPhases": [["preflight"], { "kubeadm.enabled": true }],
};
