// Whose a state is, and whose an asset folder.
import fs from "node:fs";
import path from "node:path";
import type { FolderRecord } from "../../storage/asset-copy";
import { readAssetRecord } from "../../storage/asset-folder";
import { InvalidInputError } from "../../core/problems";
import { Engine } from "../engine";
import { findPulumi } from "../engine/pulumi-program";
import type { StateFolder } from ".";
import { readIfPresent } from "./checkpoint";
import { passphraseOf } from "./passphrase";

/** The cluster that the keys belong to. Without the notes, only the encrypted kubeconfig knows. */
export async function clusterNameOf(state: StateFolder): Promise<string | undefined> {
    const noted = state.notes()?.clusterName;
    if (noted !== undefined || !state.hasKeys) return noted;
    const pulumi = await findPulumi(state.reporter);
    const kubeconfig = await Engine.use(pulumi, state, passphraseOf(state), (engine) => engine.output("kubeconfig"));
    return /^current-context: "?(.+)-context"?$/m.exec(String(kubeconfig))?.[1];
}

export function refuseOtherCluster(state: StateFolder, stored: string | undefined, given: string): void {
    if (stored === undefined || stored === given) return;
    const restoreNotes = state.notes() ? "" : `run up as "${stored}", then `;
    const message =
        `${state.dir} holds the keys of the cluster "${stored}", not "${given}". Give each cluster its own ` +
        `--state and --asset-dir. To rename this one, first ${restoreNotes}change the name in ${state.notesFile}.`;
    throw new InvalidInputError([{ path: "clusterName", message }]);
}

/** Who wrote a folder's assets. Undefined if it has no record, or the state cannot tell. */
export function writerOf(state: StateFolder, assetDir: string): "this state" | "the same CA" | "another" | undefined {
    const [ours, theirs] = [state.notes()?.lineage, readAssetRecord<FolderRecord>(assetDir)?.lineage];
    if (!ours || !theirs) return undefined;
    if (ours.stack === theirs.stack) return "this state";
    const fingerprint = ours.roots.clusterCa?.fingerprint;
    return fingerprint !== undefined && fingerprint === theirs.roots.clusterCa?.fingerprint ? "the same CA" : "another";
}

/** Whether a folder's assets come from this state. Where the notes cannot tell, the CA and the cluster's name do. */
export function ownsAssets(state: StateFolder, clusterName: string | undefined, assetDir: string): boolean {
    const writer = writerOf(state, assetDir);
    if (writer !== undefined) return writer === "this state";
    const ca = readIfPresent(path.join(assetDir, "tls/ca.crt"))?.trim();
    return (
        !!ca &&
        readAssetRecord(assetDir) !== undefined &&
        (state.output("caCert") ?? "").includes(ca) &&
        fs.existsSync(path.join(assetDir, `auth/${clusterName}-config`))
    );
}

export function refuseOtherAssets(state: StateFolder, assetDir: string): void {
    if (writerOf(state, assetDir) !== "another") return;
    throw new Error(
        `${assetDir} holds the assets of another cluster than the one in ${state.dir}. Nothing was changed. ` +
            "Check --state and --asset-dir.",
    );
}
