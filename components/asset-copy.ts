import type { ExistingRoots } from "../core/pki/existing";
import { foreignRoots, type Lineage, lineageOf, mistakenRoots } from "../core/pki/lineage";
import type { PartialKeys } from "../core/pki/plan";
import type { Root } from "../core/pki/types";
import type { Problem } from "../core/problems";
import type { Settings } from "../core/settings";
import { checkTransition, type ClusterRecord, clusterRecord } from "../core/settings/transitions";
import { type Controller, controllersOf } from "../core/topology";
import { readAssetRecord, writeAssetFolder } from "./asset-folder";
import { refusal } from "./outputs";

/** What an asset folder remembers of the update that wrote it. */
export interface FolderRecord {
    cluster: ClusterRecord;
    controllers: Controller[];
    lineage: Lineage;
}

/** Checks the change against the folder's last update, and gives the warnings. */
export function checkFolderTransition(dir: string, settings: Settings, record: ClusterRecord): Problem[] {
    const before = readAssetRecord<FolderRecord>(dir);
    // The builtin issuer's own state knows better than a copy, which may be old.
    if (!before || (before.cluster.pki.issuer === "builtin" && settings.pki.issuer === "builtin")) return [];
    const { errors, warnings } = checkTransition(before.cluster, record);
    if (errors.length === 0) return warnings;
    const message = `${dir} records the earlier values. If the stack has been updated from elsewhere since, remove it.`;
    throw refusal([...errors, { path: "assetDir", message }]);
}

/** Runs before a new issuer adopts the supplied roots, since it would then refuse the right ones in their place. */
export function checkFolderMove(dir: string, settings: Settings, existing: ExistingRoots): void {
    const before = readAssetRecord<FolderRecord>(dir);
    if (before && before.cluster.pki.issuer !== settings.pki.issuer) {
        refuseRoots(dir, mistakenRoots(before.lineage, existing));
    }
}

export function checkFolderRoots(dir: string, settings: Settings, keys: PartialKeys): void {
    const before = readAssetRecord<FolderRecord>(dir);
    if (before) refuseRoots(dir, foreignRoots(before.lineage, settings, keys));
}

function refuseRoots(dir: string, foreign: Root[]): void {
    if (foreign.length === 0) return;
    const message =
        `${dir} holds other roots of trust than this stack would (${foreign.join(", ")}), so it is left alone. To ` +
        "keep that cluster, go back to its stack and pki.issuer, or give a new stack its keys in pki.existing. For a " +
        "new cluster, choose another folder or remove this one.";
    throw refusal([{ path: "assetDir", message }]);
}

export function writeAssetCopy(
    dir: string,
    settings: Settings,
    keys: PartialKeys,
    files: Iterable<readonly [string, string]>,
): Problem[] {
    const record: FolderRecord = {
        cluster: clusterRecord(settings),
        controllers: controllersOf(settings),
        lineage: lineageOf(settings, keys),
    };
    return writeAssetFolder(dir, files, record).warnings.map((message) => ({ path: "assetDir", message }));
}
