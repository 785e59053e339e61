// The note by which a state folder knows that its cluster's keys are in a backend.
import { shellWord } from "../words";
import { parse, readIfPresent } from "./checkpoint";
import type { StateLayout } from "./layout";

/** It holds no secret and no local path, so a team can commit it. */
export interface BackendNote {
    formatVersion: 1;
    /** Without its password. */
    backend: string;
    clusterName: string;
    /** As in the stack's `Owner`. */
    stateId: string;
    /** False until an update has finished. */
    hasKeys: boolean;
}

export function readBackendNote({ backendNoteFile: file }: StateLayout): BackendNote | undefined {
    const text = readIfPresent(file);
    if (text === undefined) return undefined;
    const note = parse<BackendNote>(text);
    if ((note?.formatVersion ?? 0) > 1) {
        throw new Error(`${file} was written by a newer release of cluster-bootstrap. Upgrade to use it.`);
    }
    if ([note?.backend, note?.clusterName, note?.stateId].every((field) => typeof field === "string")) {
        return note as BackendNote;
    }
    throw new Error(`${file} is damaged, or is not ours. It names a backend, and holds no key: copy a colleague's.`);
}

/** Without the backend, an update would issue new keys, or go on from the old copy that a move has left. */
export function refuseForgottenBackend(folder: StateLayout): void {
    const note = readBackendNote(folder);
    if (!note) return;
    throw new Error(
        `The state of "${note.clusterName}" is in a backend, as ${folder.backendNoteFile} says. Nothing was changed. ` +
            `Add --backend ${shellWord(note.backend)}. For another cluster, choose another --state and --asset-dir.`,
    );
}
