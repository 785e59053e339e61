import type { Input } from "@pulumi/pulumi";
import type { HostFile, HostHooks } from "./host";
import type { RegistryArgs } from "./registries";

/** Whether a node runs the control plane. */
export const NodeRole = { Controller: "controller", Worker: "worker" } as const;
export type NodeRole = (typeof NodeRole)[keyof typeof NodeRole];

/** What a taint does to pods that do not tolerate it. */
export const TaintEffect = {
    NoSchedule: "NoSchedule",
    PreferNoSchedule: "PreferNoSchedule",
    NoExecute: "NoExecute",
} as const;
export type TaintEffect = (typeof TaintEffect)[keyof typeof TaintEffect];

/** The daemon that the kubelet talks to. */
export const Cri = { Containerd: "containerd", Crio: "crio" } as const;
export type Cri = (typeof Cri)[keyof typeof Cri];

/** The program that starts a container. */
export const OciRuntime = { Runc: "runc", Crun: "crun", Youki: "youki" } as const;
export type OciRuntime = (typeof OciRuntime)[keyof typeof OciRuntime];

/** When an image is pulled. */
export const PullPolicy = { Always: "Always", IfNotPresent: "IfNotPresent", Never: "Never" } as const;
export type PullPolicy = (typeof PullPolicy)[keyof typeof PullPolicy];

/** What manages control groups. */
export const CgroupDriver = { Systemd: "systemd", Cgroupfs: "cgroupfs" } as const;
export type CgroupDriver = (typeof CgroupDriver)[keyof typeof CgroupDriver];

/** Where the kubelet and kubectl come from: checksummed downloads, or the machine's image. */
export const KubernetesSource = { Binaries: "binaries", Image: "image" } as const;
export type KubernetesSource = (typeof KubernetesSource)[keyof typeof KubernetesSource];

/** Where the container runtime comes from: checksummed downloads, a package manager, or the machine's image. */
export const RuntimeSource = { Binaries: "binaries", Apt: "apt", Dnf: "dnf", Image: "image" } as const;
export type RuntimeSource = (typeof RuntimeSource)[keyof typeof RuntimeSource];

/** A machine. */
export interface NodeArgs {
    /** Whether it runs the control plane. */
    role: NodeRole;
    /**
     * Its IP address or DNS name; two addresses with a comma for dual-stack. A controller needs one.
     * Default: a worker's kubelet finds its own.
     */
    address?: Input<string>;
    /** Each becomes the label `node-role.kubernetes.io/<role>`. Controllers also get `control-plane`. Default: none. */
    roles?: string[];
    /** The Node's labels. Default: none. */
    labels?: Record<string, string>;
    /** The Node's taints. Default: `node-role.kubernetes.io/control-plane:NoSchedule` on a controller, else none. */
    taints?: Taint[];
    /** Raise it to give this worker a fresh token and revoke its old one. Default: `1`. */
    tokenGeneration?: number;
    /** How to log in to this machine, merged key by key over the cluster's `ssh`. Default: see each key. */
    ssh?: NodeSshArgs;
    /** This node's own `kubelet`. Its maps merge over the cluster's, and all else replaces. Default: none. */
    kubelet?: KubeletArgs;
    /** This node's own `runtime`. Its maps merge over the cluster's, and all else replaces. Default: none. */
    runtime?: RuntimeArgs;
    /** This node's own `host`. Its maps merge over the cluster's, and all else replaces. Default: none. */
    host?: HostArgs;
    /** This node's own `bootFiles`. Its maps merge over the cluster's, and all else replaces. Default: none. */
    bootFiles?: BootFileArgs;
}

/** How the command, `applyCluster` and `ClusterRollout` log in. What is left out is up to your SSH configuration. */
export interface ClusterSshArgs {
    /** The account. Any but `root` needs `sudo` without a password. Default: your SSH configuration's. */
    user?: string;
    /** The SSH port. Default: your SSH configuration's. */
    port?: number;
    /** A jump host, as `[user@]host[:port]`. Default: your SSH configuration's. */
    bastion?: string;
}

/** How to log in to one machine. */
export interface NodeSshArgs {
    /** Its name or address for SSH, or an alias of your SSH configuration. Default: its `address`, else its name. */
    host?: string;
    /** The account. Default: the cluster's `ssh.user`. */
    user?: string;
    /** The SSH port. Default: the cluster's `ssh.port`. */
    port?: number;
    /** A jump host, as `[user@]host[:port]`. Default: the cluster's `ssh.bastion`. */
    bastion?: string;
}

/** Workers that share one boot file and one token. Each is named by its host name, or by `kubelet.nodeNameCommand`. */
export interface PoolArgs {
    /** Each becomes the label `node-role.kubernetes.io/<role>`. Default: none. */
    roles?: string[];
    /** The Nodes' labels. Default: none. */
    labels?: Record<string, string>;
    /** The Nodes' taints. Default: none. */
    taints?: Taint[];
    /** Raise it to give this pool a fresh token and revoke its old one. Default: `1`. */
    tokenGeneration?: number;
    /** This pool's own `kubelet`. Its maps merge over the cluster's, and all else replaces. Default: none. */
    kubelet?: KubeletArgs;
    /** This pool's own `runtime`. Its maps merge over the cluster's, and all else replaces. Default: none. */
    runtime?: RuntimeArgs;
    /** This pool's own `host`. Its maps merge over the cluster's, and all else replaces. Default: none. */
    host?: HostArgs;
    /** This pool's own `bootFiles`. Its maps merge over the cluster's, and all else replaces. Default: none. */
    bootFiles?: BootFileArgs;
}

/** A taint on a Node. */
export interface Taint {
    /** Its key. */
    key: string;
    /** Its value. Default: none. */
    value?: string;
    /** What it does. */
    effect: TaintEffect;
}

/** A bootstrap token of your own. */
export interface BootstrapToken {
    /** Six characters of `a-z0-9`. Terraform: `token_id`. */
    tokenId: Input<string>;
    /** Sixteen characters of `a-z0-9`. Secret. Terraform: `token_secret`. */
    tokenSecret: Input<string>;
}

/** The tokens with which workers join. */
export interface JoiningArgs {
    /** How long a node's token lasts from when the cluster first sees it. Pools' tokens last. Default: no limit. */
    tokenLifetimeHours?: number;
    /** Raise it to replace every derived token and revoke the old ones. Default: `1`. */
    tokenGeneration?: number;
    /** A pool's member whose certificate has expired gets its name back, by proving that it has the old key. Default: `false`. */
    readmitMembers?: boolean;
}

/** The container runtime. */
export interface RuntimeArgs {
    /** The daemon that the kubelet talks to. Default: `containerd`. */
    cri?: Cri;
    /** The runtime of pods that name no RuntimeClass. Default: the first of `enabled`, or `runc`. */
    default?: OciRuntime;
    /** The runtimes to set up, each with a RuntimeClass. Default: only `default`. */
    enabled?: OciRuntime[];
    /** Further runtimes by name, such as `nvidia`, each with a RuntimeClass. You install the programs. Default: none. */
    handlers?: Record<string, RuntimeHandler>;
    /** Mirrors' URLs by registry, such as `docker.io`. They are tried first. Default: none. */
    registryMirrors?: Record<string, string[]>;
    /** Passwords and CAs by registry, such as `registry.example.com:5000`. Default: none. */
    registries?: Record<string, RegistryArgs>;
    /** What manages control groups, for the runtime and the kubelet. Default: `systemd`. */
    cgroupDriver?: CgroupDriver;
    /** When the images of the control plane and the add-ons are pulled. Default: `IfNotPresent`. */
    pullPolicy?: PullPolicy;
    /** TOML that is merged over containerd's configuration, or added as CRI-O's last drop-in. Default: none. */
    extraConfig?: string;
}

/** A runtime of your own. */
export interface RuntimeHandler {
    /** The absolute path of a program that takes runc's command line. */
    binary: string;
}

/** Every node's kubelet. */
export interface KubeletArgs {
    /** Kubelets get serving certificates from the cluster's CA, and the API server verifies them. Default: `false`. */
    servingCertificates?: boolean;
    /** KubeletConfiguration fields as YAML text, merged over ours. Default: none. */
    extraConfig?: string;
    /** Whole flags, such as `--v=2`, for what `extraConfig` has no field for. Default: none. */
    extraFlags?: Input<Input<string>[]>;
    /**
     * Bash that prints the name with which a member of a pool joins, in place of its host name. Machines in `nodes` are
     * named by their keys. Secret. Default: none.
     */
    nodeNameCommand?: Input<string>;
    /** Bash that prints the provider ID with which a machine's Node registers. Secret. Default: none. */
    providerIdCommand?: Input<string>;
}

/** Every node's operating system. */
export interface HostArgs {
    /** Kernel modules to load besides those that the cluster needs. Default: none. */
    kernelModules?: string[];
    /** Kernel settings, merged over ours. Default: none. */
    sysctls?: Record<string, string>;
    /** Turns IPv6 off in the kernel. Default: `false`. */
    disableIpv6?: boolean;
    /** Lines for `/etc/hosts`. Default: none. */
    hostsEntries?: HostsEntry[];
    /** Time servers for chrony or systemd-timesyncd. The script waits until the clock follows one. Default: none. */
    ntpServers?: string[];
    /** The resolver file that pods inherit. Default: systemd-resolved's real one if it is in use, else `/etc/resolv.conf`. */
    resolvConf?: string;
    /** An account on the controllers that gets the administrator's kubeconfig. Default: none. */
    adminUser?: string;
    /** Files of your own, by absolute path. Default: none. */
    files?: Record<string, HostFile>;
    /** CAs that the machine trusts besides the public ones, as PEM, by name. Default: none. */
    trustedCas?: Record<string, Input<string>>;
    /** Packages to install with apt or dnf. Default: none. */
    packages?: string[];
    /** Scripts of your own within each change. Default: none. */
    hooks?: HostHooks;
    /** The folder of node-exporter's text-file collector. The machine keeps `cluster-bootstrap.prom` there. Default: none. */
    metricsDirectory?: string;
    /** How long the script waits for any one thing, such as the control plane. Default: `600`. */
    startupTimeoutSeconds?: number;
}

/** A line of `/etc/hosts`. */
export interface HostsEntry {
    /** The address. */
    ip: Input<string>;
    /** Its names. */
    names: Input<string>[];
}

/** Where nodes get their programs. */
export interface InstallArgs {
    /** Where the kubelet and kubectl come from. Default: `binaries`. */
    kubernetes?: KubernetesSource;
    /** Where the container runtime and the standard CNI plugins come from. Default: `binaries`. */
    runtime?: RuntimeSource;
    /** Serves every download as `<mirror>/<upstream host>/<upstream path>`. Credentials in it are secret. Default: none. */
    mirror?: Input<string>;
    /** One more repository for apt or dnf. Default: none, or CRI-O's own for CRI-O. */
    repository?: PackageRepository;
    /**
     * Releases of the downloads, by `containerd`, `crio`, `runc`, `crun`, `youki` or `cniPlugins`.
     * Default: fixed ones, and for CRI-O the first of Kubernetes's minor.
     */
    versions?: Record<string, string>;
    /**
     * SHA-256 sums by `<program>-<architecture>`, such as `kubelet-amd64`. crun and youki publish none, so they need
     * one. Default: the sum that is published beside each download.
     */
    checksums?: Record<string, string>;
}

/** A package repository. */
export interface PackageRepository {
    /** Its base URL. Credentials in it are secret. */
    url: Input<string>;
    /** The public key that signs it, ASCII-armoured. Default: the keys that the machine already trusts. */
    signingKey?: string;
    /** apt's suite. Default: `/`, a flat repository. */
    suite?: string;
    /** apt's components. Default: `main` when there is a suite. */
    components?: string[];
}

/** Where nodes keep their files. */
export interface PathArgs {
    /** Keys and certificates. Default: `/etc/kubernetes/pki`. */
    certificates?: string;
    /** The script's programs and records, and the add-ons. Default: `/var/lib/cluster-bootstrap`. */
    work?: string;
    /** The script's log file. Default: `/var/log/cluster-bootstrap.log`. */
    log?: string;
    /** Downloaded programs. Flatcar needs `/opt/bin`. Default: `/usr/local/bin`. */
    binaries?: string;
}

/** The size of user data. */
export interface BootFileArgs {
    /** Packs each boot file into one compressed script. The result is still text of its format. Default: `false`. */
    gzip?: boolean;
    /**
     * With `false`, controllers' `cloudInit` and `ignition` leave out the add-ons and tokens, and `ClusterAddons` or
     * `installScript` has to apply them. Default: `true`.
     */
    addons?: boolean;
    /** The preview fails if a node's or pool's user data is larger. Default: no limit. */
    maxBytes?: number;
    /**
     * The URL under which you publish each `payload`, at its `payloadName`. User data then only fetches that.
     * Credentials in it are secret. Default: none.
     */
    payloadUrl?: Input<string>;
}

/** Files for teams that run kubeadm. */
export interface KubeadmArgs {
    /** Renders each node's configuration, and the PKI in kubeadm's layout. Default: `true` if `skipPhases` has any. */
    enabled?: boolean;
    /** Phases that kubeadm leaves out, such as `addon/kube-proxy`. Default: none. */
    skipPhases?: string[];
}
