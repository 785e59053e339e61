import { createHash, createPrivateKey, X509Certificate } from "node:crypto";
import type { Problem } from "../problems";
import type { Settings } from "../settings/types";
import { privateKeyPem, publicKeyPem } from "./keys";
import { type Authority, authorityRoots, type Root, type RootValues } from "./types";
import { readCertificates } from "./x509";

export type ExistingRoots = Partial<RootValues>;

export const existingPath = (root: Root) => `pki.existing.${root === "encryptionKey" ? "encryptionKeys" : root}`;

export function isSupplied({ pki: { existing } }: Settings, root: Root): boolean {
    return existing[root === "encryptionKey" ? "encryptionKeys" : root] !== undefined;
}

/** The user's roots in one spelling, so that line ends or a key's encoding change nothing. Check them first. */
export function existingRoots({ pki: { existing } }: Settings): ExistingRoots {
    const found: ExistingRoots = {};
    for (const root of authorityRoots) {
        const given = existing[root];
        if (!given) continue;
        const [cert = "", ...chain] = readCertificates(given.cert).map(String);
        const key = privateKeyPem(createPrivateKey(given.key));
        found[root] = chain.length > 0 ? { cert, key, chain: chain.join("") } : { cert, key };
    }
    if (existing.serviceAccountKey) {
        found.serviceAccountKey = privateKeyPem(createPrivateKey(existing.serviceAccountKey));
    }
    if (existing.encryptionKeys) {
        found.encryptionKey = existing.encryptionKeys.map(({ name, secret, provider = "secretbox" }) => ({
            name,
            provider,
            secret: secret.trim(),
        }));
    }
    return found;
}

export const digestOf = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("hex");

function authorityIdentity({ cert }: Authority): string[] {
    const { subject, publicKey } = new X509Certificate(cert);
    return [subject, publicKey.export({ type: "spki", format: "der" }).toString("base64")];
}

/** Tells roots apart and gives nothing of them away. A CA that is certified again, with its key and name, keeps it. */
export function rootFingerprint(value: RootValues[Root]): string {
    if (typeof value === "string") return digestOf(publicKeyPem(value));
    if (Array.isArray(value)) return digestOf(value.map(({ name, provider, secret }) => [name, provider, secret]));
    return digestOf(authorityIdentity(value));
}

export function replacedRoot(root: Root): Problem {
    return {
        path: existingPath(root),
        message:
            "differs from the root of trust that this stack was made with, and replacing that would lock the cluster " +
            `out. Put the earlier value back; to move to a new key, use pki.rotation.${root}.`,
    };
}

export function expiredAuthority(root: Root): Problem {
    return { path: `pki.rotation.${root}`, message: "this CA has expired, so it can issue nothing. Rotate it first." };
}

export function unusedRoot(root: Root): Problem {
    return {
        path: existingPath(root),
        message:
            `is generation 1, but pki.rotation.${root} starts this stack at a later one, so a new key would take its ` +
            `place. Remove pki.rotation.${root}.`,
    };
}
