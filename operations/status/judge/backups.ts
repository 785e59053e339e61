// What controllers say of their backups: see agent/with-upkeep.sh.
import { count } from "../../words";
import type { Node } from "../types";
import { type Check, type Fault, verdictOn, warning } from "./levels";

/** A backup and its hook may take this long. */
const graceSeconds = 3600;
const journal = "See journalctl -u cluster-bootstrap-backup there";

function span(seconds: number): string {
    if (seconds < 2 * 3600) return count(Math.max(0, Math.floor(seconds / 60)), "minute");
    return seconds < 2 * 86400 ? count(Math.floor(seconds / 3600), "hour") : count(Math.floor(seconds / 86400), "day");
}

/** Nothing where no controller takes backups. A worker can annotate its Node too, and is not heard. */
export function judgeBackups(controllers: string[], nodes: Node[], now: Date): Check[] {
    const present = now.getTime() / 1000;
    const reports = nodes.flatMap(({ name, backup }) =>
        backup && controllers.includes(name)
            ? [{ name, taken: Number(backup.taken), due: Number(backup.due), outcome: backup.outcome }]
            : [],
    );
    if (reports.length === 0) return [];
    const faults = reports.flatMap(({ name, taken, due, outcome }): Fault[] => {
        const last = taken > 0 ? `its last good one is ${span(present - taken)} old` : "it has no good one";
        if (due > 0 && present > due + graceSeconds) {
            return [warning(`${name}: has not reported the backup that was due ${span(present - due)} ago; ${last}`)];
        }
        if (outcome === "failed") return [warning(`${name}: its last backup failed; ${last}. ${journal}`)];
        if (outcome !== "hook") return [];
        return [warning(`${name}: etcd.backup.hook failed, so its last backup may be only on its disk. ${journal}`)];
    });
    const [newest] = reports.filter(({ taken }) => taken > 0).sort((a, b) => b.taken - a.taken);
    const message = newest
        ? `the last one is ${span(present - newest.taken)} old, on ${newest.name}`
        : "none is known yet";
    return [verdictOn("backups", message, faults)];
}
