import type { ClusterDescription } from "../../core/settings";
import { writeAssetCopy } from "../../storage/asset-copy";
import { clusterOf } from "./control-plane";
import { scratchFolder } from "./folders";

/** An asset folder of `loopbackCluster` with these changes, without boot files. */
export async function assetFolderOf(changes: Partial<ClusterDescription> = {}, now = new Date()) {
    const cluster = await clusterOf(changes, now);
    const assetDir = scratchFolder();
    writeAssetCopy(assetDir, cluster.settings, cluster.secrets.store, Object.entries(cluster.assets));
    return { ...cluster, assetDir };
}
