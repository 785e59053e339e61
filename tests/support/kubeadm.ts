import assert from "node:assert/strict";
import path from "node:path";
import { run } from "./control-plane";
import { contentsOf, scratchFolder } from "./folders";
import { tool } from "./tools";

/** The static pods that the real kubeadm writes for a configuration, by file name. */
export async function kubeadmPods(config: string): Promise<Record<string, string>> {
    const out = scratchFolder();
    for (const phase of ["etcd local", "control-plane all"]) {
        const args = ["init", "phase", ...phase.split(" "), `--config=${config}`, "--dry-run"];
        await run(tool("kubeadm"), args, "", { KUBEADM_INIT_DRYRUN_DIR: out });
    }
    const pods = Object.entries(contentsOf(out)).filter(([name]) => name.endsWith(".yaml"));
    assert.equal(pods.length, 4);
    return Object.fromEntries(pods.map(([name, text]) => [path.basename(name), text]));
}

/** A folder in kubeadm's layout and its pods, at the asset paths that `startControlPlane` reads. */
export function kubeadmAssetsOf(folder: string, pods: Record<string, string>): Record<string, string> {
    const place = (name: string) => (name.startsWith("pki/") ? name.replace("pki/", "tls/") : `config/cp-1/${name}`);
    return Object.fromEntries([
        ...Object.entries(contentsOf(folder)).map(([name, text]) => [place(name), text]),
        ...Object.entries(pods).map(([name, text]) => [`static-manifests/cp-1/${name}`, text]),
    ]);
}
