import fs from "node:fs";
import path from "node:path";
import type { FolderRecord } from "../storage/asset-copy";
import { readAssetRecord } from "../storage/asset-folder";
import type { Problem } from "../core/problems";
import type { Settings } from "../core/settings/types";
import { leftBehind, notesBeforeUpdate } from "../operations/state/asset-places";
import { Engine, temporaryFolder } from "../operations/engine";
import { firstUpdateWarnings } from "../operations/state/first-update";
import { clusterNameOf, refuseOtherCluster } from "../operations/state/identity";
import { runInline } from "../operations/engine/inline";
import { loadInputs, type StackOptions } from "./input";
import { Progress } from "../operations/engine/progress";
import { findPulumi } from "../operations/engine/pulumi-program";
import { StateFolder } from "../operations/state";
import { passphraseOf } from "../operations/state/passphrase";
import { chooseTarget, type Target } from "../operations/state/target";
import { shellWord } from "../operations/words";
import { confirm, note, requireTerminal, say, terminal, warn } from "./terminal";

type Component = typeof import("../components/cluster-bootstrap");

function programFor({ args, record }: Target) {
    /* eslint-disable-next-line @typescript-eslint/no-require-imports -- it loads the SDK, so the engine starts first */
    const { ClusterBootstrap } = require("../components/cluster-bootstrap") as Component;
    return async () => {
        const cluster = new ClusterBootstrap("cluster", args);
        // The record follows the keys, so a refused or interrupted update leaves the earlier one in place.
        return { kubeconfig: cluster.kubeconfig, server: cluster.server, record: cluster.caCert.apply(() => record) };
    };
}

async function run(engine: Engine, args: Parameters<typeof runInline>[1], target: Target, progress: Progress) {
    try {
        const result = await runInline(engine, args, () => programFor(target), { onEvent: progress.onEvent });
        progress.conclude(result, engine.state);
        return result;
    } finally {
        engine.close();
    }
}

async function showPreview(pulumi: string, state: StateFolder, target: Target, shown: Problem[], diff = false) {
    const progress = new Progress(terminal, true, diff ? () => undefined : say, shown);
    const on = (folder: StateFolder, passphrase: string) =>
        run(new Engine(pulumi, folder, passphrase), diff ? ["preview", "--diff"] : ["preview"], target, progress);
    say(`Preview of ${target.args.clusterName}:`);
    let result;
    if (state.hasKeys) {
        result = await on(state, passphraseOf(state));
    } else {
        // With no keys yet, an empty stack elsewhere gives the same answer, and leaves nothing behind.
        const empty = new StateFolder(temporaryFolder(), terminal);
        result = await empty
            .whileLocked(() => (empty.prepare(), on(empty, "preview")))
            .finally(() => fs.rmSync(empty.dir, { recursive: true, force: true }));
    }
    say(diff ? result.stdout.replace(/^\s*warning: .*\n/gm, "").trimEnd() : progress.summary());
    say(`An update also brings ${target.args.assetDir} up to date, boot files included.`);
    return progress;
}

/** Reads the inputs and the state, and refuses or warns. It writes nothing. */
async function examine(inputs: string[], options: StackOptions) {
    const description = await loadInputs(inputs, options);
    const { clusterName } = description.settings;
    const state = new StateFolder(options.state, terminal).read();
    if (state.hasKeys) refuseOtherCluster(state, await clusterNameOf(state), clusterName);
    const target = chooseTarget(description, state, options);
    warn(target.warnings);
    warn(state.hasKeys ? leftBehind(state, target.args.assetDir) : firstUpdateWarnings(state, clusterName, inputs));
    return { description, state, target };
}

export async function preview(inputs: string[], options: StackOptions & { diff?: boolean }): Promise<void> {
    const { description, state, target } = await examine(inputs, options);
    await showPreview(
        await findPulumi(terminal),
        state,
        target,
        [...description.repeated, ...target.warnings],
        options.diff,
    );
}

export async function up(inputs: string[], options: StackOptions): Promise<void> {
    const { description, state, target } = await examine(inputs, options);
    let shown = [...description.repeated, ...target.warnings];
    if (!options.yes) requireTerminal("up");
    const pulumi = await findPulumi(terminal);
    if (!options.yes) {
        shown = (await showPreview(pulumi, state, target, shown)).shown();
        await confirm("Go ahead?");
    }

    await state.whileLocked(async () => {
        // Another update may have finished since the first look.
        const current = chooseTarget(description, state, options);
        const { clusterName, assetDir } = current.args;
        // The checkpoint comes first, so that any other file of ours without it proves a loss.
        state.prepare();
        const passphrase = passphraseOf(state);
        const notes = notesBeforeUpdate(state, clusterName, assetDir);
        state.saveNotes(notes);
        note(`Updating ${clusterName}:`);
        const progress = new Progress(terminal, false, note, shown);
        await run(new Engine(pulumi, state, passphrase), ["up", "--yes", "--skip-preview"], current, progress);
        const lineage = readAssetRecord<FolderRecord>(assetDir)?.lineage;
        state.saveNotes({ ...notes, lineage, checkpoint: state.read().checkpointNote() });
        say(progress.summary());
    });
    say(nextSteps(description.settings, target.args.assetDir, state.dir));
}

function nextSteps(settings: Settings, assetDir: string, stateDir: string): string {
    const near = (file: string) => (file.startsWith(process.cwd() + path.sep) ? path.relative(".", file) : file);
    const asset = (file: string) => shellWord(near(path.join(assetDir, file)));
    const [name, node] = Object.entries(settings.nodes).find(([, { role }]) => role === "controller") ?? [];
    const deliver =
        name === undefined
            ? [
                  `  1. Deliver the files in ${near(assetDir)} to your machines, or list those under "nodes" to get boot files.`,
              ]
            : [
                  "  1. Run each machine's script as root, or give it the user data beside that. At the first boot start",
                  "     the controllers together; afterwards go one at a time. Workers come last. For example:",
                  `       ssh ${node?.address?.split(",")[0]} sudo bash -s < ${asset(`nodes/${name}/install.sh`)}`,
              ];
    return [
        "",
        `Kubeconfig: ${near(path.join(assetDir, "auth/kubeconfig"))}`,
        `Assets:     ${near(assetDir)}`,
        `State:      ${near(stateDir)} (it holds the cluster's keys: back it up)`,
        "",
        "Next:",
        ...deliver,
        `  2. kubectl --kubeconfig ${asset("auth/kubeconfig")} get nodes`,
    ].join("\n");
}
