import fs from "node:fs";
import path from "node:path";
import { removeAssetFolder } from "../storage/asset-folder";
import type { Settings } from "../core/settings/types";
import { serverUrl } from "../core/topology";
import { planCleaning } from "../operations/state/asset-places";
import { defaultAssetDir } from "../operations/defaults";
import { Engine } from "../operations/engine";
import { clusterNameOf, refuseOtherAssets, refuseOtherCluster } from "../operations/state/identity";
import { loadInputs, type StackOptions } from "./input";
import { Progress } from "../operations/engine/progress";
import { findPulumi } from "../operations/engine/pulumi-program";
import { StateFolder } from "../operations/state";
import { eraseState, removeEmptyFolders } from "../operations/state/erase";
import { remnantOf } from "../operations/state/losses";
import { passphraseOf } from "../operations/state/passphrase";
import { count } from "../operations/words";
import { confirm, note, requireTerminal, say, terminal, warn } from "./terminal";

/** An input is given to make sure, so whatever leaves a doubt is refused. */
function refuseOtherInput(state: StateFolder, clusterName: string | undefined, settings: Settings): void {
    refuseOtherCluster(state, clusterName, settings.clusterName);
    const remedy = "Nothing was changed. Check --state, or leave out the input to destroy this state whoever's it is.";
    if (clusterName === undefined && state.hasKeys) {
        throw new Error(`Nothing in ${state.dir} says which cluster its keys belong to. ${remedy}`);
    }
    const [stored, given] = [state.output("server"), serverUrl(settings)];
    if (stored !== undefined && stored !== given) {
        throw new Error(
            `${state.dir} holds the keys of the cluster at ${stored}, not of the one at ${given}. ${remedy}`,
        );
    }
}

async function examine(state: StateFolder, settings: Settings | undefined, only: string | undefined) {
    if (!state.hasCheckpoint && !remnantOf(state)) {
        throw new Error(`There is no state in ${state.dir}. Name its folder with --state.`);
    }
    const clusterName = await clusterNameOf(state);
    if (settings) refuseOtherInput(state, clusterName, settings);
    if (only !== undefined) refuseOtherAssets(state, path.resolve(only));
    // The state may have been moved away from its assets.
    const guesses = [settings?.assetDir ?? defaultAssetDir, defaultAssetDir];
    return { clusterName, ...planCleaning(state, clusterName, { only, guesses }) };
}

export async function destroy(inputs: string[], options: StackOptions): Promise<void> {
    const settings = inputs.length > 0 ? (await loadInputs(inputs, options)).settings : undefined;
    if (!settings && options.site !== undefined)
        throw new Error("--site picks a site of an input. Give the input too.");
    const state = new StateFolder(options.state, terminal).read();
    const { clusterName, clean, warnings } = await examine(state, settings, options.assetDir);
    const savedAt = state.savedAt;
    if (!state.hasCheckpoint) {
        warn([`${state.checkpointFile} is missing. If this folder is a copy, the keys live on in the original.`]);
    }

    if (!options.yes) {
        requireTerminal("destroy");
        note(`This deletes the CAs and every other key of "${clusterName ?? "the cluster"}" for good, with`);
        note(`the state in ${state.dir}${clean.length > 0 ? ` and the assets in ${clean.join(" and ")}` : ""}.`);
        note("Its machines keep running, but no certificate of theirs can be renewed from here.");
        await confirm("Destroy?");
    }
    const pulumi = await findPulumi(terminal);
    await state.whileLocked(async () => {
        if (state.savedAt !== savedAt) throw new Error(`${state.dir} was updated meanwhile. Run destroy again.`);
        if (state.hasKeys) await deleteResources(pulumi, state);
        for (const dir of clean) removeAssets(dir);
        warn(warnings);
        warn(eraseState(state));
    });
    removeEmptyFolders(state.dir, path.dirname(state.dir));
    say(`Removed the state in ${state.dir}.`);
}

function removeAssets(dir: string): void {
    const { removed, warnings } = removeAssetFolder(dir);
    warn(warnings);
    say(`Removed ${count(removed, "file")} from ${dir}.`);
    if (fs.existsSync(dir) && fs.readdirSync(dir).length > 0) {
        note(`Your own files in ${dir} stay. Assets that you edited, kept as .NAME.edited-…, may hold keys.`);
    }
}

async function deleteResources(pulumi: string, state: StateFolder): Promise<void> {
    const engine = new Engine(pulumi, state, passphraseOf(state));
    const progress = new Progress(terminal, false, note);
    try {
        state.prepare();
        progress.conclude(await engine.run(["state", "unprotect", "--all", "--yes"]), state);
        progress.conclude(
            await engine.run(["destroy", "--yes", "--skip-preview"], { onEvent: progress.onEvent }),
            state,
        );
        say(progress.summary());
    } finally {
        engine.close();
    }
}
