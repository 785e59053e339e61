import path from "node:path";
import type { Issuer } from "../../core/arguments";
import { InvalidInputError, type Problem } from "../../core/problems";
import type { ClusterDescription, Settings } from "../../core/settings/types";
import { checkTransition, clusterRecord, type ClusterRecord, nextRecord } from "../../core/validate/transitions";
import { defaultAssetDir } from "../defaults";
import { refuseForgottenBackend } from "./backend-note";
import { refuseNewKeys } from "./first-update";
import { refuseOtherAssets, refuseOtherCluster } from "./identity";
import { refuseLostKeys } from "./losses";
import type { State } from "./open";

/** A description that has passed the checks. */
export interface Checked {
    args: ClusterDescription;
    settings: Settings;
}

/** What an update is to bring about. */
export interface Target {
    args: ClusterDescription & { assetDir: string };
    record: ClusterRecord;
    warnings: Problem[];
}

function issuerOf(state: State): Issuer {
    return state.resources.some(({ type }) => /^(tls|random):/.test(type)) ? "tls" : "builtin";
}

/** A state is encrypted so that it can be shared, and assets are copied to machines. Neither should carry the other. */
function nesting(stateDir: string, assetDir: string): Problem[] {
    const contains = (outer: string, inner: string) => (inner + path.sep).startsWith(outer + path.sep);
    if (!contains(stateDir, assetDir) && !contains(assetDir, stateDir)) return [];
    const message = `${assetDir} overlaps with the state in ${stateDir}, so whoever gets the one gets the other. Keep them apart.`;
    return [{ path: "assetDir", message }];
}

/** Fits a description to the state, and refuses what would lose or replace keys. It writes nothing. */
export function chooseTarget({ args, settings }: Checked, state: State, options: { assetDir?: string }): Target {
    if (state.kind === "backend" && state.toMove) return chooseTarget({ args, settings }, state.folder, options);
    const assetDir = path.resolve(options.assetDir ?? settings.assetDir ?? defaultAssetDir);
    const issuer = args.pki?.issuer ?? issuerOf(state);
    if (state.kind === "folder") {
        refuseForgottenBackend(state);
        refuseLostKeys(state);
    }
    const storedName = () => (state.kind === "backend" ? state : state.notes())?.clusterName;
    if (state.hasKeys) refuseOtherCluster(state, storedName(), settings.clusterName);
    else refuseNewKeys(state, settings, assetDir);
    refuseOtherAssets(state, assetDir);

    const record = clusterRecord({ ...settings, pki: { ...settings.pki, issuer } });
    const before = state.record;
    const { errors, warnings } = before ? checkTransition(before, record) : { errors: [], warnings: [] };
    if (errors.length > 0) throw new InvalidInputError(errors);
    return {
        args: { ...args, assetDir, pki: { ...args.pki, issuer } },
        record: nextRecord(before, record),
        warnings: [...warnings, ...nesting(state.dir, assetDir)],
    };
}
