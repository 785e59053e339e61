// What an issuer without a memory of its own can still refuse. Pulumi tells a program two things about the past: the
// first value of an input whose changes are ignored, and whether a resource had one of a few other names before.
import type { RotationStep } from "../arguments";
import type { Problem } from "../problems";
import { checkTransition, type ClusterRecord } from "../settings/transitions";
import { minorOf } from "../versions";
import { existingPath, replacedRoot, unusedRoot } from "./existing";
import { generationsAt } from "./plan";
import { rotationPosition } from "./rotation";
import { type Root, roots } from "./types";

/** The origin of a root that the issuer made. A supplied one's is its fingerprint. */
export const made = "made";

/** How a stack began. This is a stored format. */
export interface Beginning {
    formatVersion: 1;
    record: ClusterRecord;
    origins: Record<Root, string>;
}

/** Refuses a change to what must stay as it was when the stack was made. */
export function checkAgainstBeginning(first: Beginning, now: Beginning): Problem[] {
    if (first.formatVersion !== 1) {
        return [{ path: "", message: "This stack was made by a newer cluster-bootstrap. Upgrade the package." }];
    }
    const { kubernetesVersion, etcd, pki } = now.record;
    const lasting = { ...first.record, kubernetesVersion, pki, etcd: { ...first.record.etcd, version: etcd.version } };
    const problems = checkTransition(lasting, now.record).errors;
    for (const root of roots) {
        const [was, is, step] = [first.origins[root], now.origins[root], pki.rotation[root]];
        const live = generationsAt(step);
        const justBegun = rotationPosition(step) === rotationPosition(first.record.pki.rotation[root]);
        if (is !== made && justBegun && live[0] !== 1) problems.push(unusedRoot(root));
        else if (was === is || !live.includes(1)) continue;
        else if (is !== made) problems.push(replacedRoot(root));
        else {
            const message =
                "is missing, and the tls issuer keeps no copy, so a new root of trust would take its place. Put it " +
                `back; to move to a new key, use pki.rotation.${root}.`;
            problems.push({ path: existingPath(root), message });
        }
    }
    return problems;
}

/** An argument that may only move one step at a time. */
export interface Progress {
    /** The argument. */
    path: string;
    step: string;
    /** The steps that it may come from, the one before it first. */
    reachedFrom: string[];
}

function minorProgress(path: string, version: string): Progress {
    const step = minorOf(version);
    return { path, step, reachedFrom: [step.replace(/\d+$/, (minor) => String(Number(minor) - 1))] };
}

function rotationProgress(root: Root, { generation, phase }: RotationStep): Progress {
    // One step back is allowed too, except from `drop`, where the older key is gone.
    const neighbours = {
        trust: [`${generation - 1}-drop`, `${generation}-sign`],
        sign: [`${generation}-trust`],
        drop: [...(generation > 1 ? [`${generation}-sign`] : []), `${generation + 1}-trust`],
    };
    return { path: `pki.rotation.${root}`, step: `${generation}-${phase}`, reachedFrom: neighbours[phase] };
}

export function progressOf({ kubernetesVersion, etcd, pki }: ClusterRecord): Progress[] {
    return [
        minorProgress("kubernetesVersion", kubernetesVersion),
        ...(etcd.version === undefined ? [] : [minorProgress("etcd.version", etcd.version)]),
        ...roots.map((root) => rotationProgress(root, pki.rotation[root])),
    ];
}

export function unreachableStep({ path, step, reachedFrom }: Progress): Problem {
    return {
        path,
        message:
            `${step} can only follow ${reachedFrom.join(" or ")}, and this stack is not there, so a step would be ` +
            "skipped or undone. Update with the value that was last deployed, then move one step at a time.",
    };
}
