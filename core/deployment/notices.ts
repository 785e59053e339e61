// What a run tells its user of the changes that it brings.
import { type ClusterMarks, clusterMarks } from "../changes/marks";
import { summarizeChanges } from "../changes/summary";
import { someNames } from "../pki/report";
import { machinesOf } from "../settings/machine";
import { unknownToAll } from "./arguments";
import type { Available } from "./available";

/** A first update issues them all, which is no news. */
export function leavesNotice({ pendingLeaves, keys }: Available): string | undefined {
    if (pendingLeaves.length === 0 || keys.tokenSeed === undefined) return undefined;
    return `Certificates to be issued: ${someNames(pendingLeaves)}`;
}

/** `recorded` is what the asset folder says of its last update, if it had one. */
export function machinesNotice(available: Available, recorded?: { machines?: ClusterMarks }): string | undefined {
    const { settings, marker } = available;
    const before = recorded ? recorded.machines : {};
    if (machinesOf(settings).length === 0) return before && summarizeChanges(before, {});
    if (!before)
        return "Every machine's files change. An earlier release wrote the last ones, so what restarts is not known.";
    if (!marker) return `Which machines change is not known before these are: ${someNames(unknownToAll(available))}`;
    return summarizeChanges(before, clusterMarks(settings, marker));
}
