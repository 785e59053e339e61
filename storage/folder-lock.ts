import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** Sole use of a folder, among processes that ask for it. */
export interface FolderLock {
    /** An empty private folder on the same file system. It goes when the lock does, even after a crash. */
    scratch: string;
    release(): void;
}

export function errorCode(error: unknown): string | undefined {
    return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** The state and start time that Linux reports. Together with the id, the start time names one process for ever. */
function processStatus(pid: number): { state: string; started: string } | undefined {
    try {
        const text = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
        const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
        return { state: fields[0] ?? "", started: fields[19] ?? "0" };
    } catch {
        return undefined;
    }
}

/** Whether a process of this machine still runs. `started` tells it from a later one with the same id. */
export function isRunning(pid: number, started = "0"): boolean {
    const status = processStatus(pid);
    if (status) return status.state !== "Z" && (started === "0" || started === status.started);
    try {
        process.kill(pid, 0);
        return true;
    } catch (error) {
        return errorCode(error) === "EPERM";
    }
}

const thisHost = () => createHash("sha256").update(os.hostname()).digest("hex").slice(0, 8);

/** A new file name, from which `ownerOf` can tell whether this process still runs. */
export function nameForThisProcess(prefix: string): string {
    const started = processStatus(process.pid)?.started ?? "0";
    return `${prefix}-${thisHost()}-${process.pid}-${started}-${randomBytes(4).toString("hex")}`;
}

export function ownerOf(name: string, prefix: string) {
    const [, host, pid, started] = /^-(\w{8})-(\d+)-(\d+)-\w{8}$/.exec(name.slice(prefix.length)) ?? [];
    if (!name.startsWith(prefix) || pid === undefined) return undefined;
    if (host !== thisHost()) return { pid, state: "elsewhere" } as const;
    return { pid, state: isRunning(Number(pid), started) ? "running" : "ended" } as const;
}

const strayPrefix = "stray-";

/** Notes a temporary file in the locked folder, for the next holder to remove if this one dies. */
export function removeAfterCrash(scratch: string, file: string): void {
    fs.writeFileSync(path.join(scratch, strayPrefix + path.basename(file)), "");
}

function clearAfterCrash(scratch: string): void {
    let notes: string[] = [];
    try {
        notes = fs.readdirSync(scratch);
    } catch {
        // Another contender has cleared it.
    }
    for (const note of notes.filter((name) => name.startsWith(strayPrefix))) {
        fs.rmSync(path.join(path.dirname(scratch), note.slice(strayPrefix.length)), { force: true });
    }
    fs.rmSync(scratch, { recursive: true, force: true });
}

/**
 * Each contender makes an entry with a name of its own and then looks for others. Nobody ever removes a living
 * process's entry, so clearing up after a dead one cannot race, as it would with one shared lock file.
 */
export function lockFolder(dir: string, prefix: string, waitMs: number): FolderLock {
    const own = nameForThisProcess(prefix);
    const scratch = path.join(dir, own);
    const deadline = Date.now() + waitMs;

    const findRival = (): string | undefined => {
        for (const entry of fs.readdirSync(dir)) {
            const owner = entry === own ? undefined : ownerOf(entry, prefix);
            if (!owner) continue;
            const where = path.join(dir, entry);
            if (owner.state === "elsewhere") return `a process on another machine. If that has ended, remove ${where}`;
            if (owner.state === "running") return `process ${owner.pid}. Wait until it has ended`;
            clearAfterCrash(where);
        }
        return undefined;
    };

    for (;;) {
        fs.mkdirSync(scratch, { mode: 0o700 });
        const rival = findRival();
        if (rival === undefined)
            return { scratch, release: () => fs.rmSync(scratch, { recursive: true, force: true }) };
        fs.rmdirSync(scratch);
        if (Date.now() >= deadline) throw new Error(`${dir} is in use by ${rival}, then try again.`);
        // A random pause, so that two who arrived together do not keep meeting.
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10 + Math.random() * 60);
    }
}
