// Our tables of the kubelet's flags, against what each real kubelet says of itself.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { it } from "node:test";
import { configurationFlags, kubeletFlagTable, ownedFlags } from "../../core/validate/pass-through/kubelet-flags";
import { entriesOf, existsIn } from "../../core/validate/pass-through/table";
import { kubernetesVersions, skipWithout, tool } from "../support/tools";

for (const version of kubernetesVersions) {
    it(`we know the flags of kubelet ${version}`, { skip: skipWithout("kubelet") }, () => {
        const help = execFileSync(tool("kubelet", version), ["--help"], { encoding: "utf8" });
        const real = Array.from(help.matchAll(/^ +(?:-\w, )?--([\w-]+) /gm), ([, name]) => name);
        const present = [...entriesOf(kubeletFlagTable)].filter(([, entry]) => existsIn(entry, version));
        const ours = [...present.map(([name]) => name), ...configurationFlags, ...Object.keys(ownedFlags)];
        assert.deepEqual([...ours, "help", "version"].sort(), real.sort());
    });
}
