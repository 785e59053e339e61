import * as args from "../../arguments";
import { field, flag, group, list, map, oneOf, options, orOutput, section, whole, withStandIn } from "../fields";
import * as net from "../network-values";
import { harmless, refused, restart, warning } from "../traits";
import * as value from "../values";
import { hostAdditions } from "./host";
import { overrideOf } from "./overrides";
import { registries } from "./registries";
import { kubeletCommandLine } from "./kubelet";

const cri = oneOf(args.Cri, { docker: 'Kubernetes cannot use Docker as its runtime: take "containerd"' });

export const runtime = section({
    cri: field(cri, {
        default: "containerd",
        idle: ["noKubelet"],
        change: warning("The earlier runtime and its pods run on."),
    }),
    default: field(oneOf(args.OciRuntime), {
        default: ({ given }) => given.runtime?.enabled?.[0] ?? "runc",
        idle: ["noMachines"],
        change: warning("If the earlier one leaves `runtime.enabled`, which follows it by default."),
    }),
    enabled: field(list(withStandIn(oneOf(args.OciRuntime), "runc")), {
        default: ({ settings }) => [settings.runtime.default],
        idle: ["noMachines"],
        change: warning("If a runtime goes. Otherwise the daemon restarts."),
    }),
    handlers: field(map(value.dnsLabel, group({ binary: value.givenFile }, {})), {
        default: {},
        idle: ["noMachines"],
        change: warning("If a handler goes. Otherwise the daemon restarts."),
    }),
    registryMirrors: field(map(net.registryHost, list(net.registryUrl)), {
        default: {},
        idle: ["noMachines"],
        change: restart("CRI-O. containerd reads them at every pull."),
    }),
    registries,
    cgroupDriver: field(oneOf(args.CgroupDriver), {
        default: "systemd",
        idle: ["noKubeletConfig"],
        change: warning("Running pods stay in their control groups."),
    }),
    pullPolicy: field(oneOf(args.PullPolicy), {
        default: "IfNotPresent",
        change: restart("The control plane and every add-on."),
    }),
    extraConfig: field(value.tomlText, {
        idle: ["noMachines"],
        change: warning("Storage folders, the snapshotter and the cgroup driver. Other fields restart the daemon."),
    }),
});

export const kubelet = section({
    servingCertificates: field(flag, {
        default: false,
        change: warning("Logs and exec fail until every node has run its script."),
    }),
    extraConfig: field(value.yamlText("public"), {
        idle: ["noKubeletConfig"],
        change: refused(
            "Another `clusterDomain`. The CPU and memory managers, control groups, `clusterDNS`, `staticPodPath` and the runtime's socket warn; other fields restart the kubelet.",
        ),
    }),
    ...kubeletCommandLine,
});

export const host = section({
    kernelModules: field(list(value.kernelModule), {
        default: [],
        idle: ["noMachines"],
        change: harmless("A module that goes stays loaded until a reboot."),
    }),
    sysctls: field(map(value.sysctlKey, value.sysctlValue), {
        default: {},
        idle: ["noMachines"],
        change: harmless("A setting that goes keeps its value until a reboot."),
    }),
    disableIpv6: field(flag, {
        default: false,
        idle: ["noMachines"],
        change: harmless("It applies at once, to the host's own IPv6 connections too."),
    }),
    hostsEntries: field(list(group({ ip: orOutput(net.address), names: list(orOutput(net.hostName)) }, {})), {
        default: [],
        idle: ["noMachines"],
        change: harmless("Running pods keep their copy."),
    }),
    ntpServers: field(list(net.host), { default: [], idle: ["noMachines"], change: restart("The time service.") }),
    resolvConf: field(value.path, {
        idle: ["noKubelet"],
        change: restart("The kubelet. Running pods keep their copy."),
    }),
    adminUser: field(value.userName, {
        idle: ["noControllers"],
        change: harmless("The earlier account keeps its kubeconfig."),
    }),
    ...hostAdditions,
    startupTimeoutSeconds: field(whole(1, 86400, "a number of seconds"), {
        default: 600,
        change: restart("The control plane, whose probes wait that long."),
    }),
});

const leftBehind = warning("The earlier programs stay on each node.");
const newPackage = restart("The runtime, if its package changes.");

const repository = group(
    { url: field(net.downloadUrl, { output: true, change: newPackage }) },
    {
        signingKey: field(value.signingKey, { change: newPackage }),
        suite: field(value.aptWord, { idle: ["notApt"], change: newPackage }),
        components: field(list(value.aptWord), { idle: ["notApt"], change: newPackage }),
    },
);

export const install = section({
    kubernetes: field(oneOf(args.KubernetesSource), { default: "binaries", idle: ["noMachines"], change: leftBehind }),
    runtime: field(oneOf(args.RuntimeSource), { default: "binaries", idle: ["noMachines"], change: leftBehind }),
    mirror: field(net.downloadUrl, {
        output: true,
        idle: ["noMachines", "noDownloads"],
        change: harmless("It applies to the next download."),
    }),
    repository: field(repository, { idle: ["noMachines", "noPackageManager"] }),
    versions: field(map(value.identifier, value.programRelease), {
        default: {},
        idle: ["noMachines"],
        change: restart(
            "The runtime. Containers outlive that, but with cgroup v1 containerd 2 starts some pods of 1.6 anew.",
        ),
    }),
    checksums: field(map(value.identifier, value.sha256), {
        default: {},
        idle: ["noMachines"],
        change: harmless("The program is downloaded and checked again."),
    }),
});

export const paths = section({
    certificates: field(value.path, {
        default: "/etc/kubernetes/pki",
        change: warning("Running pods lose the earlier keys before they restart."),
    }),
    work: field(value.path, {
        default: "/var/lib/cluster-bootstrap",
        idle: ["noMachines"],
        change: warning("The node loses its record, and with it every guard."),
    }),
    log: field(value.path, {
        default: "/var/log/cluster-bootstrap.log",
        idle: ["noMachines"],
        change: harmless("The earlier log stays."),
    }),
    binaries: field(value.path, { default: "/usr/local/bin", idle: ["noMachines"], change: leftBehind }),
});

export const joining = section({
    tokenLifetimeHours: field(value.hours, {
        idle: ["noTlsBootstrap", "noWorkers"],
        change: harmless("Nodes that have joined do not use their token."),
    }),
    tokenGeneration: field(value.generation, {
        default: 1,
        idle: ["noTlsBootstrap"],
        change: warning("A lower number makes revoked tokens valid again."),
    }),
    readmitMembers: field(flag, {
        default: false,
        idle: ["noTlsBootstrap", "noPools"],
        change: harmless("A member has to get these files while its certificate is still valid."),
    }),
});

const userData = harmless("Only user data changes, for which a cloud may replace a machine.");

export const bootFiles = section({
    gzip: field(flag, { default: false, idle: ["noMachines"], change: userData }),
    addons: field(flag, { default: true, idle: ["noMachines"], change: userData }),
    maxBytes: field(whole(1, 2 ** 31 - 1, "a number of bytes"), { idle: ["noMachines"], change: userData }),
    payloadUrl: field(net.downloadUrl, { output: true, idle: ["noMachines"], change: userData }),
});

const kubeadmFiles = harmless("Only kubeadm's files and certificates change.");

export const kubeadm = section({
    enabled: field(flag, { default: ({ settings }) => settings.kubeadm.skipPhases.length > 0, change: kubeadmFiles }),
    skipPhases: field(list(value.kubeadmPhase), { default: [], idle: ["noKubeadm"], change: kubeadmFiles }),
});

const taint = group(
    { key: value.labelKey, effect: withStandIn(oneOf(args.TaintEffect), "NoSchedule") },
    { value: value.labelValue },
);
const kubeletMarks = restart("The kubelet. A `NoExecute` taint evicts pods.");

const asForCluster = "As for the cluster's key of that name, on these machines alone.";

/** What a node and a pool both take. */
const machine = {
    roles: field(list(value.roleName), { default: [], change: harmless("The reconciler changes the labels.") }),
    labels: field(map(value.labelKey, value.labelValue), { default: {}, change: kubeletMarks }),
    taints: field(list(taint), { default: [], change: kubeletMarks }),
    tokenGeneration: field(value.generation, {
        default: 1,
        change: harmless("A higher number revokes the token, and a lower one makes it valid again."),
    }),
    kubelet: overrideOf(kubelet, warning(asForCluster)),
    runtime: overrideOf(runtime, warning(asForCluster)),
    host: overrideOf(host, restart(asForCluster)),
    bootFiles: overrideOf(bootFiles, harmless(asForCluster)),
};

const controllerTaint = { key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" } as const;

const newLogin = harmless("Only the next login changes.");
const login = {
    user: field(value.sshUser, { change: newLogin }),
    port: field(value.port, { change: newLogin }),
    bastion: field(net.sshBastion, { change: newLogin }),
};

export const ssh = field(section(login), { idle: ["noNodes"] });

const node = group(
    {
        role: field(withStandIn(oneOf(args.NodeRole), "worker"), {
            change: warning("If no quorum of etcd's members stays. A running node's script refuses another role."),
        }),
    },
    {
        address: field(net.nodeAddress, {
            output: true,
            change: warning("For a member of etcd, whose script refuses it. A worker's kubelet restarts."),
        }),
        ...machine,
        roles: field(machine.roles, {
            settle: (roles, { group }) => (group.role === "worker" ? roles : [...new Set(["control-plane", ...roles])]),
        }),
        taints: field(machine.taints, {
            default: ({ group }) => (group.role === "worker" ? [] : [{ ...controllerTaint }]),
        }),
        tokenGeneration: field(machine.tokenGeneration, { idle: ["workerWithoutToken"] }),
        ssh: options({ host: field(net.sshHost, { change: newLogin }), ...login }),
    },
);

export const nodes = field(map(value.nodeName, node), { default: {} });
export const pools = field(map(value.dnsLabel, options(machine)), { default: {} });
