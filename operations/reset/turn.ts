// The turn that controllers take to change one at a time. See agent/turn.sh.
import { insist } from "./nodes";
import type { Relay } from "./relay";

const resource = "/api/v1/namespaces/kube-system/configmaps/cluster-bootstrap-turn";

interface Turn {
    metadata: { uid: string };
    data?: { holder?: string };
}

/** A controller that lost its disk in a change cannot give its turn up, and the others would wait until it lapses. */
export async function freeTurnOf(relay: Relay, name: string): Promise<void> {
    const turn = await insist("see whose turn it is", () => relay.api<Turn>("GET", resource));
    if (turn?.data?.holder !== name) return;
    // If this fails, the turn has gone or will lapse.
    await relay.api("DELETE", resource, { preconditions: { uid: turn.metadata.uid } });
}
