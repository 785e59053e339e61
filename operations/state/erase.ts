import fs from "node:fs";
import path from "node:path";
import { errorCode } from "../../storage/folder-lock";
import { filesIn } from "./checkpoint";
import type { StateLayout } from "./layout";
import { hasMadePassphrase } from "./passphrase";

/** Removes the files that we and the engine made, and gives a warning for each secret that stays. */
export function eraseState(state: StateLayout): string[] {
    const files = [
        ...state.engineFiles(),
        ...filesIn(state.lockFolder),
        state.checkpointFile,
        state.newPassphraseFile,
        ...(hasMadePassphrase(state) ? [state.passphraseFile] : []),
        state.runningFile,
        // The last to go, so that an interrupted removal can be repeated.
        state.notesFile,
        state.backendNoteFile,
    ];
    for (const file of files) fs.rmSync(file, { force: true });

    const folders = [...state.copyFolders, state.lockFolder, path.dirname(state.checkpointFile)];
    for (const folder of folders) removeEmptyFolders(folder, state.backend);
    const rest = filesIn(state.backend);
    if (rest.every((file) => /^meta\.yaml(\.attrs)?$/.test(path.basename(file)))) {
        for (const file of rest) fs.rmSync(file);
        removeEmptyFolders(state.backend, state.dir);
    }

    const warnings = state.filesAroundCheckpoint().map((file) => `${file} is yours, and stays. It may hold the keys.`);
    if (fs.existsSync(state.passphraseFile)) {
        warnings.push(`${state.passphraseFile} stays, since it may be your own. Remove it if nothing else needs it.`);
    }
    return warnings;
}

/** Removes `folder` and those above it while they are empty, short of `top`. */
export function removeEmptyFolders(folder: string, top: string): void {
    for (; folder.length > top.length; folder = path.dirname(folder)) {
        try {
            fs.rmdirSync(folder);
        } catch (error) {
            if (errorCode(error) !== "ENOENT") return;
        }
    }
}
