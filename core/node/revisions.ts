import type { NodeRole } from "../arguments";

/** The place of each role's files in time. A node refuses a lower number than the one that it runs. */
export type Revisions = Record<NodeRole, number>;

export const firstRevisions: Revisions = { controller: 1, worker: 1 };
