// The steps that a release lists, with only its own modules. None of them runs here.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { agentFiles } from "../../../core/node/agent.generated";
import { samples } from "../../support/clusters";
import { scratchFolder } from "../../support/folders";
import { cluster, runInRelease, unpackRelease } from "./support";

/** A condition's output is dropped, so one that a release lacks would go unnoticed on a node. */
function stepsOf(bootFile, setUp = "") {
    const { status, output } = runInRelease(
        unpackRelease(bootFile),
        `set -euo pipefail; exec 7>&1; WORK=${scratchFolder()} titles=() functions=() before=
        command_not_found_handle() { echo "missing:$1" >&7; }
        for name in systemctl curl kubectl kubelet containerd crio openssl ps; do eval "$name() { false; }"; done
        ${setUp}
        list_steps
        for name in "\${functions[@]}"; do declare -F "$name" || echo "missing:$name"; done`,
    );
    assert.equal(status, 0, output);
    assert.doesNotMatch(output, /missing:/);
    return output.trim().replaceAll("\n", " ");
}
const update = "before=$RECORD";
const upgrade = "before=${RECORD/kubernetes=1.36/kubernetes=1.35} server=any";

describe("a release's steps", () => {
    const described = Object.entries(samples).filter(([, { nodes }]) => nodes);
    const more = {
        ...samples.standard,
        enableTlsBootstrap: false,
        pools: {},
        install: { runtime: "apt" },
        host: { adminUser: "operator" },
        dns: { validationChecks: ["example.com"] },
    };
    for (const [name, sample] of [...described, ["other switches", more]]) {
        it(`are all in its modules, and user data takes those of the script: ${name}`, async () => {
            const { node } = await cluster({}, sample);
            for (const { cloudInit, installScript } of [node("cp-1"), node("worker-1")]) {
                // Most user data has no room for the timer: see core/node/defrag.ts.
                assert.equal(stepsOf(cloudInit), stepsOf(installScript).replace(" start_defrag_timer", ""));
                assert.match(stepsOf(installScript, upgrade), /begin_change .*drain_node .*activate_release /);
            }
        });
    }

    it("report the files only after every step that changes the node or the cluster", async () => {
        const { node } = await cluster({ dns: { validationChecks: ["example.com"] } });
        const [worker, controller] = [node("worker-1"), node("cp-1")].map(({ installScript }) => installScript);
        for (const setUp of ["", update]) {
            assert.match(stepsOf(worker, setUp), / activate_release .* commit_release report_files$/);
            assert.match(stepsOf(controller, setUp), / commit_release .* report_files check_dns$/);
        }
        assert.match(stepsOf(controller, update), / update_addons remove_retired await_addons report_files /);
    });

    it("stop the pods that an unfinished boot has left, before the new ones start", async () => {
        const { installScript } = (await cluster()).node("cp-1");
        const left = "leftover_pods() { echo kube-apiserver; }";
        assert.match(stepsOf(installScript, left), / stop_leftover_pods .*start_control_plane /);
        for (const setUp of ["", `${left}; ${update}`])
            assert.doesNotMatch(stepsOf(installScript, setUp), /stop_leftover_pods/);
    });

    it("remove nothing from the cluster with files that were let in as older", async () => {
        const { installScript } = (await cluster()).node("cp-1");
        assert.match(stepsOf(installScript, `${update} ALLOW_OLDER=yes`), / update_addons await_addons /);
    });

    it("wait for time sync, and for a clock that is behind, before the kubelet", async () => {
        const { cloudInit } = (await cluster({ host: { ntpServers: ["ntp.example.com"] } })).node("worker-1");
        const behind = "NOT_BEFORE=$((EPOCHSECONDS + 600))";
        assert.match(stepsOf(cloudInit, behind), / set_time_servers await_clock .* update_kubelet /);
        assert.doesNotMatch(stepsOf(cloudInit), /await_clock/);
    });
});

it("no module replaces a function of another that the same node may have", () => {
    for (const otherRole of [/^worker\.sh$/, /^controller(-change)?\.sh$/]) {
        const names = Object.entries(agentFiles)
            .filter(([module]) => !otherRole.test(module))
            .flatMap(([, text]) => text.match(/^\w+(?=\(\) )/gm) ?? []);
        assert.ok(names.includes("list_steps"));
        assert.deepEqual(
            names.filter((name, at) => names.indexOf(name) !== at),
            [],
        );
    }
});
