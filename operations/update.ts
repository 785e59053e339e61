// Previewing and updating the stack that holds a cluster's keys.
import { deploymentBehind } from "../components/cluster-handle";
import type { PartialKeys } from "../core/pki/plan";
import type { Problem } from "../core/problems";
import type { FolderRecord } from "../storage/asset-copy";
import { readAssetRecord } from "../storage/asset-folder";
import { withPrivateFolder } from "../storage/private-folder";
import { Engine } from "./engine";
import { Progress } from "./engine/progress";
import { StateFolder } from "./state";
import { leftBehind, notesBeforeUpdate } from "./state/asset-places";
import { firstUpdateWarnings } from "./state/first-update";
import { clusterNameOf, refuseOtherCluster } from "./state/identity";
import { keepPassphrase, passphraseOf } from "./state/passphrase";
import { type Checked, chooseTarget, type Target } from "./state/target";

type Component = typeof import("../components/cluster-bootstrap");

/** `onKeys` is given the keys that the run has. They stay in this process. */
function programFor({ args, record }: Target, onKeys?: (keys: PartialKeys) => void) {
    /* eslint-disable-next-line @typescript-eslint/no-require-imports -- a refusal need not wait for the SDK to load */
    const { ClusterBootstrap } = require("../components/cluster-bootstrap") as Component;
    return async () => {
        const cluster = new ClusterBootstrap("cluster", args);
        // A failure reaches the engine through the outputs.
        if (onKeys)
            deploymentBehind(cluster)
                .keys()
                .then(onKeys, () => undefined);
        // The record follows the keys, so a refused or interrupted update leaves the earlier one in place.
        return { kubeconfig: cluster.kubeconfig, server: cluster.server, record: cluster.caCert.apply(() => record) };
    };
}

export interface UpdateRequest {
    description: Checked;
    state: StateFolder;
    /** In place of the description's own. */
    assetDir?: string;
}

/** Reads the state, and refuses or warns. It writes nothing. `inputs` are the description's files. */
export async function examineUpdate(request: UpdateRequest, inputs: string[]): Promise<Target> {
    const { description, state } = request;
    const { clusterName } = description.settings;
    if (state.read().hasKeys) refuseOtherCluster(state, await clusterNameOf(state), clusterName);
    const target = chooseTarget(description, state, request);
    state.reporter.warn(target.warnings);
    state.reporter.warn(
        state.hasKeys ? leftBehind(state, target.args.assetDir) : firstUpdateWarnings(state, clusterName, inputs),
    );
    return target;
}

/** Tells `progress` what an update would do, and gives Pulumi's own text. */
export function previewUpdate(
    pulumi: string,
    state: StateFolder,
    target: Target,
    progress: Progress,
    { diff = false, onKeys }: { diff?: boolean; onKeys?: (keys: PartialKeys) => void },
) {
    const on = (folder: StateFolder, passphrase: string) =>
        Engine.use(pulumi, folder, passphrase, (engine) => engine.preview(programFor(target, onKeys), progress, diff));
    if (state.hasKeys) return on(state, passphraseOf(state));
    // With no keys yet, an empty stack elsewhere gives the same answer, and leaves nothing behind.
    return withPrivateFolder((dir) => on(new StateFolder(dir, state.reporter), "preview"));
}

/** Issues the keys, writes the assets, and gives the count of changes. Warnings in `shown` are not repeated. */
export function update(pulumi: string, request: UpdateRequest, shown: Problem[]): Promise<string> {
    const { description, state } = request;
    return state.whileLocked(async () => {
        // Another update may have finished since the first look.
        const target = chooseTarget(description, state, request);
        const { clusterName, assetDir } = target.args;
        const progress = new Progress(state.reporter, false, state.reporter.note, shown);
        const notes = notesBeforeUpdate(state, clusterName, assetDir);
        state.prepare();
        const passphrase = passphraseOf(state);
        await Engine.use(pulumi, state, passphrase, async (engine) => {
            // The checkpoint comes first, so that any other file of ours without it proves a loss.
            state.keepSoundCopy();
            keepPassphrase(state, passphrase);
            await engine.recover();
            state.saveNotes(notes);
            state.reporter.note(`Updating ${clusterName}:`);
            await engine.up(programFor(target), progress);
        });
        const lineage = readAssetRecord<FolderRecord>(assetDir)?.lineage;
        state.saveNotes({ ...notes, lineage, checkpoint: state.read().checkpointNote() });
        return progress.summary();
    });
}
