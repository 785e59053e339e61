// What is left of a state that was copied or restored in part, and how to make it whole.
import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { StateFolder } from ".";
import { shellWord } from "../words";
import { holdsKeys, parseCheckpoint, readIfPresent, timeOf } from "./checkpoint";
import type { StateLayout } from "./layout";
import { hasMadePassphrase } from "./passphrase";

/** By the time inside each file: copying a folder gives its files new times, in any order. */
export function newestCopy(state: StateLayout, notBefore = 0): string | undefined {
    return state
        .engineFiles()
        .filter((file) => /\.json(\.bak)?$/.test(file))
        .flatMap((file) => {
            const copy = parseCheckpoint(readIfPresent(file));
            return holdsKeys(copy) && timeOf(copy) >= notBefore ? [{ file, time: timeOf(copy) }] : [];
        })
        .sort((a, b) => b.time - a.time || Number(a.file.endsWith(".bak")) - Number(b.file.endsWith(".bak")))[0]?.file;
}

/** How to get a lost checkpoint back. */
export function recovery(state: StateLayout, notBefore = 0): string {
    const copy = newestCopy(state, notBefore);
    if (copy === undefined) {
        return "It holds the cluster's keys, so nothing was changed. Restore the whole folder from your backup, with its hidden .pulumi.";
    }
    const folder = path.dirname(state.checkpointFile);
    const commands = [
        ...(fs.existsSync(folder) ? [] : [`mkdir -p ${shellWord(folder)}`]),
        `cp ${shellWord(copy)} ${shellWord(state.checkpointFile)}`,
    ];
    return `Nothing was changed. Put back Pulumi's newest sound copy, then try again:\n  ${commands.join(" && ")}`;
}

/** A file of ours in the folder. Each is written after the checkpoint, so none is ever there without it. */
export function remnantOf(state: StateLayout): string | undefined {
    if (fs.existsSync(state.notesFile)) return state.notesFile;
    // An unfinished write may be that of the very first checkpoint.
    const finished = state.engineFiles().find((file) => !file.endsWith(".tmp"));
    return finished ?? (hasMadePassphrase(state) ? state.passphraseFile : undefined);
}

/** Refuses a state from which an update would make keys that were made before. */
export function refuseLostKeys(state: StateFolder): void {
    if (state.hasKeys) return refuseOlderCheckpoint(state);
    const giveUp = `If that cluster is gone for good, "destroy --state ${shellWord(state.dir)}" clears the folder.`;
    const remnant = remnantOf(state);
    if (!state.hasCheckpoint && remnant !== undefined) {
        throw new Error(
            `${state.checkpointFile} is missing, though ${remnant} shows that there was a state. ` +
                `${recovery(state)}\n${giveUp}`,
        );
    }
    const notes = state.notes();
    if (notes?.lineage || notes?.checkpoint || newestCopy(state)) {
        throw new Error(`${state.checkpointFile} has lost the keys that it held. ${recovery(state)}\n${giveUp}`);
    }
}

function refuseOlderCheckpoint(state: StateFolder): void {
    const noted = state.notes()?.checkpoint;
    const time = Date.parse(noted?.time ?? "");
    if (!(state.savedAt < time) || isDeepStrictEqual(noted?.rotation, state.record?.pki.rotation)) return;
    throw new Error(
        `${state.checkpointFile} is from before the rotation step of ${noted?.time}, and may lack its keys. ` +
            `${recovery(state, time)}\nIf no machine ever got that step, remove "checkpoint" from ${state.notesFile}.`,
    );
}
