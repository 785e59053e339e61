// Compares a running cluster with its asset folder, for `status` and `support`.
import path from "node:path";
import { clientWithin } from "../../api/client";
import { readFolder } from "./folder";
import { judge } from "./judge";
import type { Thresholds } from "./judge/expiry";
import type { Check } from "./judge/levels";
import { readKubeconfig } from "./kubeconfig";
import { observe } from "./observe";

/** `seconds` is the limit for each request. */
export async function clusterChecks(
    { assetDir, kubeconfig = path.join(assetDir, "auth", "kubeconfig") }: { assetDir: string; kubeconfig?: string },
    seconds: number,
    thresholds: Thresholds,
): Promise<Check[]> {
    const api = readKubeconfig(kubeconfig);
    const { wanted, credentials } = readFolder(assetDir);
    return judge(wanted, await observe(clientWithin(seconds), api, wanted, credentials), thresholds);
}
