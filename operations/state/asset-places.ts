// Every folder to which a state's keys were written in the clear.
import fs from "node:fs";
import path from "node:path";
import { ownsAssets, writerOf } from "./identity";
import type { StackNotes } from "./notes";
import type { State } from "./open";
import { messageOf } from "../words";

const realPath = (dir: string) => (fs.existsSync(dir) ? fs.realpathSync(dir) : path.resolve(dir));
const distinct = (dirs: string[]) => [...new Set(dirs.map(realPath))];

/** Whether a folder holds any of the assets that have a key in them. */
const holdsKeyFiles = (dir: string) => ["tls", "auth", "nodes"].some((name) => fs.existsSync(path.join(dir, name)));

function notedFolders(state: State) {
    const notes = state.notes();
    if (!notes) return [];
    return notes.assetFolders ?? [{ relative: notes.assetDir, absolute: path.resolve(state.dir, notes.assetDir) }];
}

/** The notes with which an update begins. A folder is listed before any key can reach it, and is never dropped. */
export function notesBeforeUpdate(state: State, clusterName: string, assetDir: string): StackNotes {
    const [notes, folders] = [state.notes(), notedFolders(state)];
    const relative = path.relative(state.dir, assetDir);
    const listed = folders.some((folder) => folder.relative === relative && folder.absolute === assetDir);
    return {
        ...notes,
        formatVersion: 1,
        clusterName,
        assetDir: relative,
        assetFolders: listed ? folders : [...folders, { relative, absolute: assetDir }],
        listsEveryFolder: notes?.listsEveryFolder ?? !state.hasKeys,
    };
}

/** A warning if an update leaves the folder of the one before it behind. */
export function leftBehind(state: State, assetDir: string): string[] {
    const last = state.notes()?.assetDir;
    const dir = last === undefined ? assetDir : path.resolve(state.dir, last);
    if (realPath(dir) === realPath(assetDir) || !holdsKeyFiles(dir)) return [];
    return [`The assets go to ${assetDir}. Those in ${dir} are not updated, and keep their keys in the clear.`];
}

export interface Cleaning {
    clean: string[];
    /** One for each other place that may hold the keys. */
    warnings: string[];
}

/**
 * Which folders `destroy` cleans: `only`, or else those that the notes or `guesses` lead to, if they are this state's.
 * A folder that only its absolute path leads to is named, since it may serve the original of a copied project.
 */
export function planCleaning(
    state: State,
    clusterName: string | undefined,
    { only, guesses }: { only?: string; guesses: string[] },
): Cleaning {
    const noted = notedFolders(state).map(({ relative, absolute }) => ({
        near: path.resolve(state.dir, relative),
        absolute,
    }));
    const chosen = distinct(only === undefined ? [...noted.map(({ near }) => near), ...guesses] : [only]);
    const written = distinct([
        ...noted.flatMap(({ near, absolute }) => (fs.existsSync(near) ? [near] : [absolute])),
        ...noted.map(({ absolute }) => absolute).filter(fs.existsSync),
        ...(only === undefined ? [] : [only]),
    ]);

    const plan: Cleaning = { clean: [], warnings: [] };
    for (const dir of distinct([...chosen, ...written])) {
        const leave = (why: string) => plan.warnings.push(`${dir} ${why}`);
        try {
            const writer = writerOf(state, dir);
            const isOurs = ownsAssets(state, clusterName, dir) || (writer === "the same CA" && only !== undefined);
            if (isOurs && chosen.includes(dir)) plan.clean.push(dir);
            else if (isOurs) leave("also holds this cluster's keys in the clear, and stays. Remove it yourself.");
            else if (writer === "the same CA") leave("holds the same CA, but another state wrote it, so it stays.");
            else if (writer === undefined && holdsKeyFiles(dir))
                leave("may hold this cluster's keys in the clear, but nothing proves it, so it stays. Look into it.");
            else if (written.includes(dir))
                leave("was an asset folder, and holds no assets of this state. If you moved them, remove them there.");
        } catch (error) {
            leave(
                `may hold this cluster's keys in the clear, but its record cannot be read, so it stays. (${messageOf(error)})`,
            );
        }
    }
    if (state.kind === "backend") {
        plan.warnings.push("Asset folders on other computers keep their keys in the clear. Run destroy there too.");
    } else if (!state.notes()?.listsEveryFolder) {
        plan.warnings.push("This state does not list all its earlier asset folders. Remove any others yourself.");
    }
    return plan;
}
