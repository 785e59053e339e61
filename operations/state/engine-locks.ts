// Pulumi lifts every lock when it is told to cancel, so we look first whether their owners still run.
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { isRunning } from "../../storage/folder-lock";
import { filesIn, parse, readIfPresent } from "./checkpoint";
import type { StateLayout } from "./layout";

export const engineWaitMs = 60_000;

/** Another engine got to the stack first, and ours did nothing. */
export class StackLocked extends Error {
    constructor({ dir }: StateLayout) {
        super(`Another Pulumi is using ${dir}. Wait until it has ended, then try again.`);
    }
}

function heldLock({ lockFolder }: StateLayout) {
    for (const file of filesIn(lockFolder)) {
        const { pid, hostname } = parse<{ pid: number; hostname: string }>(readIfPresent(file)) ?? {};
        if (pid === undefined) continue;
        if (hostname !== os.hostname()) return { file, owner: `on ${hostname}`, isLocal: false };
        if (isRunning(pid)) return { file, owner: `as process ${pid}`, isLocal: true };
    }
    return undefined;
}

/** An engine outlives a killed command for a moment. */
export async function waitForEngines(state: StateLayout): Promise<void> {
    const deadline = Date.now() + engineWaitMs;
    for (let lock; (lock = heldLock(state)); await sleep(100)) {
        if (lock.isLocal && Date.now() < deadline) continue;
        throw new Error(
            `${state.dir} is locked by Pulumi ${lock.owner}. If that has ended, remove ${lock.file} and try again.`,
        );
    }
}

/** The locks that killed engines left behind. It throws while any lock is held. */
export function abandonedLocks(state: StateLayout): string[] {
    const files = filesIn(state.lockFolder).filter((file) => !file.endsWith(".attrs"));
    if (heldLock(state)) throw new StackLocked(state);
    return files;
}
