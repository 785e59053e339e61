import path from "node:path";
import type { FolderRecord } from "../components/asset-copy";
import { readAssetRecord } from "../components/asset-folder";
import type { Issuer } from "../core/arguments";
import { InvalidInputError, type Problem } from "../core/problems";
import type { ClusterDescription, Settings } from "../core/settings/types";
import { checkTransition, clusterRecord, type ClusterRecord, nextRecord } from "../core/settings/transitions";
import { defaultAssetDir } from "./defaults";
import type { Description, InputOptions } from "./input";
import type { StateFolder } from "./state";

export interface StackOptions extends InputOptions {
    state: string;
    assetDir?: string;
    yes?: boolean;
}

/** What an update is to bring about. */
export interface Target {
    args: ClusterDescription & { assetDir: string };
    record: ClusterRecord;
    warnings: Problem[];
}

function issuerOf(state: StateFolder): Issuer {
    return state.resources.some(({ type }) => /^(tls|random):/.test(type)) ? "tls" : "builtin";
}

export function refuseOtherCluster(state: StateFolder, { clusterName }: Settings): void {
    const stored = state.notes()?.clusterName;
    if (!state.hasKeys || stored === undefined || stored === clusterName) return;
    const message =
        `${state.dir} holds the keys of the cluster "${stored}", not "${clusterName}". Give each cluster its own ` +
        `--state and --asset-dir. To rename this one, first change the name in ${state.notesFile}.`;
    throw new InvalidInputError([{ path: "clusterName", message }]);
}

/** Whether a folder's assets come from this state. Undefined if it has none, or the state cannot tell yet. */
export function ownsAssets(state: StateFolder, assetDir: string): boolean | undefined {
    const [ours, theirs] = [state.notes()?.lineage, readAssetRecord<FolderRecord>(assetDir)?.lineage];
    if (!ours || !theirs) return undefined;
    const fingerprint = ours.roots.clusterCa?.fingerprint;
    const sameCa = fingerprint !== undefined && fingerprint === theirs.roots.clusterCa?.fingerprint;
    return ours.stack === theirs.stack || sameCa;
}

export function refuseOtherAssets(state: StateFolder, assetDir: string): void {
    if (ownsAssets(state, assetDir) !== false) return;
    throw new Error(
        `${assetDir} holds the assets of another cluster than the one in ${state.dir}. Nothing was changed. ` +
            "Check --state and --asset-dir.",
    );
}

/** Fits a description to the state, and refuses what would lose or replace keys. It writes nothing. */
export function chooseTarget({ args, settings }: Description, state: StateFolder, options: StackOptions): Target {
    const assetDir = path.resolve(options.assetDir ?? settings.assetDir ?? defaultAssetDir);
    const issuer = args.pki?.issuer ?? issuerOf(state);
    refuseOtherCluster(state, settings);
    refuseOtherAssets(state, assetDir);
    // Whether supplied keys are the folder's is for the component to judge.
    if (readAssetRecord(assetDir) !== undefined && !state.hasKeys && !settings.pki.existing.clusterCa) {
        throw new Error(
            `${assetDir} holds a cluster's assets, but ${state.dir} holds no keys, so new ones would replace them. ` +
                "Nothing was changed. Give --state the folder that made those assets, or restore it from your backup. " +
                "For a new cluster, choose another --asset-dir.",
        );
    }

    const record = clusterRecord({ ...settings, pki: { ...settings.pki, issuer } });
    const before = state.record;
    const { errors, warnings } = before ? checkTransition(before, record) : { errors: [], warnings: [] };
    if (errors.length > 0) throw new InvalidInputError(errors);
    return { args: { ...args, assetDir, pki: { ...args.pki, issuer } }, record: nextRecord(before, record), warnings };
}
