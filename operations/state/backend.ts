import { randomBytes } from "node:crypto";
import type { StateFolder } from ".";
import type { ClusterRecord } from "../../core/validate/transitions";
import { exportStack } from "../engine/export";
import { WrongPassphrase } from "../engine/failure";
import type { Reporter } from "../reporter";
import { shellWord } from "../words";
import { type BackendNote, readBackendNote } from "./backend-note";
import { type BackendUrl, parseBackendUrl } from "./backend-url";
import { type Deployment, type Exported, keysIn, outputIn, recordIn, sameKeys } from "./checkpoint";
import { readIfPresent, type StoredResource } from "./checkpoint";
import { refuseLostKeys } from "./losses";
import type { StackNotes } from "./notes";
import { idOfSalt, type Owner, ownerIn } from "./owner";
import { sharedPassphrase, storedPassphraseHint } from "./passphrase";

/**
 * One stack in a Pulumi backend that several computers share. All that they have to agree on is in the stack.
 * The state folder has only this computer's notes, and after a move its old copy of the state.
 */
export class BackendState {
    readonly kind = "backend";
    readonly url: BackendUrl;
    readonly reporter: Reporter;
    readonly #passphrase: string;
    // Both have their secrets in the clear. No `inspect` or `stringify` shows such a field.
    #stored?: Exported;
    #toMove?: Exported;
    private hasAnswered = false;

    constructor(
        url: string,
        readonly folder: StateFolder,
    ) {
        this.url = parseBackendUrl(url, folder.dir);
        this.reporter = folder.reporter;
        this.#passphrase = sharedPassphrase(folder);
    }

    get passphrase(): string {
        return this.#passphrase;
    }

    get dir(): string {
        return this.folder.dir;
    }

    /** Where the keys are, for messages. */
    get place(): string {
        return this.url.shown;
    }

    /** The folder's state, while it has keys and the backend has none. The next update moves it. */
    get toMove(): Exported | undefined {
        return this.#toMove;
    }

    private get deployment(): Deployment | undefined {
        return (this.#toMove ?? this.#stored)?.deployment;
    }

    /** Whether the backend has the stack, even an empty one. */
    get hasCheckpoint(): boolean {
        return this.#stored !== undefined;
    }

    get savedAt(): number {
        return Date.parse(this.deployment?.manifest?.time ?? "") || 0;
    }

    get resources(): StoredResource[] {
        return this.deployment?.resources ?? [];
    }

    get hasKeys(): boolean {
        return keysIn(this.deployment).length > 0;
    }

    get salt(): string | undefined {
        return this.deployment?.secrets_providers?.state?.salt;
    }

    get record(): ClusterRecord | undefined {
        return recordIn(this.deployment);
    }

    get clusterName(): string | undefined {
        return ownerIn(this.deployment).clusterName;
    }

    output(name: "caCert" | "server"): string | undefined {
        return outputIn(this.deployment, name);
    }

    notes(): StackNotes | undefined {
        return this.folder.notes();
    }

    /** Who the stack's owner is once `clusterName` has updated it. */
    ownerFor(clusterName: string): Owner {
        return { clusterName, stateId: ownerIn(this.deployment).stateId ?? randomBytes(8).toString("hex") };
    }

    saveBackendNote({ clusterName, stateId }: Owner): void {
        const { folder, hasKeys } = this;
        const note: BackendNote = { formatVersion: 1, backend: this.place, clusterName, stateId, hasKeys };
        const text = `${JSON.stringify(note, null, 2)}\n`;
        if (text !== readIfPresent(folder.backendNoteFile)) folder.write(folder.backendNoteFile, text);
    }

    /** Reads the stack, and refuses one that is not the folder's. With `mayBeGone`, it may have been destroyed. */
    async read({ mayBeGone = false } = {}): Promise<this> {
        const note = readBackendNote(this.folder.read());
        if (!note) refuseLostKeys(this.folder);
        this.#toMove = undefined;
        this.#stored = await this.fetch();
        if (note) this.compareWithNote(note, mayBeGone);
        else if (this.folder.hasKeys) await this.compareWithFolder();
        return this;
    }

    /** The stack as it is now. A wrong address is told soon, but an update under way gets more patience. */
    async fetch(): Promise<Exported | undefined> {
        const exported = await exportStack(this, this.passphrase, this.hasAnswered ? 120 : 20);
        this.hasAnswered = true;
        return exported;
    }

    /** Whether the backend still has the keys that were last read. */
    async isUnchanged(): Promise<boolean> {
        return sameKeys(this.#stored?.deployment, (await this.fetch())?.deployment);
    }

    private compareWithNote(note: BackendNote, mayBeGone: boolean): void {
        const { folder, place } = this;
        if (folder.hasKeys && idOfSalt(folder.salt) !== note.stateId) throw this.differentKeys();
        if (this.hasKeys && ownerIn(this.deployment).stateId === note.stateId) return;
        const isNoted = place === note.backend;
        if (isNoted && (!note.hasKeys || (mayBeGone && !this.hasKeys))) return;

        const found = `${place} holds ${this.hasKeys ? "other" : "no"} keys`;
        const anew = `For another cluster, choose another --state and --asset-dir.`;
        if (!isNoted) {
            throw new Error(
                `${found}, and ${folder.backendNoteFile} says that those of "${note.clusterName}" are elsewhere. ` +
                    `Nothing was changed. Use --backend ${shellWord(note.backend)}. ${anew}`,
            );
        }
        const remedy = this.hasKeys
            ? `If the cluster was made anew, move ${folder.dir} and the asset folder away.`
            : 'If the cluster is gone for good, "destroy" with the same --backend clears this computer.';
        throw new Error(
            `${found}, though ${folder.backendNoteFile} says that it held those of "${note.clusterName}". Nothing was ` +
                `changed. Check which account the credentials are for, or restore the backend from your backup. ${remedy}`,
        );
    }

    /** The same keys in both are a move that was interrupted, or one that a colleague made from a copy. */
    private async compareWithFolder(): Promise<void> {
        const local = await exportStack(this.folder, this.passphrase).catch((error: unknown) => {
            if (!(error instanceof WrongPassphrase)) throw error;
            throw new Error(
                `The passphrase does not open the state in ${this.dir}. Nothing was changed. A state keeps its ` +
                    `passphrase when it moves, so set that one.${storedPassphraseHint(this.folder)}`,
            );
        });
        if (!this.hasKeys) this.#toMove = local;
        else if (!sameKeys(local?.deployment, this.deployment)) throw this.differentKeys();
    }

    private differentKeys(): Error {
        return new Error(
            `${this.dir} and ${this.place} hold different keys. Nothing was changed. To use the backend's, choose ` +
                "another --state, or move that folder away. To move the folder's, give an empty backend.",
        );
    }
}
