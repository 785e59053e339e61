import { someNames } from "../pki/report";
import { compareNames } from "../topology";
import type { ClusterMarks } from "./marks";

type Marks = ClusterMarks[string];

/** Unset where nothing changes. A mark that is not known yet comes from a new key, so it is a change. */
function changeOf(before: Marks | undefined, after: Marks | undefined): string | undefined {
    if (!before) return "new";
    if (!after) return "removed";
    if (before.files === after.files) return undefined;
    // A systemd unit is listed only while a host file names it, and restarts when that begins or ends.
    const units = Object.keys({ ...before.restarts, ...after.restarts }).filter((name) => name.includes("."));
    const programsOf = ({ restarts }: Marks) => [...new Set([...Object.keys(restarts), ...units])].sort();
    const [old, now] = [programsOf(before), programsOf(after)];
    const programs = {
        restarts: now.filter((name) => old.includes(name) && before.restarts[name] !== after.restarts[name]),
        starts: now.filter((name) => !old.includes(name)),
        stops: old.filter((name) => !now.includes(name)),
    };
    const actions = Object.entries(programs).filter(([, names]) => names.length > 0);
    return actions.map(([verb, names]) => `${verb} ${names.join(", ")}`).join("; ") || "restarts nothing";
}

/** Names the machines whose files differ, on one line for all that change alike. Unset if none does. */
export function summarizeChanges(before: ClusterMarks, after: ClusterMarks): string | undefined {
    const groups = new Map<string, string[]>();
    for (const folder of Object.keys({ ...before, ...after }).sort(compareNames)) {
        const change = changeOf(before[folder], after[folder]);
        if (change === undefined) continue;
        const names = groups.get(change) ?? [];
        names.push(folder.replace(/^nodes\//, "").replace(/^pools\//, "pool "));
        groups.set(change, names);
    }
    const lines = [...groups].map(([change, names]) => `  ${someNames(names)}: ${change}`);
    return lines.length > 0 ? ["Machines whose files change:", ...lines].join("\n") : undefined;
}
