import type { Input } from "@pulumi/pulumi";

/** Where etcd runs: as a static pod on each controller, or in your own care. */
export const EtcdMode = { Stacked: "stacked", External: "external" } as const;
export type EtcdMode = (typeof EtcdMode)[keyof typeof EtcdMode];

/** The cluster's store. */
export interface EtcdArgs {
    /** Where etcd runs. Default: `external` when `endpoints` is set, else `stacked`. */
    mode?: EtcdMode;
    /** A release from 3.4 to 3.7. It selects the image and the flags. Default: the one of `kubernetesVersion`. */
    version?: string;
    /** The controllers that may found the cluster; the others only join. Default: all controllers. */
    founders?: string[];
    /** The client URLs of an external etcd. Default: none. */
    endpoints?: Input<Input<string>[]>;
    /** What an external etcd is trusted by and given. Default: our etcd CA and a client certificate from it. */
    credentials?: EtcdCredentials;
    /** The prefix of Kubernetes's keys. Default: `/registry`. */
    prefix?: string;
    /** The members' port for clients. Default: `2379`. */
    clientPort?: number;
    /** Runs HAProxy on this loopback port of each controller, between the API server and etcd. Default: none. */
    localProxyPort?: number;
    /** Whole flags for stacked members, as `--name=value`. One that we also set replaces ours. Default: none. */
    extraFlags?: string[];
    /** Scheduled, encrypted snapshots. Default: none. */
    backup?: EtcdBackupArgs;
}

/** Credentials for an external etcd: PEM text, or the paths of files that the controllers already have. */
export interface EtcdCredentials {
    /** The CA that signed etcd's certificates, as PEM. Default: none. */
    caCert?: Input<string>;
    /** The API server's client certificate, as PEM. Default: none. */
    clientCert?: Input<string>;
    /** Its private key, as PEM. Secret. Default: none. */
    clientKey?: Input<string>;
    /** The path of the CA on each controller, in place of `caCert`. Default: none. */
    caFile?: string;
    /** The path of the client certificate on each controller, in place of `clientCert`. Default: none. */
    certFile?: string;
    /** The path of its key on each controller, in place of `clientKey`. Default: none. */
    keyFile?: string;
}

/** Snapshots of etcd, packed with the PKI and encryption keys and encrypted with age. */
export interface EtcdBackupArgs {
    /** The public key that backups are encrypted to: `age1…`, `ssh-ed25519 …` or `ssh-rsa …`. */
    recipient: Input<string>;
    /** When to take one, as a systemd calendar expression. Default: `daily`. */
    schedule?: string;
    /** How many each controller keeps. Default: `7`. */
    keep?: number;
    /** The folder that holds them. Default: `/var/backups/cluster-bootstrap`. */
    directory?: string;
    /** A program and its arguments, run with the new backup's path as one more. Secret. Default: none. */
    hook?: Input<Input<string>[]>;
}

/** The API server. */
export interface ApiServerArgs {
    /** The port it listens on. Default: `6443`. */
    bindPort?: number;
    /** Runs HAProxy on this loopback port of every node, in front of all API servers. Default: none. */
    localProxyPort?: number;
    /** An address that keepalived keeps on a controller whose API server is ready. It becomes a SAN. Default: none. */
    virtualIp?: Input<string>;
    /** The interface that holds `virtualIp`. Default: the one with the controller's address. */
    virtualIpInterface?: string;
    /** VRRP's router ID, from 1 to 255. Default: the last byte of `virtualIp`, or 255 if that is 0. */
    virtualIpRouterId?: number;
    /** The address of the `kubernetes` Service. Default: the first host of `serviceCidr`, which it must be. */
    serviceIp?: string;
    /** The authorizers, in order. Default: `Node` and `RBAC`. */
    authorizationModes?: string[];
    /**
     * The issuers of service-account tokens. The first signs; all are accepted.
     * Default: `https://kubernetes.default.svc.<clusterDomainSuffix>`.
     */
    serviceAccountIssuers?: Input<Input<string>[]>;
    /** An audit policy as YAML text. Default: one that logs metadata and never the body of a Secret. */
    auditPolicy?: string;
    /** Accepts the tokens of an OpenID Connect provider. Default: none. */
    oidc?: OidcArgs;
    /** Encrypts Secrets through a KMS v2 plugin, which you run on each controller. Default: our own key. */
    kms?: KmsArgs;
    /** A phase on a running cluster's way to what `kms` says. `apply` needs none: it takes each. Default: none. */
    kmsMigration?: KmsMigration;
    /** Serves the service-account issuer's two documents without credentials. Default: `false`. */
    publicDiscovery?: boolean;
}

/** A KMS v2 plugin. */
export interface KmsArgs {
    /** Its name, which is stored with every Secret. */
    name: string;
    /** Its socket, such as `unix:///run/kms/socket`. */
    endpoint: string;
}

/** In `read` the new provider reads and the old one writes. In `write` it is the other way round. */
export const KmsPhase = { Read: "read", Write: "write" } as const;
export type KmsPhase = (typeof KmsPhase)[keyof typeof KmsPhase];

/** A migration of the Secrets. It ends, and they are rewritten, when you remove it after `write`. */
export interface KmsMigration {
    /** `read`, and once every controller runs that, `write`. */
    phase: KmsPhase;
    /** The plugin that the Secrets come from. Default: our own key. */
    from?: KmsArgs;
}

/** An OpenID Connect provider. */
export interface OidcArgs {
    /** The provider's `https` URL. */
    issuerUrl: Input<string>;
    /** The audience that tokens must name. */
    clientId: Input<string>;
    /** The claim that names the user. Default: `sub`. */
    usernameClaim?: string;
    /** Put before every user's name. Default: `oidc:`. */
    usernamePrefix?: string;
    /** The claim that lists the user's groups. Default: none. */
    groupsClaim?: string;
    /** Put before every group's name. Default: `oidc:`. */
    groupsPrefix?: string;
    /** The provider's CA, as PEM. Default: the public CAs. */
    caCert?: Input<string>;
}

/** A program of the control plane. */
export interface ComponentArgs {
    /** Whole flags, as `--name=value`. One that we also set replaces ours. Default: none. */
    extraFlags?: string[];
}
