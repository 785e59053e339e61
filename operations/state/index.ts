import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { explainDiskError, replaceFile } from "../../storage/disk";
import { lockFolder, type FolderLock } from "../../storage/folder-lock";
import type { ClusterRecord } from "../../core/validate/transitions";
import { type Reporter, silent } from "../reporter";
import { type Checkpoint, holdsKeys, parseCheckpoint, readIfPresent, type StoredResource, timeOf } from "./checkpoint";
import { outputIn, recordIn } from "./checkpoint";
import { StackLocked, waitForEngines } from "./engine-locks";
import { StateLayout } from "./layout";
import { newestCopy, recovery } from "./losses";
import { readNotes, type StackNotes } from "./notes";
import { SafetyCopy } from "./safety-copy";

const usualCheckpointBytes = 200_000;

/** A local Pulumi backend with one stack. It depends on no path, so it can be moved. */
export class StateFolder extends StateLayout {
    readonly kind = "folder";
    private checkpoint?: Checkpoint;
    private lock?: FolderLock;
    private safetyCopy?: SafetyCopy;

    constructor(
        dir: string,
        readonly reporter: Reporter = silent,
    ) {
        super(dir);
    }

    /** Where the keys are, for messages. */
    get place(): string {
        return this.dir;
    }

    get hasCheckpoint(): boolean {
        return this.checkpoint !== undefined;
    }

    get savedAt(): number {
        return timeOf(this.checkpoint);
    }

    get resources(): StoredResource[] {
        return this.checkpoint?.checkpoint.latest?.resources ?? [];
    }

    /** Whether any key is stored. */
    get hasKeys(): boolean {
        return holdsKeys(this.checkpoint);
    }

    get hasPendingOperations(): boolean {
        return Boolean(this.checkpoint?.checkpoint.latest?.pending_operations?.length);
    }

    get salt(): string | undefined {
        return this.checkpoint?.checkpoint.latest?.secrets_providers?.state?.salt;
    }

    /** What the keys were last updated for. */
    get record(): ClusterRecord | undefined {
        return recordIn(this.checkpoint?.checkpoint.latest);
    }

    output(name: "caCert" | "server"): string | undefined {
        return outputIn(this.checkpoint?.checkpoint.latest, name);
    }

    /** Reads the checkpoint, and refuses one that is damaged, or has gone while copies of it remain. */
    read(): this {
        const text = readIfPresent(this.checkpointFile);
        this.checkpoint = parseCheckpoint(text);
        if (this.checkpoint?.checkpoint.latest) return this;
        if ((text === undefined || this.checkpoint) && !newestCopy(this)) return this;
        throw new Error(`${this.checkpointFile} is ${text === undefined ? "missing" : "damaged"}. ${recovery(this)}`);
    }

    notes(): StackNotes | undefined {
        const notes = readNotes(this.notesFile);
        const salt = notes?.checkpoint?.salt;
        if (!this.hasKeys || salt === undefined || salt === this.salt) return notes;
        throw new Error(
            `${this.notesFile} describes another state than the one in ${this.backend}. If you copied a state here, ` +
                "copy its hidden .pulumi too. Otherwise move that file away and try again: it holds no key.",
        );
    }

    saveNotes(notes: StackNotes): void {
        const text = `${JSON.stringify(notes, null, 2)}\n`;
        if (text !== readIfPresent(this.notesFile)) this.write(this.notesFile, text);
    }

    /** What the notes are to say of the checkpoint, so that they can tell an older or foreign one from it. */
    checkpointNote(): StackNotes["checkpoint"] {
        const noted = this.notes()?.checkpoint;
        const rotation = this.record?.pki.rotation;
        if (!this.hasKeys || (noted && isDeepStrictEqual(noted.rotation, rotation))) return noted;
        return { salt: this.salt, time: new Date(this.savedAt).toISOString(), rotation };
    }

    write(file: string, text: string): void {
        if (!this.lock) throw new Error("The state folder is written only under its lock.");
        try {
            fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
            replaceFile(file, text, this.lock.scratch);
        } catch (error) {
            throw this.diskError(error);
        }
    }

    /** Runs `work` as the folder's only user, once the engine of a killed update has ended. */
    async whileLocked<T>(work: () => Promise<T>): Promise<T> {
        try {
            fs.mkdirSync(this.dir, { recursive: true, mode: 0o700 });
            this.lock = lockFolder(this.dir, ".in-use", 500);
        } catch (error) {
            throw this.diskError(error);
        }
        try {
            const attempt = async () => {
                await waitForEngines(this);
                this.read();
                return work();
            };
            // The engine of a killed command may take its lock only after we have looked.
            return await attempt().catch((error) => (error instanceof StackLocked ? attempt() : Promise.reject(error)));
        } catch (error) {
            this.safetyCopy?.mend(this.copyFolders);
            throw error;
        } finally {
            this.lock.release();
            this.lock = this.safetyCopy = undefined;
        }
    }

    /** Makes the folder ready for the engine. */
    prepare(): void {
        // The engine writes the checkpoint, the one before it, and two copies.
        if (!this.hasRoomFor(5)) throw this.diskError({ code: "ENOSPC" });
        for (const file of this.engineFiles()) if (file.endsWith(".tmp")) fs.rmSync(file);
    }

    /** Call it once the stack exists, and before the engine changes it. */
    keepSoundCopy(): void {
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
}
