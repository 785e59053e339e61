import type { Settings } from "../settings/types";
import { digestOf, type ExistingRoots, isSupplied, rootFingerprint } from "./existing";
import { generationsAt, type PartialKeys } from "./plan";
import { liveGenerations } from "./rotation";
import { usesEtcdCa, usesFrontProxyCa } from "./table";
import { type Root, roots } from "./types";

/** Whose keys a copy of the assets holds. It is public, and a stored format. */
export interface Lineage {
    /** The same through every update and rotation of one stack. */
    stack: string;
    /** The fingerprint of each active root that is among the assets. */
    roots: Partial<Record<Root, { generation: number; fingerprint: string }>>;
}

export function lineageOf(settings: Settings, keys: PartialKeys): Lineage {
    const used: Partial<Record<Root, boolean>> = {
        etcdCa: usesEtcdCa(settings),
        frontProxyCa: usesFrontProxyCa(settings),
    };
    const active = roots.flatMap((root) => {
        const generation = liveGenerations(settings.pki.rotation[root]).active;
        const value = used[root] !== false && keys.roots[root][generation];
        return value ? [[root, { generation, fingerprint: rootFingerprint(value) }]] : [];
    });
    return { stack: digestOf(["stack", keys.tokenSeed]), roots: Object.fromEntries(active) };
}

/** The roots of a copy that writing these keys over it would lose, other than by a rotation. */
export function foreignRoots(copy: Lineage, settings: Settings, keys: PartialKeys): Root[] {
    const sameStack = copy.stack === lineageOf(settings, keys).stack;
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
