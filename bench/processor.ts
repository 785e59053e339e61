// Processor time, as Linux counts it.
import fs from "node:fs";

const ticksPerSecond = 100;

/** The seconds that a process group has used so far, with those of its processes that have ended. */
export function secondsOfGroup(group: number): number {
    const ticks = fs.readdirSync("/proc").flatMap((pid) => {
        try {
            const fields = fs.readFileSync(`/proc/${pid}/stat`, "utf8").replace(/.*\) /, "").split(" ").map(Number);
            return fields[2] === group ? fields.slice(11, 15) : [];
        } catch {
            return [];
        }
    });
    return ticks.reduce((a, b) => a + b, 0) / ticksPerSecond;
}
