import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { explainDiskError, replaceFile } from "../components/disk";
import { errorCode, isRunning, lockFolder, type FolderLock } from "../components/folder-lock";
import { types } from "../components/types";
import type { ClusterRecord } from "../core/settings/transitions";
import type { Lineage } from "../core/pki/lineage";
import {
    type Checkpoint,
    filesIn,
    holdsKeys,
    parse,
    parseCheckpoint,
    readIfPresent,
    SafetyCopy,
    type StoredResource,
} from "./checkpoint";
import { note, shellWord } from "./terminal";

// These two are part of every resource's URN.
export const projectName = "cluster-bootstrap";
export const stackName = "cluster";

const engineWaitMs = 60_000;
const usualCheckpointBytes = 200_000;

/** The engine found another one's lock, and did nothing. */
export class StackLocked extends Error {}

/** Our own file in the folder. It is written before the engine runs, so an interrupted first update has it too. */
export interface StackNotes {
    formatVersion: 1;
    clusterName: string;
    /** Where the assets were last written, relative to this folder. */
    assetDir: string;
    /** Whose keys those assets hold. Unset until an update has finished. */
    lineage?: Lineage;
}

/** A local Pulumi backend with one stack. It holds no path that matters, so it can be moved. */
export class StateFolder {
    readonly dir: string;
    readonly checkpointFile: string;
    readonly passphraseFile: string;
    readonly notesFile: string;
    private checkpoint?: Checkpoint;
    private lock?: FolderLock;
    private safetyCopy?: SafetyCopy;

    constructor(dir: string) {
        this.dir = path.resolve(dir);
        this.checkpointFile = `${this.backendPath("stacks")}.json`;
        this.passphraseFile = path.join(this.dir, "passphrase");
        this.notesFile = path.join(this.dir, "stack.json");
    }

    private backendPath(...kind: string[]): string {
        return path.join(this.dir, ".pulumi", ...kind, projectName, stackName);
    }

    private besideCheckpoint(): string[] {
        return filesIn(path.dirname(this.checkpointFile)).filter((file) => file.startsWith(`${this.checkpointFile}.`));
    }

    get resources(): StoredResource[] {
        return this.checkpoint?.checkpoint.latest?.resources ?? [];
    }

    /** Whether any key is stored. Providers and components alone are nothing to lose. */
    get hasKeys(): boolean {
        return holdsKeys(this.checkpoint);
    }

    get salt(): string | undefined {
        return this.checkpoint?.checkpoint.latest?.secrets_providers?.state?.salt;
    }

    /** What the keys were last updated for. The builtin issuer stores it with them; otherwise the stack's output has it. */
    get record(): ClusterRecord | undefined {
        const find = (wanted: string) => this.resources.find(({ type }) => type === wanted);
        const stored = find(types.keys)?.inputs?.record ?? find("pulumi:pulumi:Stack")?.outputs?.record;
        return this.hasKeys ? (stored as ClusterRecord | undefined) : undefined;
    }

    /** Reads the checkpoint, and refuses one that is damaged, or has gone while copies of it remain. */
    read(): this {
        const text = readIfPresent(this.checkpointFile);
        this.checkpoint = parseCheckpoint(text);
        if (this.checkpoint?.checkpoint.latest) return this;
        if ((text === undefined || this.checkpoint) && !this.newestCopy()) return this;
        throw new Error(`${this.checkpointFile} is ${text === undefined ? "missing" : "damaged"}. ${this.recovery()}`);
    }

    /** How to get a lost checkpoint back. */
    recovery(): string {
        const copy = this.newestCopy();
        if (copy === undefined)
            return "It holds the cluster's keys, so nothing was changed. Restore it from your backup.";
        const command = `cp ${shellWord(copy)} ${shellWord(this.checkpointFile)}`;
        return `Nothing was changed. Put back Pulumi's newest sound copy, then try again:\n  ${command}`;
    }

    private newestCopy(): string | undefined {
        return [`${this.checkpointFile}.bak`, ...filesIn(this.backendPath("backups"))]
            .filter((file) => /\.json(\.bak)?$/.test(file) && fs.existsSync(file))
            .map((file) => ({ file, time: fs.statSync(file).mtimeMs }))
            .sort((a, b) => b.time - a.time)
            .find(({ file }) => holdsKeys(parseCheckpoint(readIfPresent(file))))?.file;
    }

    notes(): StackNotes | undefined {
        const text = readIfPresent(this.notesFile);
        if (text === undefined) return undefined;
        const notes = parse<StackNotes>(text);
        if ((notes?.formatVersion ?? 0) > 1) {
            throw new Error(
                `${this.notesFile} was written by a newer release of cluster-bootstrap. Upgrade to use it.`,
            );
        }
        if (typeof notes?.clusterName === "string" && typeof notes.assetDir === "string") return notes as StackNotes;
        throw new Error(`${this.notesFile} is damaged, or is not ours. Move it away and try again: it holds no key.`);
    }

    saveNotes(notes: StackNotes): void {
        const text = `${JSON.stringify(notes, null, 2)}\n`;
        if (text !== readIfPresent(this.notesFile)) this.write(this.notesFile, text);
    }

    private write(file: string, text: string): void {
        if (!this.lock) throw new Error("The state folder is written only under its lock.");
        try {
            fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
            replaceFile(file, text, this.lock.scratch);
        } catch (error) {
            throw this.diskError(error);
        }
    }

    /** Runs `work` as the folder's only user, after clearing up what a killed update left. */
    async whileLocked<T>(work: () => Promise<T>): Promise<T> {
        try {
            fs.mkdirSync(this.dir, { recursive: true, mode: 0o700 });
            this.lock = lockFolder(this.dir, ".in-use", 500);
        } catch (error) {
            throw this.diskError(error);
        }
        try {
            const attempt = async () => {
                await this.clearEngineLocks();
                this.read();
                return work();
            };
            // The engine of a killed command may take its lock only after we have looked.
            return await attempt().catch((error) => (error instanceof StackLocked ? attempt() : Promise.reject(error)));
        } catch (error) {
            this.safetyCopy?.mend([this.backendPath("backups"), this.backendPath("history")]);
            throw error;
        } finally {
            this.lock.release();
            this.lock = this.safetyCopy = undefined;
        }
    }

    /** An engine outlives a killed command for a moment, and a killed engine leaves its lock behind. */
    private async clearEngineLocks(): Promise<void> {
        const deadline = Date.now() + engineWaitMs;
        for (const file of filesIn(this.backendPath("locks", "organization"))) {
            const owner = parse<{ pid: number; hostname: string }>(readIfPresent(file));
            if (owner?.pid !== undefined) {
                const refuse = (who: string) =>
                    new Error(
                        `${this.dir} is locked by Pulumi ${who}. If that has ended, remove ${file} and try again.`,
                    );
                if (owner.hostname !== os.hostname()) throw refuse(`on ${owner.hostname}`);
                while (isRunning(owner.pid) && fs.existsSync(file)) {
                    if (Date.now() > deadline) throw refuse(`as process ${owner.pid}`);
                    await sleep(100);
                }
                if (fs.existsSync(file)) note("Removed the lock of an interrupted update.");
            }
            fs.rmSync(file, { force: true });
        }
    }

    /** Makes the stack ready for the engine. */
    prepare(): void {
        // The engine writes the checkpoint, the one before it, and two copies.
        if (!this.hasRoomFor(5)) throw this.diskError({ code: "ENOSPC" });
        this.tidyCheckpoint();
        for (const file of this.besideCheckpoint()) if (file.endsWith(".tmp")) fs.rmSync(file);
        if (this.lock) this.safetyCopy = new SafetyCopy(this.checkpointFile, this.lock.scratch);
    }

    hasRoomFor(checkpoints: number): boolean {
        const { bavail, bsize, blocks } = fs.statfsSync(this.dir);
        const size = fs.statSync(this.checkpointFile, { throwIfNoEntry: false })?.size ?? 0;
        // Some file systems report no size at all.
        return blocks === 0 || bavail * bsize >= checkpoints * Math.max(size, usualCheckpointBytes);
    }

    /** Call it when the engine has stored keys, so that a later failure cannot take the state back before them. */
    keysStored(): void {
        this.safetyCopy?.refresh();
    }

    diskError(error: unknown): unknown {
        return explainDiskError(error, `the state folder ${this.dir}`);
    }

    private tidyCheckpoint(): void {
        const latest = this.checkpoint?.checkpoint.latest;
        if (!this.checkpoint) {
            // What `pulumi stack init` writes. Running that would add a third to the time of a first update.
            const meta = path.join(this.dir, ".pulumi", "meta.yaml");
            if (!fs.existsSync(meta)) this.write(meta, "version: 1\n");
            this.checkpoint = { version: 3, checkpoint: { stack: `organization/${projectName}/${stackName}` } };
        } else if (latest?.pending_operations?.length) {
            // Our resources exist in the state and nowhere else, so an unfinished operation left nothing behind.
            delete latest.pending_operations;
            note("Dropped the unfinished operations of an interrupted update.");
        } else {
            return;
        }
        this.write(this.checkpointFile, JSON.stringify(this.checkpoint, null, 4));
    }

    /** The environment's passphrase, else the stored one, else a new one if nothing is encrypted yet. */
    passphrase(): string {
        const { PULUMI_CONFIG_PASSPHRASE: given, PULUMI_CONFIG_PASSPHRASE_FILE: file } = process.env;
        if (given !== undefined) return given;
        const stored = readIfPresent(file || this.passphraseFile);
        if (stored !== undefined) return stored.trim();
        if (file) throw new Error(`PULUMI_CONFIG_PASSPHRASE_FILE names ${file}, which does not exist.`);
        if (this.salt !== undefined) {
            throw new Error(
                `The state in ${this.dir} is encrypted, and there is no passphrase. Nothing was changed. ` +
                    `Set PULUMI_CONFIG_PASSPHRASE, or put ${this.passphraseFile} back.`,
            );
        }
        const made = randomBytes(32).toString("base64url");
        this.write(this.passphraseFile, `${made}\n`);
        note(`Made a passphrase for the state and stored it in ${this.passphraseFile} (mode 0600). Keep it safe.`);
        return made;
    }

    /** Removes the stack and its copies. The checkpoint goes last, so that an interrupted removal can be repeated. */
    erase(): void {
        const folders = [["backups"], ["history"], ["locks", "organization"]].map((kind) => this.backendPath(...kind));
        for (const entry of [...folders, ...this.besideCheckpoint(), this.checkpointFile])
            fs.rmSync(entry, { recursive: true, force: true });
        if (this.notes()) for (const file of [this.passphraseFile, this.notesFile]) fs.rmSync(file, { force: true });

        for (const entry of [...folders, this.checkpointFile]) removeEmptyParents(entry, this.dir);
        const rest = filesIn(path.join(this.dir, ".pulumi"));
        if (rest.every((file) => path.basename(file).startsWith("meta.yaml"))) {
            fs.rmSync(path.join(this.dir, ".pulumi"), { recursive: true, force: true });
        }
    }
}

/** Removes the folders above `entry` that are empty, short of `top`. */
export function removeEmptyParents(entry: string, top: string): void {
    for (let folder = path.dirname(entry); folder.length > top.length; folder = path.dirname(folder)) {
        try {
            fs.rmdirSync(folder);
        } catch (error) {
            if (errorCode(error) !== "ENOENT") return;
        }
    }
}
