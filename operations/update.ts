// Previewing and updating the stack that holds a cluster's keys.
import type { PulumiFn } from "@pulumi/pulumi/automation";
import { deploymentBehind } from "../components/cluster-handle";
import type { PartialKeys } from "../core/pki/plan";
import type { Problem } from "../core/problems";
import type { FolderRecord } from "../storage/asset-copy";
import { readAssetRecord } from "../storage/asset-folder";
import { withPrivateFolder } from "../storage/private-folder";
import { Engine } from "./engine";
import { Progress } from "./engine/progress";
import { StateFolder } from "./state";
import type { BackendState } from "./state/backend";
import { readBackendNote } from "./state/backend-note";
import { leftBehind, notesBeforeUpdate } from "./state/asset-places";
import { firstUpdateWarnings } from "./state/first-update";
import { moveToBackend } from "./state/move";
import { clusterNameOf, refuseOtherCluster } from "./state/identity";
import type { State } from "./state/open";
import { type Owner, ownerName, ownerType } from "./state/owner";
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

/** The owner is stored before any key, so that an interrupted first update has it too. */
function ownedBy(owner: Owner, program: PulumiFn): PulumiFn {
    /* eslint-disable-next-line @typescript-eslint/no-require-imports -- as above */
    const { ComponentResource } = require("@pulumi/pulumi") as typeof import("@pulumi/pulumi");
    return async () => {
        await new Promise((resolve) => new ComponentResource(ownerType, ownerName(owner)).urn.apply(resolve));
        return program();
    };
}

/** Where the keys are now. Until an update has moved them to a backend, that is the folder. */
const holderOf = (state: State) => (state.kind === "backend" && state.toMove ? state.folder : state);

async function readState(state: State, clusterName: string): Promise<void> {
    if (!(await state.read()).hasKeys) return;
    refuseOtherCluster(holderOf(state), await clusterNameOf(holderOf(state)), clusterName);
}

function backendWarnings(state: State): string[] {
    if (state.kind === "folder") return [];
    if (state.toMove) return [`${state.place} holds no keys, so an update moves those in ${state.dir} there.`];
    const noted = readBackendNote(state.folder)?.backend ?? state.place;
    if (noted === state.place) return [];
    return [`This state was last used at ${noted}. If ${state.place} is a copy of it, everyone has to change over.`];
}

export interface UpdateRequest {
    description: Checked;
    state: State;
    /** In place of the description's own. */
    assetDir?: string;
}

/** Reads the state, and refuses or warns. It writes nothing. `inputs` are the description's files. */
export async function examineUpdate(request: UpdateRequest, inputs: string[]): Promise<Target> {
    const { description, state } = request;
    const { clusterName } = description.settings;
    await readState(state, clusterName);
    const target = chooseTarget(description, state, request);
    state.reporter.warn([...target.warnings, ...backendWarnings(state)]);
    state.reporter.warn(
        state.hasKeys ? leftBehind(state, target.args.assetDir) : firstUpdateWarnings(state, clusterName, inputs),
    );
    return target;
}

/** Tells `progress` what an update would do, and gives Pulumi's own text. */
export function previewUpdate(
    pulumi: string,
    state: State,
    target: Target,
    progress: Progress,
    { diff = false, onKeys }: { diff?: boolean; onKeys?: (keys: PartialKeys) => void },
) {
    const on = (where: State, passphrase: string, program: PulumiFn = programFor(target, onKeys)) =>
        Engine.use(pulumi, where, passphrase, (engine) => engine.preview(program, progress, diff));
    const holder = holderOf(state);
    if (holder.hasKeys && holder.kind === "folder") return on(holder, passphraseOf(holder));
    if (holder.hasKeys && holder.kind === "backend") {
        const owner = holder.ownerFor(target.args.clusterName);
        return on(holder, holder.passphrase, ownedBy(owner, programFor(target, onKeys)));
    }
    // With no keys yet, an empty stack elsewhere gives the same answer, and leaves nothing behind.
    return withPrivateFolder((dir) => on(new StateFolder(dir, state.reporter), "preview"));
}

/** Issues the keys, writes the assets, and gives the count of changes. Warnings in `shown` are not repeated. */
export function update(pulumi: string, request: UpdateRequest, shown: Problem[]): Promise<string> {
    const { state } = request;
    return state.kind === "backend"
        ? updateBackend(pulumi, { ...request, state }, shown)
        : updateFolder(pulumi, { ...request, state }, shown);
}

function updateFolder(pulumi: string, request: UpdateRequest & { state: StateFolder }, shown: Problem[]) {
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

function updateBackend(pulumi: string, request: UpdateRequest & { state: BackendState }, shown: Problem[]) {
    const { description, state } = request;
    return state.folder.whileLocked(async () => {
        await readState(state, description.settings.clusterName);
        const target = chooseTarget(description, state, request);
        const { clusterName, assetDir } = target.args;
        const progress = new Progress(state.reporter, false, state.reporter.note, shown);
        const notes = notesBeforeUpdate(state, clusterName, assetDir);
        const owner = state.ownerFor(clusterName);
        await moveToBackend(pulumi, state, owner);

        const program = ownedBy(owner, programFor(target));
        // Pulumi holds the backend's lock only while it runs the program. Until then, the checks above can go stale.
        const guarded = async () => {
            if (!(await state.isUnchanged())) {
                throw new Error(`${state.place} was updated meanwhile. Nothing was changed. Run the command again.`);
            }
            state.saveBackendNote(owner);
            state.folder.saveNotes(notes);
            return program();
        };
        state.reporter.note(`Updating ${clusterName}:`);
        await Engine.use(pulumi, state, state.passphrase, (engine) => engine.up(guarded, progress));
        state.folder.saveNotes({ ...notes, lineage: readAssetRecord<FolderRecord>(assetDir)?.lineage });
        (await state.read()).saveBackendNote(owner);
        return progress.summary();
    });
}
