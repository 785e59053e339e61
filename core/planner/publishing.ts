import type { Problem } from "../problems";
import type { Settings } from "../settings/types";
import type { Stage } from "./types";

/** Nobody can copy the new key to a bucket between two stages of one run. */
export function publishingWarnings({ apiServer }: Settings, stages: Stage[]): Problem[] {
    const phases = new Set(stages.map(({ step }) => step.rotation.serviceAccountKey));
    if (!apiServer.publicDiscovery || phases.size < 2) return [];
    const message =
        "passes through several phases, and whoever holds a copy of the discovery documents would refuse the new tokens. If you publish them elsewhere, pass --step, and publish discovery/ after each run.";
    return [{ path: "pki.rotation.serviceAccountKey", message }];
}
