// A first update makes the roots of trust. These are the signs that it is not meant to be the first.
import fs from "node:fs";
import path from "node:path";
import { readAssetRecord } from "../../storage/asset-folder";
import type { Settings } from "../../core/settings/types";
import { defaultStateDir } from "../defaults";
import { parse, readIfPresent } from "./checkpoint";
import { StateLayout } from "./layout";
import type { StackNotes } from "./notes";
import type { State } from "./open";
import { shellWord } from "../words";

const isStateOf = (clusterName: string) => (dir: string) =>
    parse<StackNotes>(readIfPresent(new StateLayout(dir).notesFile))?.clusterName === clusterName;

export function refuseNewKeys(state: State, settings: Settings, assetDir: string): void {
    const hasAssets = readAssetRecord(assetDir) !== undefined || fs.existsSync(path.join(assetDir, "tls/ca.key"));
    // Whether supplied keys are the folder's is for the component to judge.
    if (hasAssets && !settings.pki.existing.clusterCa) {
        const remedy =
            state.kind === "backend"
                ? "Check --backend. To move a state folder there, name it with --state. "
                : "Give --state the folder that made those assets, or restore it from your backup. If a backend made them, add --backend. ";
        throw new Error(
            `${assetDir} holds a cluster's assets, but ${state.place} holds no keys, so new ones would replace them. ` +
                `Nothing was changed. ${remedy}` +
                "For a new cluster, choose another --asset-dir.",
        );
    }
    // `cp -r` into a folder that exists puts the copy one level down.
    const below = path.join(state.dir, defaultStateDir);
    const above = path.basename(state.dir) === ".pulumi" ? [path.dirname(state.dir)] : [];
    const meant = [below, ...above].find(isStateOf(settings.clusterName));
    if (meant !== undefined) {
        throw new Error(
            `${state.dir} holds no keys, but ${meant} is a state of "${settings.clusterName}". Nothing was changed. ` +
                `Use --state ${shellWord(meant)}.`,
        );
    }
}

/** What may be meant, as when one description serves two clusters, but more often is a slip. */
export function firstUpdateWarnings(state: State, clusterName: string, inputs: string[]): string[] {
    const nearby = [".", "..", ...inputs.map((input) => path.dirname(input))];
    const other = nearby
        .map((dir) => path.resolve(dir, defaultStateDir))
        .find((dir) => dir !== state.dir && isStateOf(clusterName)(dir));
    const warnings = [];
    if (other !== undefined) {
        warnings.push(`${state.place} gets new keys, though ${other} is a state of "${clusterName}". Check --state.`);
    }
    if (state.kind === "backend") {
        const fresh = `${state.place} holds no keys, so "${clusterName}" gets new ones. If it has some, check --backend.`;
        return [...warnings, fresh];
    }
    if (!state.hasCheckpoint && fs.existsSync(state.passphraseFile)) {
        warnings.push(`${state.dir} holds a passphrase but no state, so it gets new keys. A copy needs .pulumi too.`);
    }
    if (process.env.PULUMI_BACKEND_URL) {
        warnings.push(`PULUMI_BACKEND_URL is not used: the keys are stored in ${state.dir}, which --state moves.`);
    }
    return warnings;
}
