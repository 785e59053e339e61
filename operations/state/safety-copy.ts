import fs from "node:fs";
import path from "node:path";
import { filesIn, parse, parseCheckpoint, readIfPresent } from "./checkpoint";

/**
 * When a write fails for want of room, Pulumi's local backend still renames the cut-off file into place. This keeps a
 * second link to the last sound checkpoint, which takes no room, and so can put it back on a full disk. An
 * import cannot: it needs room, and a checkpoint that Pulumi can read.
 */
export class SafetyCopy {
    private readonly copy: string;
    private readonly since = Date.now();

    constructor(
        private readonly file: string,
        scratch: string,
    ) {
        this.copy = path.join(scratch, "sound.json");
        this.refresh();
    }

    refresh(): void {
        const next = `${this.copy}.next`;
        try {
            fs.linkSync(this.file, next);
            if (parseCheckpoint(readIfPresent(next))) fs.renameSync(next, this.copy);
        } catch {
            // The earlier copy stays. On a file system without hard links, Pulumi's own copies remain.
        }
        fs.rmSync(next, { force: true });
    }

    /** Undoes the damage of a failed run. `others` are the folders of Pulumi's own copies. */
    mend(others: string[]): void {
        const backup = `${this.file}.bak`;
        if (!parseCheckpoint(readIfPresent(this.file))) {
            const sound = [backup, this.copy]
                .filter((file) => parseCheckpoint(readIfPresent(file)))
                .sort((a, b) => fs.statSync(b).mtimeMs - fs.statSync(a).mtimeMs)[0];
            if (sound) fs.renameSync(sound, this.file);
        }
        for (const file of [backup, ...others.flatMap(filesIn)]) {
            const written = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
            if (written >= this.since && parse(readIfPresent(file)) === undefined) fs.rmSync(file);
        }
    }
}
