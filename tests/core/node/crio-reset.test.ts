// The real CRI-O does this in tests/lab/slow/upstream.test.ts.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { installPart } from "../../../core/node/install";
import { settingsOf } from "../../support/clusters";
import { skipWithout } from "../../support/tools";
import { runShellApart } from "./support";

describe("a reset with CRI-O", { skip: skipWithout("unshare", "ip") }, () => {
    it("has it remove its containers, and frees its pods' namespaces and no others", () => {
        const { output } = runShellApart(
            `mount -t tmpfs none /run; mkdir /run/{uts,ipc,net}ns; exec 7>&1
            for file in /run/{uts,ipc,net}ns/pod /run/netns/users; do : >$file; mount --bind /proc/self/ns/net $file; done
            crio() { echo "\${*: -1}" >&7; }
            say() { :; }; run_steps at_reset_1_crio
            find /run -mindepth 2`,
        );
        assert.equal(output, "wipe\n/run/netns/users\n");
    });

    it("is part of no other runtime's files", () => {
        const has = (cri) => installPart(settingsOf({ runtime: { cri } }), "worker").modules.includes("with-crio.sh");
        assert.deepEqual([has("crio"), has("containerd")], [true, false]);
    });
});
