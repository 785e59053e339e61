import path from "node:path";
import { removeAssetFolder } from "../components/asset-folder";
import { defaultAssetDir } from "./defaults";
import { Engine } from "./engine";
import { loadInputs } from "./input";
import { Progress } from "./progress";
import { findPulumi } from "./pulumi-program";
import { removeEmptyParents, StateFolder } from "./state";
import { ownsAssets, refuseOtherAssets, refuseOtherCluster, type StackOptions } from "./target";
import { confirm, count, note, requireTerminal, say, warn } from "./terminal";

export async function destroy(inputs: string[], options: StackOptions): Promise<void> {
    const settings = inputs.length > 0 ? (await loadInputs(inputs, options)).settings : undefined;
    const state = new StateFolder(options.state).read();
    const notes = state.notes();
    if (!notes && !state.hasKeys) throw new Error(`There is no state in ${state.dir}. Name its folder with --state.`);
    if (settings) refuseOtherCluster(state, settings);
    if (options.assetDir !== undefined) refuseOtherAssets(state, path.resolve(options.assetDir));
    // The state may have been moved away from its assets.
    const usual = [notes && path.resolve(state.dir, notes.assetDir), settings?.assetDir, defaultAssetDir];
    const folders = (options.assetDir === undefined ? usual : [options.assetDir]).flatMap((dir) =>
        dir ? [path.resolve(dir)] : [],
    );
    const assetDir = folders.find((dir) => ownsAssets(state, dir));

    if (!options.yes) {
        requireTerminal("destroy");
        note(`This deletes the CAs and every other key of "${notes?.clusterName ?? "the cluster"}" for good, with`);
        note(`the state in ${state.dir}${assetDir ? ` and the assets in ${assetDir}` : ""}.`);
        note("Its machines keep running, but no certificate of theirs can be renewed from here.");
        await confirm("Destroy?");
    }
    const pulumi = await findPulumi();
    await state.whileLocked(async () => {
        if (state.hasKeys) await deleteResources(pulumi, state);
        if (assetDir) {
            const { removed, warnings } = removeAssetFolder(assetDir);
            warn(warnings);
            say(`Removed ${count(removed, "file")} from ${assetDir}.`);
        } else {
            warn([
                `No assets of this state were found in ${[...new Set(folders)].join(" or ")}. Remove any copy yourself.`,
            ]);
        }
        state.erase();
    });
    removeEmptyParents(state.notesFile, path.dirname(state.dir));
    say(`Removed the state in ${state.dir}.`);
}

async function deleteResources(pulumi: string, state: StateFolder): Promise<void> {
    const engine = new Engine(pulumi, state, state.passphrase());
    const progress = new Progress(false, note);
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
