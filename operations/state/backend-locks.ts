// A backend's locks may be any computer's, and Pulumi can only lift them all.
import fs from "node:fs";
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { isRunning } from "../../storage/folder-lock";
import { shellWord } from "../words";
import type { BackendState } from "./backend";
import { isService } from "./backend-url";
import { readIfPresent } from "./checkpoint";
import { engineWaitMs } from "./engine-locks";
import { projectName, stackName } from "./layout";

interface Holder {
    user: string;
    host: string;
    pid: number;
    since: string;
}

export class BackendLocked extends Error {
    readonly holders: Holder[];

    /** `text` is Pulumi's error, and `pulumi` the program's path. */
    constructor({ url }: BackendState, text: string, pulumi: string) {
        const lines = [...text.matchAll(/created by (.*)@(\S+) \(pid (\d+)\) at (\S+)/g)];
        const holders = lines.map(([, user = "", host = "", pid, since = ""]) => ({
            user,
            host,
            pid: Number(pid),
            since,
        }));
        const who = holders.map(({ user, host, pid, since }) => `${user} on ${host} (process ${pid}, since ${since})`);
        const stack = `${isService(url) ? "ORGANIZATION" : "organization"}/${projectName}/${stackName}`;
        super(
            [
                `${url.shown} is locked by ${[...new Set(who)].join(" and ") || "another update"}. Wait until that has ` +
                    "ended, then try again. If it was killed, its lock stays. Make sure of that, and lift it:",
                `  PULUMI_BACKEND_URL=${shellWord(url.shown)} ${shellWord(pulumi)} cancel --yes --stack ${stack}`,
                ...(isService(url) ? [] : [`If Pulumi finds no such stack, remove .pulumi/locks/${stack}/ there.`]),
            ].join("\n"),
        );
        this.holders = holders;
    }
}

/** Two computers may have one name, so a lock is ours only if it is also from a run that began here and never ended. */
async function areAbandoned(holders: Holder[], killedRun: number): Promise<boolean> {
    // Pulumi gives whole seconds.
    const isOurs = ({ host, since }: Holder) => host === os.hostname() && Date.parse(since) > killedRun - 1000;
    if (holders.length === 0 || !holders.every(isOurs)) return false;
    const deadline = Date.now() + engineWaitMs;
    for (; holders.some(({ pid }) => isRunning(pid)); await sleep(100)) if (Date.now() > deadline) return false;
    return true;
}

/**
 * Runs `write`, which Pulumi does under its lock. If a killed command from this state folder left one, `lift` removes
 * it. Call it under the folder's lock.
 */
export async function pastOwnLock<T>(state: BackendState, write: () => Promise<T>, lift: () => Promise<void>) {
    const { runningFile } = state.folder;
    const killedRun = Date.parse(readIfPresent(runningFile) ?? "");
    if (Number.isNaN(killedRun)) state.folder.write(runningFile, new Date().toISOString());
    const attempt = async (isLast: boolean): Promise<T> => {
        try {
            return await write();
        } catch (error) {
            const mayLift = !isLast && error instanceof BackendLocked;
            if (!mayLift) throw error;
            const outlived = error.holders.some(({ pid }) => isRunning(pid));
            if (!(await areAbandoned(error.holders, killedRun))) throw error;
            // An engine that has ended by itself has freed the lock, which another may hold by now.
            if (outlived) return attempt(false);
            await lift();
            state.reporter.note("Removed the lock of an interrupted update.");
            return attempt(true);
        }
    };
    try {
        const result = await attempt(false);
        fs.rmSync(runningFile, { force: true });
        return result;
    } catch (error) {
        // After any other failure, the engine may not have got to free its lock.
        if (error instanceof BackendLocked && Number.isNaN(killedRun)) fs.rmSync(runningFile, { force: true });
        throw error;
    }
}
