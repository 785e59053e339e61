import type { Input } from "@pulumi/pulumi";

/** What makes the keys: `@pulumi/tls` and `@pulumi/random`, or this package's own plugin. */
export const Issuer = { Tls: "tls", Builtin: "builtin" } as const;
export type Issuer = (typeof Issuer)[keyof typeof Issuer];

/** ECDSA P-256 or RSA 2048. */
export const KeyAlgorithm = { Ecdsa: "ECDSA", Rsa: "RSA" } as const;
export type KeyAlgorithm = (typeof KeyAlgorithm)[keyof typeof KeyAlgorithm];

/** The phases of a rotation, in order: trust both keys, sign with the new one, drop the old one. */
export const RotationPhase = { Trust: "trust", Sign: "sign", Drop: "drop" } as const;
export type RotationPhase = (typeof RotationPhase)[keyof typeof RotationPhase];

/** How the API server encrypts Secrets with a key. */
export const EncryptionProvider = { Secretbox: "secretbox", Aescbc: "aescbc", Aesgcm: "aesgcm" } as const;
export type EncryptionProvider = (typeof EncryptionProvider)[keyof typeof EncryptionProvider];

/** Keys and certificates. */
export interface PkiArgs {
    /** What makes the keys. Default: `tls`; the command gives new state `builtin`. */
    issuer?: Issuer;
    /** The algorithm of new CAs and of leaves. The service-account key is always RSA. Default: `ECDSA`. */
    keyAlgorithm?: KeyAlgorithm;
    /** How long a new CA lasts. Default: `87600`, ten years. */
    caValidityHours?: number;
    /**
     * An update renews the leaves that expire within this time.
     * Default: `720`, or a third of `certsValidityPeriodHours` if that is less.
     */
    earlyRenewalHours?: number;
    /** Any new value, such as today's date, renews every leaf now. Default: none. */
    renewTrigger?: string;
    /**
     * Controllers renew their own leaves at half their life, with no restart. They then hold the keys of etcd's and the
     * front proxy's CAs too. Default: `false`.
     */
    selfRenewal?: boolean;
    /** Gives the roots of trust Pulumi's `protect`. Set it to `false` before `pulumi destroy`. Default: `true`. */
    protect?: boolean;
    /** Your own roots of trust. They are the first generation. Default: all are made. */
    existing?: ExistingPki;
    /** Where each root of trust is in its rotation. Default: all at their first generation. */
    rotation?: RotationArgs;
}

/** Roots of trust that you already have. */
export interface ExistingPki {
    /** The cluster's CA. Default: one is made. */
    clusterCa?: Input<ExistingCa>;
    /** etcd's CA. Default: one is made. */
    etcdCa?: Input<ExistingCa>;
    /** The aggregation layer's CA. Default: one is made. */
    frontProxyCa?: Input<ExistingCa>;
    /** The private key that signs service-account tokens, as PEM. Secret. Default: one is made. */
    serviceAccountKey?: Input<string>;
    /** The keys that encrypt Secrets. The first writes; all read. Default: one is made. */
    encryptionKeys?: Input<Input<EncryptionKey>[]>;
}

/** A CA with its key. */
export interface ExistingCa {
    /** Its certificate as PEM. An intermediate is followed by its chain. */
    cert: Input<string>;
    /** Its private key as PEM. Secret. */
    key: Input<string>;
}

/** A key of the API server's encryption configuration. */
export interface EncryptionKey {
    /** The name that etcd's values carry. */
    name: string;
    /** The key in base64. Secret. */
    secret: Input<string>;
    /** How it is used. Default: `secretbox`. */
    provider?: EncryptionProvider;
}

/** Where each root of trust is in its rotation. */
export interface RotationArgs {
    /** The cluster's CA. Default: generation 1. */
    clusterCa?: RotationStep;
    /** etcd's CA. Default: generation 1. */
    etcdCa?: RotationStep;
    /** The aggregation layer's CA. Default: generation 1. */
    frontProxyCa?: RotationStep;
    /** The key that signs service-account tokens. Default: generation 1. */
    serviceAccountKey?: RotationStep;
    /** The key that encrypts Secrets. Default: generation 1. */
    encryptionKey?: RotationStep;
}

/** Where a rotation is to stand. It stays in the program when the rotation is over. */
export interface RotationStep {
    /** The newest key's number. The first key is 1. */
    generation: number;
    /** How far to move to that key. `apply` takes the phases before it by itself. Default: `drop`. */
    phase?: RotationPhase;
}
