// What an issuer without a memory of its own can still refuse. Pulumi tells a program two things about the past: the
// first value of an input whose changes are ignored, and whether a resource had one of a few other names before.
import { pastOf } from "./changes/record";
import type { Problem } from "../problems";
import { checkLasting, type ClusterRecord } from "./transitions";
import { compareVersions, etcdMinors, kubernetesMinors, minorOf } from "../releases/versions";
import { existingPath, replacedRoot, unusedRoot } from "../pki/existing";
import { generationsAt } from "../pki/plan";
import { phases, rotationPosition, type RotationState } from "../pki/rotation";
import { type Root, roots } from "../pki/types";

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
    const { pki } = now.record;
    // A beginning without facts is still certain about all else, so nothing is presumed.
    const problems = checkLasting({ facts: {}, ...first.record }, now.record).errors;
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

/** A name that the marker of an argument may have. */
export interface Mark {
    name: string;
    /** The names that it may take the marker from. */
    follows: string[];
    /** For a rotation: the generations that the state holds when the marker has this name. */
    held?: number[];
}

/**
 * An argument that moves in steps. One marker carries the name of the furthest step that was ever rendered, so the
 * present step is allowed if the marker is at it, just before it, or anywhere beyond it that can be taken back.
 */
export interface Progress {
    path: string;
    /** The present step, in words. */
    step: string;
    /** Where to look for the marker, in order. */
    marks: Mark[];
}

function minorProgress(path: string, version: string, minors: string[]): Progress {
    const step = minorOf(version);
    const before = step.replace(/\d+$/, (minor) => String(Number(minor) - 1));
    const later = minors.filter((minor) => compareVersions(minor, step) > 0);
    return { path, step, marks: [{ name: step, follows: [before] }, ...later.map((name) => ({ name, follows: [] }))] };
}

/** The marks of one generation's rotation. With the last, the older key is dropped and still held. */
function rotationMarks(generation: number): Mark[] {
    const held = [generation - 1, generation];
    return [
        { name: `${generation}-trust`, follows: [`${generation - 1}-dropped`, `${generation - 1}-drop`], held },
        { name: `${generation}-sign`, follows: [`${generation}-trust`], held },
        { name: `${generation}-dropped`, follows: [`${generation}-sign`], held },
    ];
}

function rotationProgress(root: Root, { generation, phase }: RotationState): Progress {
    const beyond = (marks: Mark[]) => marks.map((mark) => ({ ...mark, follows: [] }));
    const ownMarks = generation > 1 ? rotationMarks(generation).slice(phases.indexOf(phase)) : [];
    const marks = [...ownMarks.slice(0, 1), ...beyond(ownMarks.slice(1))];
    if (phase === "drop") {
        // A stack that began here has no older key, nor has one that the first release brought here. No step leads to
        // this name, so a key that is gone is never made again.
        marks.unshift({ name: `${generation}-drop`, follows: [], held: [generation] });
        marks.push(...beyond(rotationMarks(generation + 1)));
    }
    return { path: `pki.rotation.${root}`, step: `generation ${generation}, phase "${phase}"`, marks };
}

export function progressOf(record: ClusterRecord): Progress[] {
    const { kubernetes, etcd } = pastOf(record);
    return [
        minorProgress("kubernetesVersion", kubernetes, kubernetesMinors),
        ...(etcd === undefined ? [] : [minorProgress("etcd.version", etcd, etcdMinors)]),
        ...roots.map((root) => rotationProgress(root, record.pki.rotation[root])),
    ];
}

export function unreachableStep({ path, step }: Progress): Problem {
    return {
        path,
        message:
            `${step} would skip a step${path.startsWith("pki.") ? ", or go back to a key that is gone" : ""}. Update ` +
            "with the value that was last deployed, then move one step at a time.",
    };
}

export function earlierStep({ path, step }: Progress): Problem {
    return {
        path,
        message: `${step} comes before a step that was rendered earlier. The script of a node that cannot go back will refuse.`,
    };
}
