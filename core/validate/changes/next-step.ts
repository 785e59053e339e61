// Where one update cannot make the whole journey: the planner's next step, as arguments to paste.
import { byRoot, type Step, stepOf, stepsBetween } from "../../changes/steps";
import { rotationAt } from "../../pki/rotation";
import { type Root, roots } from "../../pki/types";
import type { ClusterRecord } from "./record";

/** A new issuer takes over the one present key as its first generation. */
export const beginsAnew = (root: Root, before: ClusterRecord, after: ClusterRecord) =>
    before.pki.issuer !== after.pki.issuer &&
    before.pki.rotation[root].phase === "drop" &&
    after.pki.rotation[root].generation === 1;

/** One line that is both TypeScript and YAML. */
export function flowText(value: unknown): string {
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    const entries = Object.entries(value).map(([key, inner]) => `${key}: ${flowText(inner)}`);
    return `{ ${entries.join(", ")} }`;
}

/** Also what the step shares with the goal, so that it can be pasted over an earlier step too. */
function completeArguments(step: Step, goal: Step): object {
    const rotated = roots.filter((root) => step.rotation[root] > 0 || goal.rotation[root] > 0);
    const rotation = Object.fromEntries(rotated.map((root) => [root, rotationAt(step.rotation[root])]));
    return {
        kubernetesVersion: step.kubernetes,
        ...(step.etcd && { etcd: { version: step.etcd } }),
        ...(rotated.length > 0 && { pki: { rotation } }),
    };
}

/** The sentences that follow the refusal of a leap. Empty if the planner makes it in one step. */
export function nextStepAdvice(before: ClusterRecord, after: ClusterRecord): string {
    const [last, goal] = [stepOf(before), stepOf(after)];
    const from = {
        ...last,
        // A migration has advice of its own.
        kms: goal.kms,
        etcd: before.imageReleases?.etcd ?? last.etcd,
        rotation: byRoot((root) => (beginsAnew(root, before, after) ? goal : last).rotation[root]),
    };
    const [next, ...rest] = stepsBetween(from, goal);
    if (!next || rest.length === 0) return "";
    return (
        `. The next of ${rest.length + 1} steps is below: merge it into the arguments, update, and run every node's ` +
        "script. Then ask for the goal again. `cluster-bootstrap apply`, or `applyCluster` in a program, makes the " +
        `whole journey.\n    ${flowText(completeArguments(next, goal))}`
    );
}
