import type { Input } from "@pulumi/pulumi";

/** The network plugin. With `none`, bring your own, for example in `extraManifests`. */
export const Cni = { Calico: "calico", Cilium: "cilium", None: "none" } as const;
export type Cni = (typeof Cni)[keyof typeof Cni];

/** How pod traffic travels between nodes. With `none`, the machines' own network routes it. */
export const Encapsulation = { Ipip: "ipip", Vxlan: "vxlan", None: "none" } as const;
export type Encapsulation = (typeof Encapsulation)[keyof typeof Encapsulation];

/** How kube-proxy programs the kernel. */
export const KubeProxyMode = { Iptables: "iptables", Nftables: "nftables" } as const;
export type KubeProxyMode = (typeof KubeProxyMode)[keyof typeof KubeProxyMode];

/** A host port that no policy can close. */
export interface FailsafePort {
    /** `tcp` or `udp`, in either case. */
    protocol: string;
    /** The port's number. */
    port: number;
}

/** Calico's own settings. */
export interface CalicoArgs {
    /** Upstream's `crds.yaml` for `cniVersion`, as text. Default: our compact definitions. */
    crds?: string;
    /** BGP, which needs `networkEncapsulation` to be `none` or `ipip`. Default: a mesh of all nodes, without peers. */
    bgp?: BgpArgs;
    /** Fields for the `spec` of the FelixConfiguration `default`, such as `logSeverityScreen`. Default: none. */
    felix?: Record<string, FreeForm>;
    /** Fields for the `spec` of our IPPools, such as `natOutgoing`. Default: none. */
    ipPool?: Record<string, FreeForm>;
}

/** A plain value, list or mapping in another program's own shape. It is checked as the description is read. */
export type FreeForm = string | number | boolean | object;

/** Calico's BGP. */
export interface BgpArgs {
    /** The nodes' AS number. Default: `64512`. */
    asNumber?: number;
    /** Whether every node peers with every other. Default: `true`. */
    mesh?: boolean;
    /** The routers that nodes peer with. Default: none. */
    peers?: BgpPeerArgs[];
}

/** A router that learns the pods' routes. */
export interface BgpPeerArgs {
    /** Its IP address. */
    address: string;
    /** Its AS number. */
    asNumber: number;
    /** The nodes that peer with it, as a selector of Calico's, such as `rack == "a"`. Default: all. */
    nodeSelector?: string;
}

/** Cilium's own settings. */
export interface CiliumArgs {
    /** Keys of the ConfigMap `cilium-config`, which are added to ours or replace them. Default: none. */
    config?: Record<string, string>;
}

/** Cluster DNS. */
export interface DnsArgs {
    /** The address of CoreDNS's Service. Default: the tenth host of `serviceCidr`. */
    serviceIp?: string;
    /** The resolvers for outside names, each an address with an optional port. Default: the node's own. */
    upstreamServers?: Input<Input<string>[]>;
    /** By domain, the resolvers that answer for it, each an address with an optional port. Default: none. */
    stubDomains?: Record<string, Input<Input<string>[]>>;
    /** How many pods CoreDNS has. Default: one for each controller, and at least two. */
    replicas?: number;
    /**
     * Names that controllers resolve through cluster DNS at the end of their script.
     * Default: the `kubernetes` Service's full name, or none when `cni` is `none`.
     */
    validationChecks?: string[];
}

/** An HTTP proxy. */
export interface ProxyArgs {
    /** The proxy for HTTP and HTTPS. Credentials in it are secret. Default: none, as is an empty string. */
    url?: Input<string>;
    /** Names, addresses and ranges that bypass it, besides the cluster's own. Default: none. */
    noProxy?: Input<Input<string>[]>;
}

/** kube-proxy. */
export interface KubeProxyArgs {
    /** With `false` and Cilium, Cilium serves Services. Default: `true`. */
    enabled?: boolean;
    /** How it programs the kernel. Default: `iptables`. */
    mode?: KubeProxyMode;
    /** Tracked connections for each core; `0` leaves the kernel's limit alone. Default: `32768`. */
    conntrackMaxPerCore?: number;
    /** Fields of a KubeProxyConfiguration as YAML text, merged over ours. Default: none. */
    extraConfig?: string;
}
