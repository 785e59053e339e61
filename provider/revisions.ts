import type { NodeRole } from "../core/arguments";
import { nextRevision, nodeRoles } from "../core/changes/revisions";
import type { Change } from "./keys";
import { isUnknown, type Maybe, unknownMark } from "./values";

/** The inputs of the resource that counts revisions: each role's mark. With its outputs, they are a stored format. */
export type RevisionsInputs = Record<`${NodeRole}Files`, Maybe<string>>;

export type RevisionsOutputs = RevisionsInputs & Record<NodeRole, Maybe<number>>;

const changedRoles = (inputs: RevisionsInputs, state?: RevisionsOutputs) =>
    nodeRoles.filter((role) => inputs[`${role}Files`] !== state?.[`${role}Files`]);

export function diffRevisions(inputs: RevisionsInputs, state: RevisionsOutputs): Change[] {
    return changedRoles(inputs, state).map((role) => ({ path: [`${role}Files`], kind: "UPDATE" }));
}

/** Creates or updates. A role whose mark is the same keeps its revision, in a preview too. */
export function applyRevisions(inputs: RevisionsInputs, preview: boolean, state?: RevisionsOutputs): RevisionsOutputs {
    function revision(role: NodeRole): Maybe<number> {
        const previous = state?.[role];
        if (previous !== undefined && !changedRoles(inputs, state).includes(role)) return previous;
        return preview || isUnknown(previous) ? unknownMark : nextRevision(previous, new Date());
    }
    return { ...inputs, controller: revision("controller"), worker: revision("worker") };
}
