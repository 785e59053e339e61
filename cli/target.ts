import path from "node:path";
import { readAssetRecord } from "../components/asset-folder";
import type { Issuer } from "../core/arguments";
import { InvalidInputError, type Problem } from "../core/problems";
import type { ClusterDescription, Settings } from "../core/settings/types";
import { checkTransition, clusterRecord } from "../core/settings/transitions";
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
    record: ReturnType<typeof clusterRecord>;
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

/** Fits a description to the state, and refuses what would lose or replace keys. It writes nothing. */
export function chooseTarget({ args, settings }: Description, state: StateFolder, options: StackOptions): Target {
    const assetDir = path.resolve(options.assetDir ?? settings.assetDir ?? defaultAssetDir);
    const issuer = args.pki?.issuer ?? issuerOf(state);
    refuseOtherCluster(state, settings);
    if (readAssetRecord(assetDir) !== undefined && !state.hasKeys) {
        throw new Error(
            `${assetDir} holds a cluster's assets, but ${state.dir} holds no keys, so new ones would replace them. ` +
                "Nothing was changed. Give --state the folder that made those assets, or restore it from your backup. " +
                "For a new cluster, choose another --asset-dir.",
        );
    }

    const record = clusterRecord({ ...settings, pki: { ...settings.pki, issuer } });
    const before = state.outputs.record as Target["record"] | undefined;
    const { errors, warnings } =
        before && state.hasKeys ? checkTransition(before, record) : { errors: [], warnings: [] };
    if (errors.length > 0) throw new InvalidInputError(errors);
    return { args: { ...args, assetDir, pki: { ...args.pki, issuer } }, record, warnings };
}
