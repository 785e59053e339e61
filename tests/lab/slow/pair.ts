import type { ClusterDescription } from "../../../core/settings";
import { checkWorkload, type Lab } from "../harness";

export const pair = ["c1", "w1"];

export const describePair = (lab: Lab, changes?: Partial<ClusterDescription>) => lab.describe(["c1"], ["w1"], changes);

export async function checkPair(lab: Lab): Promise<void> {
    await lab.waitForNodes(pair);
    await checkWorkload(lab, "w1", "c1");
}

/** Turns the machines c1 and w1 into a cluster, and uses it. */
export async function bootPair(lab: Lab, changes: Partial<ClusterDescription>): Promise<void> {
    await lab.up(describePair(lab, changes));
    await lab.install(pair);
    await checkPair(lab);
}
