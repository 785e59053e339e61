import type { Input } from "@pulumi/pulumi";

/** The network plugin. With `none`, bring your own, for example in `extraManifests`. */
export const Cni = { Calico: "calico", Cilium: "cilium", None: "none" } as const;
export type Cni = (typeof Cni)[keyof typeof Cni];

/** How Calico carries pod traffic between nodes. */
export const Encapsulation = { Ipip: "ipip", Vxlan: "vxlan" } as const;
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
}

/** Cluster DNS. */
export interface DnsArgs {
    /** The address of CoreDNS's Service. Default: the tenth host of `serviceCidr`. */
    serviceIp?: string;
    /** The resolvers for outside names, each an address with an optional port. Default: the node's own. */
    upstreamServers?: Input<Input<string>[]>;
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
}
