// What a change of each argument does to a running cluster. A test holds this complete, true to `checkTransition`, and
// equal to docs/changes.md, which `UPDATE_GOLDEN=1 npm test -- tests/core/changes` writes.

/** The gravest outcome that a change can have. */
export type Outcome = "harmless" | "restart" | "warning" | "refused";

export type Row = [outcome: Outcome, note: string];

const harmless = (note: string): Row => ["harmless", note];
const restart = (note: string): Row => ["restart", note];
const warning = (note: string): Row => ["warning", note];
const refused = (note: string): Row => ["refused", note];

/** One row for each of several keys. */
const each = (parent: string, keys: readonly string[], row: Row) =>
    Object.fromEntries(keys.map((key) => [`${parent}.${key}`, row]));

const apiServers = restart("The API servers.");
const controlPlane = restart("The control plane.");
const calico = restart("Calico.");
const lostName = warning("If a name or address goes: whoever dials it is cut off. Otherwise the API servers restart.");
const nodeShare = refused(
    "With Calico, if the IPPool's block size changes. Otherwise a warning: Nodes keep their share.",
);
const leftBehind = warning("The earlier programs stay on each node.");
const revokes = harmless("A higher number revokes the token, and a lower one makes it valid again.");
const existingRoot = refused("Another key than the stack began with. `pki.rotation` makes new ones.");
const rotation = refused(
    "A skipped phase, or a step back to a key that is gone. Other steps restart what uses the key.",
);
const nextDownload = harmless("It applies to the next download.");

function marks(owner: string): Record<string, Row> {
    return {
        [`${owner}.roles`]: harmless("The reconciler changes the labels."),
        ...each(owner, ["labels", "taints"], restart("The kubelet. A `NoExecute` taint evicts pods.")),
        [`${owner}.tokenGeneration`]: revokes,
    };
}

export const changeTable: Record<string, Row> = {
    clusterName: harmless("It names the kubeconfig's entries. The command needs it changed in its state folder too."),
    apiServers: lostName,
    apiServersExternal: lostName,
    apiServersIps: lostName,
    etcdServers: warning("If a member's address changes, or no quorum of members stays."),
    etcdEndpoints: restart("etcd, to listen for metrics."),
    assetDir: harmless("The earlier folder stays, with its keys."),
    cloudProvider: warning("A Node gets its provider ID only when it registers."),
    networkMtu: warning("Running pods keep their MTU."),
    networkEncapsulation: warning("Connections break while nodes switch. Its default follows `podCidr`."),
    networkIpAutodetectionMethod: warning("Tunnels may move. Its default follows `pools` and the nodes' addresses."),
    podCidr: refused("With Calico, whose IPPool is fixed. Otherwise, and to add or remove a family, a warning."),
    serviceCidr: refused("But a second family can be added, and taken back with a warning."),
    clusterDomainSuffix: refused("Running pods and their certificates use it."),
    containerArch: restart("CoreDNS and a self-hosted kubelet, if their images take it."),
    containerImages: refused("A Kubernetes image whose tag skips a minor. A lower minor warns; other changes restart."),
    enableReporting: calico,
    trustedCertsDir: controlPlane,
    certsValidityPeriodHours: restart("Every leaf is issued again."),
    enableAggregation: warning("When it is turned off: aggregated APIs fail."),
    externalApiserverPort: warning("Nodes and kubeconfigs dial the earlier port until they get new files."),
    disableSelfHostedKubelet: warning("The DaemonSet and the hosts' kubelets do not switch together."),
    kubeApiserverExtraFlags: refused(
        "`--etcd-prefix`. Flags that move data, trust or identities warn; others restart.",
    ),
    ignoreX509CnCheck: harmless("It has no effect."),
    blockedMetadataCidrs: harmless("A policy changes."),
    bootstrapTokens: harmless("A token that goes is revoked. Nodes that have joined do not use it."),
    enableTlsBootstrap: warning("Workers change their credentials."),
    failsafeInboundHostPorts: harmless("Felix reloads. With a host policy, a port that goes may close."),
    encryptPodTraffic: warning("Running pods keep their MTU."),

    kubernetesVersion: refused("A skipped minor. A lower minor warns. Any other change drains and restarts each node."),
    cni: warning("Pods lose their network until they restart."),
    cniVersion: warning("A lower release. A higher one restarts the plugin."),
    "calico.crds": harmless("The definitions are applied."),
    metadataExemptNamespaces: harmless("A policy changes."),
    nodeCidrs: restart("With a proxy, all that uses it."),
    nodeCidrMaskSizeIpv4: nodeShare,
    nodeCidrMaskSizeIpv6: nodeShare,
    imageRegistry: restart("The runtime, the control plane and every add-on."),
    extraManifests: restart("Your workloads, as for `kubectl apply`. An object that goes is deleted."),

    "nodes.<name>.role": warning("If no quorum of etcd's members stays. A running node's script refuses another role."),
    "nodes.<name>.address": warning("For a member of etcd, whose script refuses it. A worker's kubelet restarts."),
    ...marks("nodes.<name>"),
    ...marks("pools.<name>"),

    "pki.issuer": refused("Unless `pki.existing` has every root."),
    "pki.keyAlgorithm": restart("Every leaf gets a new key. A CA that exists keeps its own."),
    "pki.caValidityHours": harmless("It applies to the next CA."),
    "pki.earlyRenewalHours": harmless("Leaves that fall inside the window are renewed."),
    "pki.renewTrigger": restart("Every leaf gets a new key."),
    "pki.protect": harmless("Only Pulumi's state changes."),
    ...each(
        "pki.existing",
        ["clusterCa", "etcdCa", "frontProxyCa", "serviceAccountKey", "encryptionKeys"],
        existingRoot,
    ),
    ...each("pki.rotation", ["clusterCa", "etcdCa", "frontProxyCa", "serviceAccountKey", "encryptionKey"], rotation),

    "etcd.mode": refused("The cluster's data would stay behind."),
    "etcd.version": refused("A skipped minor. A lower minor warns. Its default follows `kubernetesVersion`."),
    "etcd.founders": warning("If it gains a name. By default it has every controller."),
    "etcd.endpoints": warning("If no endpoint stays. Otherwise the API servers restart."),
    ...each("etcd.credentials", ["caCert", "clientCert", "clientKey", "caFile", "certFile", "keyFile"], apiServers),
    "etcd.prefix": refused("The API server would find an empty cluster."),
    "etcd.clientPort": warning("Controllers disagree until all have run their script."),
    "etcd.localProxyPort": restart("The API servers and their balancer."),
    "etcd.extraFlags": warning("Flags that move the log, the listeners or trust. Others restart etcd."),
    "etcd.backup.recipient": harmless("Earlier backups still need the earlier private key."),
    ...each("etcd.backup", ["schedule", "keep", "directory", "hook"], harmless("It applies to the next backup.")),

    "apiServer.bindPort": warning("Load balancers and nodes dial the earlier port."),
    "apiServer.localProxyPort": warning("The add-ons move before the workers do."),
    "apiServer.serviceIp": refused("It must be the first host of `serviceCidr`."),
    "apiServer.authorizationModes": warning("If an authorizer goes."),
    "apiServer.serviceAccountIssuers": warning("If the issuer that signed goes."),
    "apiServer.auditPolicy": apiServers,
    ...each(
        "apiServer.oidc",
        ["issuerUrl", "clientId", "usernameClaim", "usernamePrefix", "groupsClaim", "groupsPrefix"],
        warning("Tokens, or the names that RBAC binds, stop matching."),
    ),
    "apiServer.oidc.caCert": apiServers,
    "controllerManager.extraFlags": refused(
        "A `--cluster-cidr` that leaves out part of `podCidr`. Flags for other ranges or trust warn; others restart.",
    ),
    "scheduler.extraFlags": restart("The schedulers."),

    "dns.serviceIp": refused("The Service and running pods keep the address."),
    "dns.upstreamServers": restart("CoreDNS."),
    "dns.validationChecks": harmless("It applies to the next run of a script."),
    ...each("proxy", ["url", "noProxy"], restart("The runtime and the control plane.")),
    "kubeProxy.enabled": warning("The earlier rules stay in the kernel."),
    "kubeProxy.mode": warning("NodePorts behave differently."),
    "kubeProxy.conntrackMaxPerCore": restart("kube-proxy."),

    "runtime.cri": warning("The earlier runtime and its pods run on."),
    "runtime.default": warning("If the earlier one leaves `runtime.enabled`, which follows it by default."),
    "runtime.enabled": warning("If a runtime goes. Otherwise the daemon restarts."),
    "runtime.registryMirrors": restart("CRI-O. containerd reads them at every pull."),
    "runtime.cgroupDriver": warning("Running pods stay in their control groups."),
    "runtime.pullPolicy": restart("The control plane and every add-on."),
    "runtime.extraConfig": warning(
        "Storage folders, the snapshotter and the cgroup driver. Other fields restart the daemon.",
    ),
    "kubelet.servingCertificates": warning("Logs and exec fail until every node has run its script."),
    "kubelet.extraConfig": refused(
        "Another `clusterDomain`. The CPU and memory managers, control groups, `clusterDNS`, `staticPodPath` and the runtime's socket warn; other fields restart the kubelet.",
    ),

    "host.kernelModules": harmless("A module that goes stays loaded until a reboot."),
    "host.sysctls": harmless("A setting that goes keeps its value until a reboot."),
    "host.disableIpv6": harmless("It applies at once, to the host's own IPv6 connections too."),
    "host.hostsEntries": harmless("Running pods keep their copy."),
    "host.ntpServers": restart("The time service."),
    "host.resolvConf": restart("The kubelet. Running pods keep their copy."),
    "host.adminUser": harmless("The earlier account keeps its kubeconfig."),
    "host.startupTimeoutSeconds": restart("The control plane, whose probes wait that long."),

    "install.kubernetes": leftBehind,
    "install.runtime": leftBehind,
    "install.mirror": nextDownload,
    ...each(
        "install.repository",
        ["url", "signingKey", "suite", "components"],
        restart("The runtime, if its package changes."),
    ),
    "install.versions": restart("The runtime. Containers outlive that."),
    "install.checksums": harmless("The program is downloaded and checked again."),
    "paths.certificates": warning("Running pods lose the earlier keys before they restart."),
    "paths.work": warning("The node loses its record, and with it every guard."),
    "paths.log": harmless("The earlier log stays."),
    "paths.binaries": leftBehind,

    "joining.tokenLifetimeHours": harmless("Nodes that have joined do not use their token."),
    "joining.tokenGeneration": warning("A lower number makes revoked tokens valid again."),
    ...each(
        "bootFiles",
        ["gzip", "addons", "maxBytes"],
        harmless("Only user data changes, for which a cloud may replace a machine."),
    ),
    ...each("kubeadm", ["enabled", "skipPhases"], harmless("Only kubeadm's files and certificates change.")),
};
