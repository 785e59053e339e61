import fs from "node:fs";
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { isRunning } from "../../storage/folder-lock";
import type { Reporter } from "../reporter";
import { filesIn, parse, readIfPresent } from "./checkpoint";
import type { StateLayout } from "./layout";

const engineWaitMs = 60_000;

/** The engine found another one's lock, and did nothing. */
export class StackLocked extends Error {}

/** An engine outlives a killed command for a moment, and a killed engine leaves its lock behind. */
export async function clearEngineLocks({ dir, lockFolder }: StateLayout, reporter: Reporter): Promise<void> {
    const deadline = Date.now() + engineWaitMs;
    for (const file of filesIn(lockFolder)) {
        const owner = parse<{ pid: number; hostname: string }>(readIfPresent(file));
        if (owner?.pid !== undefined) {
            const refuse = (who: string) =>
                new Error(`${dir} is locked by Pulumi ${who}. If that has ended, remove ${file} and try again.`);
            if (owner.hostname !== os.hostname()) throw refuse(`on ${owner.hostname}`);
            while (isRunning(owner.pid) && fs.existsSync(file)) {
                if (Date.now() > deadline) throw refuse(`as process ${owner.pid}`);
                await sleep(100);
            }
            if (fs.existsSync(file)) reporter.note("Removed the lock of an interrupted update.");
        }
        fs.rmSync(file, { force: true });
    }
}
