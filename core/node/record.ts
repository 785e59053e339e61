import { createPublicKey } from "node:crypto";
import { kmsPods } from "../control-plane/kms";
import { kmsState } from "../pki/kms";
import type { Authority, Generations, Secrets } from "../pki/types";
import type { Settings } from "../settings/types";
import { shortDigest } from "../digest";

function fingerprints<T>(generations: Generations<T> | undefined, identity: (key: T) => string): string | undefined {
    return (
        generations && [generations.active, ...generations.others].map((key) => shortDigest(identity(key))).join(",")
    );
}

/** The same key has the same fingerprint, whichever issuer holds it and however it is written. */
function publicKey(pem: string): string {
    return createPublicKey(pem).export({ type: "spki", format: "der" }).toString("hex");
}

/** How a record names the key of this certificate. */
export const certificateFingerprint = (pem: string) => shortDigest(publicKey(pem));

const authorityKey = ({ cert }: Authority) => publicKey(cert);

/** What a node remembers of the files that it runs. It is public, and a stored format: see agent/guard.sh. */
export type RecordFields = Record<string, string | undefined>;

/** Format 2 has the words of format 1, and `revision`. A script of format 1 refuses a node that has it. */
export function workerRecord(settings: Settings, secrets: Secrets): RecordFields {
    return {
        format: "2",
        role: "worker",
        kubernetes: settings.kubernetesVersion,
        serviceCidr: settings.serviceCidr,
        clusterDomainSuffix: settings.clusterDomainSuffix,
        clusterCa: fingerprints(secrets.clusterCa, authorityKey),
    };
}

export function controllerRecord(settings: Settings, secrets: Secrets): RecordFields {
    const { mode, prefix, version } = settings.etcd;
    return {
        ...workerRecord(settings, secrets),
        role: "controller",
        etcd: mode === "stacked" ? version : undefined,
        etcdStore: `${mode}:${encodeURIComponent(prefix).replaceAll("%2F", "/")}`,
        etcdCa: fingerprints(secrets.etcdCa, authorityKey),
        frontProxyCa: fingerprints(secrets.frontProxyCa, authorityKey),
        serviceAccountKey: fingerprints(secrets.serviceAccountKey, publicKey),
        encryptionKey: fingerprints(secrets.encryptionKey, ({ secret }) => secret),
        kms: kmsState(settings.apiServer),
        kmsInPods: Object.keys(kmsPods(settings)).join(",") || undefined,
        selfRenewal: settings.pki.selfRenewal ? "yes" : undefined,
    };
}

export function recordText(fields: RecordFields): string {
    return Object.entries(fields)
        .flatMap(([key, value]) => (value === undefined ? [] : [`${key}=${value}`]))
        .join(" ");
}
