// The kubelet is a function here. The campaign has the real one: seed 6, round 3.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { skipWithout } from "../../support/tools";
import { runShellApart } from "./support";

/** What is done about a pod that no kubelet ends. */
function stopping({ journal = "", age = 5, api = "false" }) {
    const lines = `mount -t proc proc /proc; exec 7>&1
        journalctl() { echo '${journal}'; }; ps() { echo ${age}; }; tls_curl() { ${api}; }
        systemctl() { [ "$1" = show ] || echo "$*" >&7; }
        CLUSTER_BOOTSTRAP_POD=etcd-0a sleep 60 &
        CLUSTER_BOOTSTRAP_POD=etcd-restore sleep 60 &
        until is_running etcd-0a && is_running etcd-restore; do :; done
        (await_stop etcd 'etcd-[0-9a-f]') 2>&1 || true
        is_running etcd-restore`;
    const { status, stdout } = runShellApart(lines, { TIMEOUT: 0, CERT: "", KEY: "", PKI: "", API: "", NAME: "" });
    assert.equal(status, 0);
    return stdout.trim().split("\n");
}

describe("a pod whose manifest has gone", { skip: skipWithout("unshare", "ip") }, () => {
    it("is left to a kubelet that has reached the API", () => {
        for (const kubelet of [{ journal: "Successfully registered node" }, { age: 86400, api: "true" }])
            assert.deepEqual(stopping(kubelet), ["Timed out waiting for etcd to stop."]);
    });

    it("is ended behind the back of one that has not, which then starts anew", () => {
        for (const kubelet of [{}, { age: 86400 }, { api: "true" }])
            assert.deepEqual(stopping(kubelet), ["stop kubelet", "start kubelet"]);
    });
});
