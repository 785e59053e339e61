// Versions and rotations move in steps. An update knows only what was rendered, so it refuses a leap to where nothing
// has been, and lets every earlier step be rendered again. The node's script knows what runs, and has the last word.
import { rotationAt, rotationPosition, type RotationState } from "../../pki/rotation";
import { roots } from "../../pki/types";
import { kubernetesImages } from "../../releases/images";
import type { Findings, Problem } from "../../problems";
import { Review } from "../review";
import { etcdStepBefore, minorAfter, minorDistance, minorOf } from "../../releases/versions";
import { beginsAnew, nextStepAdvice } from "./next-step";
import { type ClusterRecord, highestOfImage, pastOf } from "./record";

interface Move {
    path: string;
    program: string;
    from: string;
    to: string;
    highest: string;
    hint?: string;
}

function checkRelease(review: Review, { path, program, from, to, highest, hint = "" }: Move): void {
    const minors = minorDistance(from, to);
    if (minors < 0) {
        const guard = path.startsWith("containerImages") ? "No script stops that" : "Such a node's script will refuse";
        review.warn(
            path,
            `${program} goes back from ${from} to ${to}. That is right only if no node has run ${minorOf(from)}, ` +
                `whose data may be unreadable for it. ${guard}${hint}`,
        );
    } else if (minors > 1 && minorDistance(highest, to) > 0) {
        const next = minorAfter(from);
        review.error(
            path,
            `${program} cannot skip a minor from ${from} to ${to}: upgrade every node to ${next} first${hint}`,
        );
    } else if (minors > 1) {
        review.warn(
            path,
            `${program} returns from ${from} to ${to}. A node that runs ${minorOf(from)} cannot skip a minor: upgrade it one at a time${hint}`,
        );
    }
}

function checkReleases(review: Review, before: ClusterRecord, after: ClusterRecord): void {
    const past = pastOf(before);
    const [from, to] = [before.kubernetesVersion, after.kubernetesVersion];
    const program = "Kubernetes";
    checkRelease(review, { path: "kubernetesVersion", program, from, to, highest: past.kubernetes });
    for (const key of before.imageReleases ? Object.keys(kubernetesImages) : []) {
        const [old, next] = [before.imageReleases?.[key], after.imageReleases?.[key]];
        const move = { path: `containerImages.${key}`, program, from: old ?? from, to: next ?? to };
        if (old ?? next) checkRelease(review, { ...move, highest: highestOfImage(past, key) });
    }

    // An image of another minor than etcd.version never gets this far.
    const [oldEtcd, etcd] = [before.imageReleases?.etcd ?? before.etcd.version, after.etcd.version];
    if (!oldEtcd || !etcd) return;
    const [path, hint] = ["etcd.version", ". Unless it is set, it follows kubernetesVersion"];
    checkRelease(review, { path, program: "etcd", from: oldEtcd, to: etcd, highest: past.etcd ?? oldEtcd, hint });
    const step = etcdStepBefore(oldEtcd, etcd);
    if (step) {
        review.warn(
            path,
            `an upgrade from ${oldEtcd} to ${minorOf(etcd)} can fail: set it to ${step} or a later ${minorOf(step)}, and roll that out first`,
        );
    }
}

const describe = ({ generation, phase }: RotationState) => `generation ${generation}, phase "${phase}"`;

function checkRotations(review: Review, before: ClusterRecord, after: ClusterRecord): void {
    for (const root of roots) {
        const path = `pki.rotation.${root}`;
        const [from, to] = [before.pki.rotation[root], after.pki.rotation[root]];
        if (beginsAnew(root, before, after)) continue;
        const { oldest, furthest } = pastOf(before).rotation[root];
        const position = rotationPosition(to);
        const steps = position - rotationPosition(from);
        if (position < oldest) {
            review.error(path, `cannot go back, because the older key is gone: keep ${describe(from)} in the program`);
        } else if (steps > 1 && position > furthest) {
            const next = rotationAt(rotationPosition(from) + 1);
            review.error(
                path,
                `skips a phase, so some nodes would not trust the others: from ${describe(from)}, go to ${describe(next)} and run every node's script`,
            );
        } else if (Math.abs(steps) > 1) {
            review.warn(
                path,
                `${steps < 0 ? "goes back" : "returns"} from ${describe(from)} to ${describe(to)}. A node's script ` +
                    `refuses to move more than one phase, so if the nodes have run ${describe(from)}, put that back`,
            );
        } else if (steps < 0 && from.phase === "drop") {
            review.warn(
                path,
                `trusts the dropped key of generation ${from.generation - 1} again, and all that it signed: if every ` +
                    `node has dropped it, put ${describe(from)} back`,
            );
        }
    }
}

/** The last leap that is refused carries the next step, which is one for all of them. */
export function checkSteps(before: ClusterRecord, after: ClusterRecord): Findings {
    const review = new Review();
    checkReleases(review, before, after);
    checkRotations(review, before, after);
    const isLeap = ({ path }: Problem) =>
        ["kubernetesVersion", "etcd.version"].includes(path) ||
        roots.some(
            (root) =>
                path === `pki.rotation.${root}` &&
                rotationPosition(after.pki.rotation[root]) > rotationPosition(before.pki.rotation[root]),
        );
    const last = review.errors.filter(isLeap).at(-1);
    if (last) last.message += nextStepAdvice(before, after);
    return review;
}
