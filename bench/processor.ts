// Where the machine's processor time goes, as Linux counts it.
import fs from "node:fs";

const ticksPerSecond = 100;

export interface ProcessorUse {
    busyPercent: number;
    /** Summed over the cores. */
    seconds: number;
    /** The share of the watched programs. */
    watchedSeconds: number;
}

const sum = (values: Iterable<number>) => [...values].reduce((a, b) => a + b, 0);

function machineTicks() {
    const [user = 0, nice = 0, system = 0, idle = 0, waiting = 0, ...interrupts] = fs
        .readFileSync("/proc/stat", "utf8")
        .split(/\s+/, 8)
        .slice(1)
        .map(Number);
    return { busy: sum([user, nice, system, ...interrupts]), idle: idle + waiting };
}

function noteTicks(names: RegExp, ticks: Map<string, number>): void {
    for (const pid of fs.readdirSync("/proc").filter((entry) => /^\d+$/.test(entry))) {
        try {
            const [, name = "", rest = ""] = /\((.*)\) (.*)/.exec(fs.readFileSync(`/proc/${pid}/stat`, "utf8")) ?? [];
            if (names.test(name)) ticks.set(pid, sum(rest.split(" ").slice(11, 13).map(Number)));
        } catch {
            // It ended while we looked.
        }
    }
}

/** Counts until the returned function is called. A watched program that ends loses at most its last two seconds. */
export function watchProcessors(names: RegExp): () => ProcessorUse {
    const ticks = new Map<string, number>();
    noteTicks(names, ticks);
    const [before, watchedBefore] = [machineTicks(), sum(ticks.values())];
    const timer = setInterval(() => noteTicks(names, ticks), 2000).unref();
    return () => {
        clearInterval(timer);
        noteTicks(names, ticks);
        const now = machineTicks();
        const [busy, idle] = [now.busy - before.busy, now.idle - before.idle];
        return {
            busyPercent: (100 * busy) / (busy + idle),
            seconds: busy / ticksPerSecond,
            watchedSeconds: (sum(ticks.values()) - watchedBefore) / ticksPerSecond,
        };
    };
}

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
    return sum(ticks) / ticksPerSecond;
}
