import type { EncryptionProvider, RotationArgs } from "../arguments";

/** A root of trust, by its key in `pki.rotation`. */
export type Root = keyof RotationArgs;

export const authorityRoots = ["clusterCa", "etcdCa", "frontProxyCa"] as const;
export type AuthorityRoot = (typeof authorityRoots)[number];

export const roots = [...authorityRoots, "serviceAccountKey", "encryptionKey"] as const satisfies Root[];

/** A certificate and its private key, as PEM. */
export interface KeyPair {
    cert: string;
    key: string;
}

export interface Authority extends KeyPair {
    /** The certificates above an intermediate, as PEM. */
    chain?: string;
}

export interface SecretsKey {
    name: string;
    provider: EncryptionProvider;
    /** Base64. */
    secret: string;
}

/** A root of trust at one step of its rotation. */
export interface Generations<T> {
    /** The one that signs or encrypts. */
    active: T;
    /** The others that are trusted: the next one in phase `trust`, the last one in phase `sign`. */
    others: T[];
}

/** Everything that an issuer makes. Assets and boot files are derived from this and the settings alone. */
export interface Secrets {
    clusterCa: Generations<Authority>;
    /** Unset when an external etcd has credentials of its own. */
    etcdCa?: Generations<Authority>;
    /** Made even without aggregation, so that turning it off and on loses no root of trust. */
    frontProxyCa: Generations<Authority>;
    /** Private keys, as PEM. */
    serviceAccountKey: Generations<string>;
    encryptionKey: Generations<SecretsKey>;
    /** Every join token is derived from this. */
    tokenSeed: string;
    /** By their names in the certificate table. */
    leaves: Record<string, KeyPair>;
}

/** What one generation of each root consists of. */
export interface RootValues extends Record<AuthorityRoot, Authority> {
    serviceAccountKey: string;
    /** The first writes. Only a supplied generation has more than one. */
    encryptionKey: SecretsKey[];
}

/** The generations of every root that an issuer holds, by their number. */
export type RootGenerations = { [R in Root]: Record<string, RootValues[R]> };
