import type { Unwrap } from "@pulumi/pulumi";
import type * as args from "../arguments";

/** The arguments as plain data: what a `cluster.yaml` holds, and what the readers of other formats return. */
export type ClusterDescription = Unwrap<args.ClusterBootstrapArgs>;

/** `T` as plain data with every default filled in. The keys in `Optional` have no default. */
type Filled<T, Optional extends keyof Unwrap<T> = never> = Required<Omit<Unwrap<T>, Optional>> &
    Pick<Unwrap<T>, Optional>;
type With<T, Parts> = Omit<T, keyof Parts> & Parts;

export type NodeSettings = Filled<args.NodeArgs, "address">;
export type PoolSettings = Filled<args.PoolArgs>;
export type BackupSettings = Filled<args.EtcdBackupArgs>;
export type OidcSettings = Filled<args.OidcArgs, "groupsClaim" | "caCert">;

/**
 * Checked arguments with their defaults, in the arguments' own shape. Versions have no leading `v`.
 * `containerImages` holds the final reference of every image that the cluster runs, and of no other.
 */
export type Settings = With<
    Filled<args.ClusterBootstrapArgs, "assetDir" | "failsafeInboundHostPorts" | "cniVersion" | "imageRegistry">,
    {
        nodes: Record<string, NodeSettings>;
        pools: Record<string, PoolSettings>;
        pki: With<Filled<args.PkiArgs, "renewTrigger">, { rotation: Filled<args.RotationArgs> }>;
        etcd: With<Filled<args.EtcdArgs, "credentials" | "localProxyPort" | "backup">, { backup?: BackupSettings }>;
        apiServer: With<Filled<args.ApiServerArgs, "localProxyPort" | "auditPolicy" | "oidc">, { oidc?: OidcSettings }>;
        controllerManager: Filled<args.ComponentArgs>;
        scheduler: Filled<args.ComponentArgs>;
        dns: Filled<args.DnsArgs>;
        proxy: Filled<args.ProxyArgs, "url">;
        kubeProxy: Filled<args.KubeProxyArgs>;
        runtime: Filled<args.RuntimeArgs, "extraConfig">;
        kubelet: Filled<args.KubeletArgs, "extraConfig">;
        host: Filled<args.HostArgs, "resolvConf" | "adminUser">;
        install: Filled<args.InstallArgs, "mirror" | "repository">;
        paths: Filled<args.PathArgs>;
        joining: Filled<args.JoiningArgs, "tokenLifetimeHours">;
        bootFiles: Filled<args.BootFileArgs, "maxBytes">;
        kubeadm: Filled<args.KubeadmArgs>;
    }
>;
