import type { Lineage } from "../../core/pki/lineage";
import { parse, readIfPresent } from "./checkpoint";

/** A folder that an update was told to write keys to. The first path holds when it is moved along with the state. */
export interface NotedFolder {
    relative: string;
    absolute: string;
}

/** Our own file in the folder. It is written before the engine runs, so an interrupted first update has it too. */
export interface StackNotes {
    formatVersion: 1;
    clusterName: string;
    /** The asset folder of the last update, relative to the state folder. */
    assetDir: string;
    /** Every asset folder since these notes began to list them. */
    assetFolders?: NotedFolder[];
    /** Whether that was with the first update. */
    listsEveryFolder?: boolean;
    /** Whose keys the assets hold. Unset until an update has finished. */
    lineage?: Lineage;
    /** The checkpoint that these notes belong to, as of the last step of a rotation. */
    checkpoint?: { salt?: string; time?: string; rotation?: unknown };
}

export function readNotes(file: string): StackNotes | undefined {
    const text = readIfPresent(file);
    if (text === undefined) return undefined;
    const notes = parse<StackNotes>(text);
    if ((notes?.formatVersion ?? 0) > 1) {
        throw new Error(`${file} was written by a newer release of cluster-bootstrap. Upgrade to use it.`);
    }
    const folders = notes?.assetFolders ?? [];
    const sound =
        typeof notes?.clusterName === "string" &&
        typeof notes.assetDir === "string" &&
        Array.isArray(folders) &&
        folders.every((folder) => typeof folder?.relative === "string" && typeof folder.absolute === "string");
    if (sound) return notes as StackNotes;
    throw new Error(`${file} is damaged, or is not ours. Move it away and try again: it holds no key.`);
}
