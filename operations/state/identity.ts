// Whose a state is, and whose an asset folder.
import fs from "node:fs";
import path from "node:path";
import type { FolderRecord } from "../../storage/asset-copy";
import { readAssetRecord } from "../../storage/asset-folder";
import { InvalidInputError } from "../../core/problems";
import { Engine } from "../engine";
import { findPulumi } from "../engine/pulumi-program";
import { isService } from "./backend-url";
import { readIfPresent } from "./checkpoint";
import type { State } from "./open";
import { clusterNameIn } from "./owner";
import { passphraseOf } from "./passphrase";

/** The flag that says where the keys are. */
export const flagOf = (state: State) => (state.kind === "backend" ? "--backend" : "--state");

/** The cluster that the keys belong to. Without the notes, only the encrypted kubeconfig knows. */
export async function clusterNameOf(state: State): Promise<string | undefined> {
    if (state.kind === "backend") return state.clusterName;
    const noted = state.notes()?.clusterName;
    if (noted !== undefined || !state.hasKeys) return noted;
    const pulumi = await findPulumi(state.reporter);
    const kubeconfig = await Engine.use(pulumi, state, passphraseOf(state), (engine) => engine.output("kubeconfig"));
    return clusterNameIn(kubeconfig);
}

export function refuseOtherCluster(state: State, stored: string | undefined, given: string): void {
    if (stored === undefined || stored === given) return;
    if (state.kind === "backend") {
        const own = isService(state.url) ? "organization" : "--backend, such as another path in the same bucket";
        const message = `${state.place} holds the keys of the cluster "${stored}", not "${given}". Give each cluster its own ${own}.`;
        throw new InvalidInputError([{ path: "clusterName", message }]);
    }
    const restoreNotes = state.notes() ? "" : `run up as "${stored}", then `;
    const message =
        `${state.dir} holds the keys of the cluster "${stored}", not "${given}". Give each cluster its own ` +
        `--state and --asset-dir. To rename this one, first ${restoreNotes}change the name in ${state.notesFile}.`;
    throw new InvalidInputError([{ path: "clusterName", message }]);
}

/** Who wrote a folder's assets. Undefined if it has no record, or the state cannot tell. */
export function writerOf(state: State, assetDir: string): "this state" | "the same CA" | "another" | undefined {
    const [ours, theirs] = [state.notes()?.lineage, readAssetRecord<FolderRecord>(assetDir)?.lineage];
    if (!ours || !theirs) return undefined;
    if (ours.stack === theirs.stack) return "this state";
    const fingerprint = ours.roots.clusterCa?.fingerprint;
    return fingerprint !== undefined && fingerprint === theirs.roots.clusterCa?.fingerprint ? "the same CA" : "another";
}

/** Whether a folder's assets come from this state. Where the notes cannot tell, the CA and the cluster's name do. */
export function ownsAssets(state: State, clusterName: string | undefined, assetDir: string): boolean {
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

export function refuseOtherAssets(state: State, assetDir: string): void {
    if (writerOf(state, assetDir) !== "another") return;
    throw new Error(
        `${assetDir} holds the assets of another cluster than the one in ${state.place}. Nothing was changed. ` +
            `Check ${flagOf(state)} and --asset-dir.`,
    );
}
