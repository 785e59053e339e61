import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { parse } from "yaml";
import { kubeadmAssets } from "../../core/kubeadm";
import { issueSecrets } from "../../core/pki/issue";
import { settingsOf } from "../support/clusters";
import { run } from "../support/control-plane";
import { scratchFolder } from "../support/folders";
import { kubernetesVersions, skipWithout, tool } from "../support/tools";

it("kubeadm gives a machine's kubelet its own settings", { skip: skipWithout("kubeadm") }, async () => {
    const own = { extraConfig: "maxPods: 20", extraFlags: ["--v=3"] };
    const settings = settingsOf({
        kubernetesVersion: kubernetesVersions[0],
        kubeadm: { enabled: true },
        kubelet: { extraConfig: "{maxPods: 50, podsPerCore: 4}" },
        nodes: { cp: { role: "controller", address: "10.0.1.11", kubelet: own } },
    });
    const assets = kubeadmAssets(settings, await issueSecrets(settings, new Date()));
    const [folder, out] = [scratchFolder(), scratchFolder()];
    mkdirSync(path.join(folder, "patches"));
    for (const file of ["kubeadm.yaml", "patches/kubeletconfiguration+merge.yaml"]) {
        const text = assets[`kubeadm/cp/${file}`].replace("/etc/kubernetes/patches", `${folder}/patches`);
        writeFileSync(path.join(folder, file), text);
    }
    const args = ["init", "phase", "kubelet-start", `--config=${folder}/kubeadm.yaml`, "--dry-run"];
    await run(tool("kubeadm"), args, "", { KUBEADM_INIT_DRYRUN_DIR: out });

    const { maxPods, podsPerCore } = parse(readFileSync(path.join(out, "config.yaml"), "utf8"));
    assert.deepEqual([maxPods, podsPerCore], [20, 4]);
    assert.match(readFileSync(path.join(out, "kubeadm-flags.env"), "utf8"), /--v=3/);
});
