import type { KeyAlgorithm } from "../arguments";
import type { Settings } from "../settings/types";
import { liveGenerations, type RotationState } from "./rotation";
import { type CertificateRow, certificateTable, usesEtcdCa } from "./table";
import {
    type Generations,
    type KeyPair,
    type Root,
    type RootGenerations,
    roots as allRoots,
    type Secrets,
} from "./types";

/** All that an issuer needs besides `pki.existing`. It is public. */
export interface PkiPlan {
    keyAlgorithm: KeyAlgorithm;
    caValidityHours: number;
    leafValidityHours: number;
    earlyRenewalHours: number;
    renewTrigger: string;
    rotation: Record<Root, RotationState>;
    /** By name, so that a preview shows a change under the certificate's name. */
    leaves: Record<string, CertificateRow>;
}

export function pkiPlan(settings: Settings): PkiPlan {
    const { keyAlgorithm, caValidityHours, earlyRenewalHours, renewTrigger = "", rotation } = settings.pki;
    return {
        keyAlgorithm,
        caValidityHours,
        leafValidityHours: settings.certsValidityPeriodHours,
        earlyRenewalHours,
        renewTrigger,
        rotation,
        leaves: Object.fromEntries(certificateTable(settings).map((row) => [row.name, row])),
    };
}

/** The generations of a root that exist at a step, the active one first. */
export function generationsAt(step: RotationState): number[] {
    const { active, others } = liveGenerations(step);
    return [active, ...others];
}

export function generationOf<T>(values: Record<string, T>, generation: number): T {
    const value = values[generation];
    if (value === undefined) throw new Error(`Generation ${generation} of a root of trust was not issued.`);
    return value;
}

/** The name that values encrypted with a generation's key carry in etcd. */
export const encryptionKeyName = (generation: number) => `generation-${generation}`;

/**
 * The generations that are kept, unused, beside the live ones. Nodes may still run a step that was rendered earlier, so
 * a key that a step has dropped stays until the next rotation begins.
 */
export function spareGenerations(step: RotationState, held: number[]): number[] {
    const live = generationsAt(step);
    const newest = Math.max(...held, ...live);
    return held.filter((generation) => generation >= newest - 1 && !live.includes(generation));
}

/** What an issuer holds, spare generations included, before rotation gives each its part. */
export interface Keys {
    roots: RootGenerations;
    tokenSeed: string;
    leaves: Record<string, KeyPair>;
    /** The latest sets of keys that the builtin issuer has held, the present one last. */
    revisions?: Revision[];
}

/** One set of keys and certificates in the life of a stack. It is public, and a stored format. */
export interface Revision {
    number: number;
    digest: string;
}

/** In a preview, whatever the update would make is missing. */
export type PartialKeys = Omit<Keys, "tokenSeed"> & {
    tokenSeed?: string;
    /** By leaf, a key that stays while its certificate is made again. */
    leafKeys?: Record<string, string>;
};

export function noRoots(): RootGenerations {
    return { clusterCa: {}, etcdCa: {}, frontProxyCa: {}, serviceAccountKey: {}, encryptionKey: {} };
}

export function hasAllRoots(keys: PartialKeys, rotation: PkiPlan["rotation"]): keys is Keys {
    const whole = (root: Root) => generationsAt(rotation[root]).every((generation) => generation in keys.roots[root]);
    return keys.tokenSeed !== undefined && allRoots.every(whole);
}

export function secretsOf(settings: Settings, { roots, tokenSeed, leaves }: Keys): Secrets {
    function arrange<R extends Root>(root: R): Generations<RootGenerations[R][string]> {
        const { active, others } = liveGenerations(settings.pki.rotation[root]);
        const pick = (generation: number) =>
            generationOf<unknown>(roots[root], generation) as RootGenerations[R][string];
        return { active: pick(active), others: others.map(pick) };
    }
    const encryption = arrange("encryptionKey");
    const [writer, ...readers] = [encryption.active, ...encryption.others].flat();
    if (!writer) throw new Error("No encryption key was issued.");
    return {
        clusterCa: arrange("clusterCa"),
        ...(usesEtcdCa(settings) && { etcdCa: arrange("etcdCa") }),
        frontProxyCa: arrange("frontProxyCa"),
        serviceAccountKey: arrange("serviceAccountKey"),
        encryptionKey: { active: writer, others: readers },
        tokenSeed,
        leaves: Object.fromEntries(Object.entries(leaves).map(([name, { cert, key }]) => [name, { cert, key }])),
    };
}

/**
 * A leaf's lifetime for an issuer that cannot name an end date. Where the CA ends first, the lifetime is halved until it
 * fits. The hours that are left would change, and so replace every leaf, on each update.
 */
export function fittingLifetime(plan: Pick<PkiPlan, "leafValidityHours" | "earlyRenewalHours">, hoursLeft: number) {
    let hours = plan.leafValidityHours;
    while (hours > hoursLeft && hours > 1) hours = Math.floor(hours / 2);
    const window = hours === plan.leafValidityHours ? Infinity : Math.floor(hours / 3);
    return { validityHours: hours, earlyRenewalHours: Math.min(plan.earlyRenewalHours, window) };
}
