import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { scratchFolder } from "../../support/folders";
import { runShell } from "./support";

/** The status of `is_up` for a replaced pod that does not run, and has these logs, oldest first. */
function verdict(logs) {
    const folder = scratchFolder();
    const files = Object.entries<string>(logs).map(([name, text]) => {
        mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
        writeFileSync(path.join(folder, name), text);
        return path.join(folder, name);
    });
    const lines = `pod_logs() { printf '%s\\n' "\${LOGS[@]}"; }; mark_of() { :; }; is_running() { false; }; is_up etcd`;
    return runShell(lines, { LOGS: files, replaced: "etcd" }).status;
}

test("a pod is given up once it has ended twice, and not while it is starting", () => {
    assert.equal(verdict({ "a/0.log": "fatal", "a/1.log": "fatal" }), 9);
    assert.equal(verdict({}), 1);
    assert.equal(verdict({ "a/0.log": "fatal", "a/1.log": "" }), 1);
    assert.equal(verdict({ "old-kubelet/0.log": "ready", "new-kubelet/0.log": "" }), 1);
    assert.equal(verdict({ "old-kubelet/0.log": "ready", "new-kubelet/0.log": "fatal" }), 1);
});
