import type { Input } from "@pulumi/pulumi";
import type { ChartArgs, CniInstall } from "./charts";
import type { ApiServerArgs, ComponentArgs, EtcdArgs } from "./control-plane";
import type { StaticPodArgs } from "./host";
import type {
    CalicoArgs,
    CiliumArgs,
    Cni,
    DnsArgs,
    Encapsulation,
    FailsafePort,
    KubeProxyArgs,
    ProxyArgs,
} from "./network";
import type {
    BootFileArgs,
    BootstrapToken,
    ClusterSshArgs,
    HostArgs,
    InstallArgs,
    JoiningArgs,
    KubeadmArgs,
    KubeletArgs,
    NodeArgs,
    PathArgs,
    PoolArgs,
    RuntimeArgs,
} from "./nodes";
import type { PatchArgs } from "./patches";
import type { PkiArgs } from "./pki";

/** The description of a cluster. */
export interface ClusterBootstrapArgs {
    /**
     * Names the entries of the administrator's kubeconfig, and its second file `auth/<clusterName>-config`.
     * Terraform: `cluster_name`.
     */
    clusterName: Input<string>;
    /**
     * Names or addresses at which nodes reach the API. All become SANs; the first is the one dialled.
     * Terraform: `api_servers`.
     */
    apiServers: Input<Input<string>[]>;
    /**
     * Names at which the API is reached from outside. All become SANs; the first goes into the administrator's
     * kubeconfig. Default: none, so that kubeconfig uses `apiServers`. Terraform: `api_servers_external`.
     */
    apiServersExternal?: Input<Input<string>[]>;
    /** More IP addresses for the API servers' certificates. Default: none. Terraform: `api_servers_ips`. */
    apiServersIps?: Input<Input<string>[]>;
    /**
     * One name or address for each etcd member. Every API server dials them all. Default: none, so each dials the
     * member on its own controller.
     * Terraform: `etcd_servers`.
     */
    etcdServers?: Input<string>[];
    /**
     * Addresses behind the Service `kube-system/etcd`, which exposes etcd's metrics on port 2381. Default: none.
     * Terraform: `etcd_endpoints`.
     */
    etcdEndpoints?: Input<Input<string>[]>;
    /**
     * A local folder that gets a copy of the assets and boot files on every update. It holds secrets.
     * Default: nothing is written. Terraform: `asset_dir`.
     */
    assetDir?: Input<string>;
    /** `external` when a cloud controller manager runs in the cluster. Default: `""`. Terraform: `cloud_provider`. */
    cloudProvider?: string;
    /**
     * The MTU of the machines' network, not of pods. With `0`, each node detects it. Default: `1500`.
     * Terraform: `network_mtu`.
     */
    networkMtu?: Input<number>;
    /**
     * Calico's encapsulation. `none` also gives Cilium native routing, in place of VXLAN. Default: `ipip`, or `vxlan`
     * with an IPv6 range. Terraform: `network_encapsulation`.
     */
    networkEncapsulation?: Encapsulation;
    /**
     * How Calico finds a node's address. Default: `kubernetes-internal-ip` when every node has an `address` or there is
     * an `apiServer.virtualIp`, else `first-found`. Terraform: `network_ip_autodetection_method`.
     */
    networkIpAutodetectionMethod?: string;
    /** The pods' range; two with a comma for dual-stack. Default: `10.2.0.0/16`. Terraform: `pod_cidr`. */
    podCidr?: Input<string>;
    /**
     * The Services' range; two with a comma for dual-stack. It cannot change later. Default: `10.3.0.0/24`.
     * Terraform: `service_cidr`.
     */
    serviceCidr?: Input<string>;
    /** The cluster's DNS domain. It cannot change later. Default: `cluster.local`. Terraform: `cluster_domain_suffix`. */
    clusterDomainSuffix?: string;
    /**
     * The architecture appended to a `coredns` image that ends in `-`, and to a `kubelet_image` that is given.
     * Default: `amd64`. Terraform: `container_arch`.
     */
    containerArch?: string;
    /**
     * Images by key, such as `kube_proxy`. They merge key by key with the defaults. Default: the images of
     * `kubernetesVersion` and `cniVersion`. Terraform: `container_images`.
     */
    containerImages?: Record<string, string>;
    /** Lets Calico report its usage to its makers. Default: `false`. Terraform: `enable_reporting`. */
    enableReporting?: boolean;
    /**
     * The folder on each node that holds the public CAs. Default: `/usr/share/ca-certificates`.
     * Terraform: `trusted_certs_dir`.
     */
    trustedCertsDir?: string;
    /** How long leaf certificates last. Default: `8760`. Terraform: `certs_validity_period_hours`. */
    certsValidityPeriodHours?: number;
    /**
     * Turns on the aggregation layer, which metrics-server needs. Default: `false`. Terraform: `enable_aggregation`.
     */
    enableAggregation?: boolean;
    /** The port in every kubeconfig's URL. Default: `apiServer.bindPort`. Terraform: `external_apiserver_port`. */
    externalApiserverPort?: Input<number>;
    /**
     * `false` adds a DaemonSet whose kubelet takes over from the host's. Default: `true`.
     * Terraform: `disable_self_hosted_kubelet`.
     */
    disableSelfHostedKubelet?: boolean;
    /**
     * Whole flags for the API server, as `--name=value`. One that we also set replaces ours. Default: none.
     * Terraform: `kube_apiserver_extra_flags`.
     */
    kubeApiserverExtraFlags?: Input<Input<string>[]>;
    /**
     * Accepted with a warning: Go no longer matches host names against a Common Name. Default: `false`.
     * Terraform: `ignore_x509_cn_check`.
     */
    ignoreX509CnCheck?: boolean;
    /** Ranges that pods may not reach, such as a cloud's metadata. Default: none. Terraform: `blocked_metadata_cidrs`. */
    blockedMetadataCidrs?: string[];
    /**
     * Tokens for machines that you configure yourself; `nodes` and `pools` get their own. Default: none.
     * Terraform: `bootstrap_tokens`.
     */
    bootstrapTokens?: Input<Input<BootstrapToken>[]>;
    /**
     * Workers earn their certificates with a token. With `false` each node is issued one. Default: `true`.
     * Terraform: `enable_tls_bootstrap`.
     */
    enableTlsBootstrap?: boolean;
    /**
     * Host ports that Calico keeps open whatever the policy; an empty list keeps none. Default: Calico's own list.
     * Terraform: `failsafe_inbound_host_ports`.
     */
    failsafeInboundHostPorts?: FailsafePort[];
    /** Encrypts traffic between pods with WireGuard. Default: `false`. Terraform: `encrypt_pod_traffic`. */
    encryptPodTraffic?: boolean;

    /** A release from 1.32 to 1.37. Leaving it unset warns, because the default never moves. Default: `1.36.2`. */
    kubernetesVersion?: string;
    /** The network plugin. Default: `calico`. */
    cni?: Cni;
    /**
     * The network plugin's release. Leaving it unset warns, because the default never moves.
     * Default: `3.32.1` for Calico, `1.20.0` for Cilium.
     */
    cniVersion?: string;
    /** With `helm`, Cilium is applied once, and the Helm release `cilium` takes it over for good. Default: `embedded`. */
    cniInstall?: CniInstall;
    /** Calico's own settings. Default: see each key. */
    calico?: CalicoArgs;
    /** Cilium's own settings. Default: see each key. */
    cilium?: CiliumArgs;
    /** Namespaces whose pods may still reach `blockedMetadataCidrs`. Default: none. */
    metadataExemptNamespaces?: string[];
    /** The machines' own ranges. They are checked for overlap and bypass the proxy. Default: none. */
    nodeCidrs?: Input<Input<string>[]>;
    /** The prefix length of each node's share of an IPv4 pod range. Default: `24`. */
    nodeCidrMaskSizeIpv4?: number;
    /** The prefix length of each node's share of an IPv6 pod range. Default: `64`. */
    nodeCidrMaskSizeIpv6?: number;
    /** A mirror, with an optional path, that replaces the registry of every image. Default: none. */
    imageRegistry?: string;
    /** More manifests as YAML text, by name. They are applied with the add-ons, and are public. Default: none. */
    extraManifests?: Record<string, Input<string>>;
    /** Changes to the add-ons and static pods that we render, in order. Default: none. */
    patches?: PatchArgs[];
    /** Static pods of your own, by name. Default: none. */
    staticPods?: Record<string, StaticPodArgs>;
    /** Helm releases, by name. `apply` and `ClusterAddons` install, upgrade and remove them. Default: none. */
    charts?: Record<string, ChartArgs>;
    /** The machines, by node name. Each gets boot files. Default: none. */
    nodes?: Record<string, NodeArgs>;
    /** Groups of workers that share one boot file and one token, by name. Default: none. */
    pools?: Record<string, PoolArgs>;
    /** How to log in to the machines in `nodes`. Default: see each key. */
    ssh?: ClusterSshArgs;
    /** Keys and certificates. Default: see each key. */
    pki?: PkiArgs;
    /** The cluster's store. Default: see each key. */
    etcd?: EtcdArgs;
    /** The API server. Default: see each key. */
    apiServer?: ApiServerArgs;
    /** The controller manager. Default: see each key. */
    controllerManager?: ComponentArgs;
    /** The scheduler. Default: see each key. */
    scheduler?: ComponentArgs;
    /** Cluster DNS. Default: see each key. */
    dns?: DnsArgs;
    /** An HTTP proxy for the runtime, the package manager and the control plane. Default: none. */
    proxy?: ProxyArgs;
    /** kube-proxy. Default: see each key. */
    kubeProxy?: KubeProxyArgs;
    /** The container runtime. Default: see each key. */
    runtime?: RuntimeArgs;
    /** Every node's kubelet. Default: see each key. */
    kubelet?: KubeletArgs;
    /** Every node's operating system. Default: see each key. */
    host?: HostArgs;
    /** Where nodes get their programs. Default: see each key. */
    install?: InstallArgs;
    /** Where nodes keep their files. Default: see each key. */
    paths?: PathArgs;
    /** The tokens with which workers join. Default: see each key. */
    joining?: JoiningArgs;
    /** The size of user data. Default: see each key. */
    bootFiles?: BootFileArgs;
    /** Files for teams that run kubeadm. Default: see each key. */
    kubeadm?: KubeadmArgs;
}
