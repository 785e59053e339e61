import fs from "node:fs";
import path from "node:path";
import { errorCode } from "../../storage/folder-lock";

export interface StoredResource {
    urn: string;
    type: string;
    custom?: boolean;
    inputs?: Record<string, unknown>;
    outputs?: Record<string, unknown>;
}

/** What we read of Pulumi's checkpoint. Secrets in it are encrypted. */
export interface Checkpoint {
    version: number;
    checkpoint: {
        stack: string;
        latest?: {
            manifest?: { time?: string };
            secrets_providers?: { state?: { salt?: string } };
            resources?: StoredResource[];
            pending_operations?: unknown[];
        };
    };
}

export function readIfPresent(file: string): string | undefined {
    try {
        return fs.readFileSync(file, "utf8");
    } catch (error) {
        if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
        throw error;
    }
}

export function parse<T>(text: string | undefined): Partial<T> | undefined {
    try {
        return JSON.parse(text ?? "") ?? undefined;
    } catch {
        return undefined;
    }
}

export function parseCheckpoint(text: string | undefined): Checkpoint | undefined {
    const parsed = parse<Checkpoint>(text);
    const resources = parsed?.checkpoint?.latest?.resources ?? [];
    const sound =
        typeof parsed?.checkpoint?.stack === "string" &&
        Array.isArray(resources) &&
        resources.every((resource) => typeof resource?.urn === "string" && typeof resource.type === "string");
    return sound ? (parsed as Checkpoint) : undefined;
}

export const filesIn = (folder: string) =>
    (fs.existsSync(folder) ? fs.readdirSync(folder) : []).map((f) => path.join(folder, f));

/** When the engine wrote it, in milliseconds. */
export function timeOf(checkpoint: Checkpoint | undefined): number {
    return Date.parse(checkpoint?.checkpoint.latest?.manifest?.time ?? "") || 0;
}

export function holdsKeys(checkpoint: Checkpoint | undefined): boolean {
    return (checkpoint?.checkpoint.latest?.resources ?? []).some(
        ({ custom, type }) => custom && !type.startsWith("pulumi:"),
    );
}

/**
 * When a write fails for want of room, Pulumi's local backend still renames the cut-off file into place. This keeps a
 * second link to the last sound checkpoint, which takes no room, and so can put it back on a full disk.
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
