import { X509Certificate } from "node:crypto";
import type { Settings } from "../settings/types";
import { digestOf, type ExistingRoots, isSupplied, rootFingerprint } from "./existing";
import { authorityNames, pkiFileNames } from "./names";
import { generationsAt, type PartialKeys, type Revision } from "./plan";
import { liveGenerations, type RotationState } from "./rotation";
import { usesRoot } from "./table";
import { type Root, roots, type RootValues } from "./types";

/** Whose keys a copy of the assets holds. It is public, and a stored format. */
export interface Lineage {
    /** The same through every update and rotation of one stack. */
    stack: string;
    /** The fingerprint of each active root that is among the assets. */
    roots: Partial<Record<Root, { generation: number; fingerprint: string }>>;
    /** The newest generation of each root that the state held, whether in use or not. The first release wrote none. */
    newest?: Lineage["roots"];
    /** Only the builtin issuer counts them. */
    revision?: Revision;
}

const newestGeneration = (keys: PartialKeys, root: Root) => Math.max(0, ...Object.keys(keys.roots[root]).map(Number));

function fingerprints(keys: PartialKeys, generationOf: (root: Root) => number, of: readonly Root[]): Lineage["roots"] {
    return Object.fromEntries(
        of.flatMap((root) => {
            const generation = generationOf(root);
            const value = keys.roots[root][generation];
            return value ? [[root, { generation, fingerprint: rootFingerprint(value) }]] : [];
        }),
    );
}

const stackOf = ({ tokenSeed }: PartialKeys) => digestOf(["stack", tokenSeed]);

export const isSameStack = (copy: Lineage, keys: PartialKeys) => copy.stack === stackOf(keys);

export function lineageOf(settings: Settings, keys: PartialKeys): Lineage {
    const inUse = roots.filter((root) => usesRoot(settings, root));
    return {
        stack: stackOf(keys),
        roots: fingerprints(keys, (root) => liveGenerations(settings.pki.rotation[root]).active, inUse),
        newest: fingerprints(keys, (root) => newestGeneration(keys, root), roots),
        revision: keys.revisions?.at(-1),
    };
}

/**
 * The roots of which a copy from the same stack has a generation that these keys have never seen, so that they come
 * from an older copy of the state. A step that is taken back keeps every newer key. `rotation` is the copy's.
 */
export function rootsAhead(copy: Lineage, rotation: Record<Root, RotationState>, keys: PartialKeys): Root[] {
    return roots.filter((root) => {
        const known = [copy.roots[root], copy.newest?.[root]].flatMap((held) => held ?? []);
        const newest = Math.max(rotation[root].generation, ...known.map(({ generation }) => generation));
        // Generation 1 may be supplied, and unknown in a preview.
        if (newest > Math.max(1, newestGeneration(keys, root))) return true;
        return known.some(({ generation, fingerprint }) => {
            const value = generation > 1 && keys.roots[root][generation];
            return value && rootFingerprint(value) !== fingerprint;
        });
    });
}

/** Whether a copy from the same stack was written from keys that these do not descend from. */
export function isRevisionAhead({ revision }: Lineage, { revisions = [] }: PartialKeys): boolean {
    if (!revision || revision.number < (revisions[0]?.number ?? 0)) return false;
    return !revisions.some(({ number, digest }) => number === revision.number && digest === revision.digest);
}

/** Whether a copy's file is a later issue of a leaf. Anything else in its place is an edit, which does not count. */
export function isLaterIssue(file: string, leaf: string): boolean {
    if (file.trim() === leaf.trim()) return false;
    try {
        const [copy, own] = [new X509Certificate(file), new X509Certificate(leaf)];
        const alike = copy.issuer === own.issuer && copy.subject === own.subject;
        return alike && Date.parse(copy.validFrom) > Date.parse(own.validFrom);
    } catch {
        return false;
    }
}

/** For a copy without a lineage: the roots whose file under `tls/` has none of these keys. A missing file is empty. */
export function unknownRootFiles(read: (name: string) => string, keys: PartialKeys): Root[] {
    const files: Record<Root, string> = {
        clusterCa: `${authorityNames.clusterCa}.key`,
        etcdCa: `${authorityNames.etcdCa}.key`,
        frontProxyCa: `${authorityNames.frontProxyCa}.key`,
        serviceAccountKey: pkiFileNames.serviceAccountKey,
        encryptionKey: pkiFileNames.encryptionConfig,
    };
    function secretOf(value: RootValues[Root]): string {
        if (Array.isArray(value)) return `${value[0]?.secret}`;
        return (typeof value === "string" ? value : value.key).trim();
    }
    return roots.filter((root) => {
        const text = read(files[root]).replaceAll("\r", "");
        return (
            text !== "" &&
            !Object.values<RootValues[Root]>(keys.roots[root]).some((value) => text.includes(secretOf(value)))
        );
    });
}

/** The roots of a copy that writing these keys over it would lose, other than by a rotation. */
export function foreignRoots(copy: Lineage, settings: Settings, keys: PartialKeys): Root[] {
    const sameStack = isSameStack(copy, keys);
    return roots.filter((root) => {
        const held = copy.roots[root];
        if (!held) return false;
        const { generation, fingerprint } = held;
        const live = generationsAt(settings.pki.rotation[root]);
        // A copy in another checkout may be whole rotations behind.
        if (sameStack && !live.includes(generation)) return false;
        // A supplied root that a preview does not know yet is judged in the update.
        if (live.includes(1) && isSupplied(settings, root) && !keys.roots[root][1]) return false;
        return !Object.values(keys.roots[root]).some((value) => rootFingerprint(value) === fingerprint);
    });
}

/** The supplied roots that are not the copy's. */
export function mistakenRoots(copy: Lineage, existing: ExistingRoots): Root[] {
    return roots.filter((root) => {
        const [given, held] = [existing[root], copy.roots[root]];
        return given && held && rootFingerprint(given) !== held.fingerprint;
    });
}
