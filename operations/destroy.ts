// Deleting a cluster's keys, with the state and the assets that hold them.
import fs from "node:fs";
import path from "node:path";
import type { Settings } from "../core/settings/types";
import { serverUrl } from "../core/topology";
import { removeAssetFolder } from "../storage/asset-folder";
import { defaultAssetDir } from "./defaults";
import { Engine } from "./engine";
import { Progress } from "./engine/progress";
import { findPulumi } from "./engine/pulumi-program";
import type { StateFolder } from "./state";
import type { BackendState } from "./state/backend";
import { readBackendNote, refuseForgottenBackend } from "./state/backend-note";
import { isService } from "./state/backend-url";
import { type Cleaning, planCleaning } from "./state/asset-places";
import { eraseState, removeEmptyFolders } from "./state/erase";
import { clusterNameOf, flagOf, refuseOtherAssets, refuseOtherCluster } from "./state/identity";
import { projectName } from "./state/layout";
import { remnantOf } from "./state/losses";
import type { State } from "./state/open";
import { passphraseOf } from "./state/passphrase";
import { count } from "./words";

export interface Destruction extends Cleaning {
    clusterName?: string;
    /** Of the state that this was planned for. */
    savedAt: number;
}

/** An input is given to make sure, so whatever leaves a doubt is refused. */
function refuseOtherInput(state: State, clusterName: string | undefined, settings: Settings): void {
    refuseOtherCluster(state, clusterName, settings.clusterName);
    const remedy = `Nothing was changed. Check ${flagOf(state)}, or leave out the input to destroy this state whoever's it is.`;
    if (clusterName === undefined && state.hasKeys) {
        throw new Error(`Nothing in ${state.place} says which cluster its keys belong to. ${remedy}`);
    }
    const [stored, given] = [state.output("server"), serverUrl(settings)];
    if (stored !== undefined && stored !== given) {
        throw new Error(
            `${state.place} holds the keys of the cluster at ${stored}, not of the one at ${given}. ${remedy}`,
        );
    }
}

async function readToDestroy(state: State): Promise<void> {
    if (state.kind === "folder") {
        refuseForgottenBackend(state);
        if (state.read().hasCheckpoint || remnantOf(state)) return;
        throw new Error(`There is no state in ${state.dir}. Name its folder with --state.`);
    }
    await state.read({ mayBeGone: true });
    if (state.toMove) throw new Error(`${state.place} holds no keys. For those in ${state.dir}, leave out --backend.`);
    // A note outlives the stack that a colleague has destroyed.
    if (state.hasCheckpoint || readBackendNote(state.folder)) return;
    throw new Error(`There is no state in ${state.place}. Check --backend.`);
}

/** Reads the state, and refuses or says what would go. `only` is the one asset folder to clean. It writes nothing. */
export async function planDestruction(state: State, settings?: Settings, only?: string): Promise<Destruction> {
    await readToDestroy(state);
    const noted = state.kind === "backend" ? readBackendNote(state.folder)?.clusterName : undefined;
    const clusterName = (await clusterNameOf(state)) ?? noted;
    if (settings) refuseOtherInput(state, clusterName, settings);
    if (only !== undefined) refuseOtherAssets(state, path.resolve(only));
    // The state may have been moved away from its assets.
    const guesses = [settings?.assetDir ?? defaultAssetDir, defaultAssetDir];
    return { clusterName, savedAt: state.savedAt, ...planCleaning(state, clusterName, { only, guesses }) };
}

/** Carries out the plan, and tells `done` of each thing that has gone. */
export async function destroyCluster(state: State, plan: Destruction, done: (text: string) => void) {
    const { note, warn } = state.reporter;
    const pulumi = await findPulumi(state.reporter);
    const folder = state.kind === "backend" ? state.folder : state;
    await folder.whileLocked(async () => {
        if (state.kind === "backend") await readToDestroy(state);
        else refuseForgottenBackend(state);
        if (state.savedAt !== plan.savedAt) throw new Error(`${state.place} was updated meanwhile. Run destroy again.`);
        if (state.kind === "backend") await removeStack(pulumi, state, done);
        else if (state.hasKeys) done(await deleteResources(pulumi, state));
        for (const dir of plan.clean) {
            const { removed, warnings } = removeAssetFolder(dir);
            warn(warnings);
            done(`Removed ${count(removed, "file")} from ${dir}.`);
            if (fs.existsSync(dir) && fs.readdirSync(dir).length > 0) {
                note(`Your own files in ${dir} stay. Assets that you edited, kept as .NAME.edited-…, may hold keys.`);
            }
        }
        warn(plan.warnings);
        warn(eraseState(folder));
    });
    removeEmptyFolders(state.dir, path.dirname(state.dir));
    done(`Removed the ${state.kind === "backend" ? "notes" : "state"} in ${state.dir}.`);
}

function deleteResources(pulumi: string, state: StateFolder): Promise<string> {
    const progress = new Progress(state.reporter, false, state.reporter.note);
    state.prepare();
    state.keepSoundCopy();
    return Engine.use(pulumi, state, passphraseOf(state), async (engine) => {
        await engine.recover();
        await engine.destroy(progress);
        return progress.summary();
    });
}

async function removeStack(pulumi: string, state: BackendState, done: (text: string) => void): Promise<void> {
    if (!state.hasCheckpoint) return;
    await Engine.use(pulumi, state, state.passphrase, (engine) => engine.remove());
    done(`Removed the state in ${state.place}.`);
    if (isService(state.url)) return;
    state.reporter.warn([
        `Pulumi keeps encrypted copies of the keys there, in .pulumi/stacks/${projectName}/ and ` +
            `.pulumi/backups/${projectName}/. Remove them yourself, with any old versions that the storage keeps.`,
    ]);
}
