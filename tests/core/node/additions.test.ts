// The modules of the user's own things, where tests/lab/slow/host.test.ts does not go: workers, drains, other systems.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { describe, it } from "node:test";
import { opensslCa } from "../../support/certificates";
import { scratchFolder } from "../../support/folders";
import { skipWithout } from "../../support/tools";
import { cluster, runInRelease, runShell, runShellApart, unpackRelease } from "./support";

const hooks = { beforeInstall: "true", afterInstall: "true", beforeDrain: "true" };
const manifest = "{apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: a}]}}";
const host = {
    hooks,
    packages: ["a"],
    trustedCas: { a: opensslCa("a").cert },
    files: { "/srv/a": { content: "a", restart: ["a.service"] } },
};

function stepsOf(bootFile, setUp = "") {
    const { status, output } = runInRelease(
        unpackRelease(bootFile),
        `set -euo pipefail; exec 7>&1; titles=() functions=() before=
        mv "$RELEASE/files$WORK" "$RELEASE/own"; WORK=${scratchFolder()}; mkdir -p "$RELEASE/files\${WORK%/*}" "$WORK/current"
        mv "$RELEASE/own" "$RELEASE/files$WORK"; touch "$WORK/current/release.env"
        command_not_found_handle() { echo "missing:$1" >&7; }
        for name in systemctl curl kubectl kubelet containerd openssl ps; do eval "$name() { false; }"; done
        ${setUp}
        list_steps
        for name in "\${functions[@]}"; do declare -F "$name" || echo "missing:$name"; done`,
    );
    assert.equal(status, 0, output);
    assert.doesNotMatch(output, /missing:/);
    return output.trim().replaceAll("\n", " ");
}

describe("the steps of the user's own things", async () => {
    const { node } = await cluster({ host, staticPods: { a: { manifest } } });
    const upgrade = "before=${RECORD/kubernetes=1.36/kubernetes=1.35} server=any";

    for (const name of ["cp-1", "worker-1"]) {
        it(`are in order, in user data too: ${name}`, () => {
            const steps = stepsOf(node(name).cloudInit);
            assert.equal(steps, stepsOf(node(name).installScript).replace(" start_defrag_timer", ""));
            assert.match(
                steps,
                /keep_originals add_trusted_cas run_before_install .*install_host_packages download_programs /,
            );
            assert.match(
                steps,
                /activate_release .*restart_readers start_runtime .*await_user_pods .*run_after_install .*commit_release/,
            );
        });

        it(`have beforeDrain only before a drain, and no hook in a repair: ${name}`, () => {
            const { installScript } = node(name);
            assert.match(stepsOf(installScript, upgrade), / run_before_drain drain_node /);
            assert.doesNotMatch(stepsOf(installScript, "before=$RECORD server=any"), /drain/);
            const same = 'before=$RECORD; echo "DIGEST=$DIGEST" >"$WORK/current/release.env"';
            assert.doesNotMatch(stepsOf(installScript, same), /run_(before|after)/);
            assert.match(stepsOf(installScript, `${same}; mkdir "$WORK/stamps"; owe_hook`), /run_after_install/);
        });
    }

    it("add nothing to a machine that has none", async () => {
        const plain = (await cluster()).node("cp-1").installScript;
        assert.doesNotMatch(plain, /agent\/with-(host|hooks|restarts|static-pods|trusted-cas)/);
    });
});

describe("a hook", () => {
    const run = async (text, setUp = "") => {
        const { node } = await cluster({ host: { hooks: { afterInstall: text } } });
        return runInRelease(unpackRelease(node("worker-1").installScript), `before=; ${setUp}\nrun_hook afterInstall`);
    };

    it("runs as it was saved on Windows, and ends at its first failure", async () => {
        const { status, output } = await run(
            '\ufeffecho "$NODE_NAME $NODE_ROLE $FIRST_BOOT"\r\nfalse | cat\r\necho more',
        );
        assert.deepEqual([status, output], [1, "worker-1 worker yes\nThe hook afterInstall failed with status 1.\n"]);
    });

    it("is ended after the node's timeout", async () => {
        assert.match((await run("sleep 30", "TIMEOUT=1")).output, /did not end within 1 seconds/);
    });
});

describe("a static pod that does not run", () => {
    const verdict = (before, now) =>
        runShell(`container_starts() { echo /pod/a/${now}.log; }; user_pod_stays_up key no-such-uid "${before}" a`)
            .status;

    it("is given up after two more restarts, also when only its latest log is left", () => {
        const verdicts = [verdict("", 1), verdict("", 2), verdict("/pod/a/9.log", 10), verdict("/pod/a/9.log", 11)];
        assert.deepEqual(verdicts, [1, 9, 1, 9]);
    });
});

describe("the trust store", { skip: skipWithout("unshare", "ip") }, () => {
    // The two programs are stand-ins here. Debian's runs in the lab.
    const systems = [
        [
            "RHEL",
            "mkdir -p /etc/pki/ca-trust/source/anchors",
            "update-ca-trust",
            "/etc/pki/ca-trust/source/anchors/cluster-bootstrap-a-1.crt",
        ],
        [
            "Flatcar",
            "echo ID=flatcar >/etc/os-release",
            "update-ca-certificates",
            "/etc/ssl/certs/cluster-bootstrap-a-1.pem",
        ],
    ];
    for (const [name, setUp, program, file] of systems) {
        it(`gains and loses a CA on ${name}`, () => {
            const [WORK, RELEASE] = [scratchFolder(), scratchFolder()];
            writeFileSync(`${RELEASE}/a-1.crt`, "a\n");
            const { status, output } = runShellApart(
                `${setUp}; mkdir -p /etc/ssl/certs "$WORK/stamps"
                install -Dt "$RELEASE/files/etc/kubernetes/trusted-cas" "$RELEASE/a-1.crt"
                ${program}() { echo "read: $(find /etc -name 'cluster-bootstrap*')" >&2; }
                has_new_cas; add_trusted_cas; not has_new_cas; not cas_are_unsettled
                rm -r "$RELEASE/files"; cas_are_unsettled; settle_trusted_cas`,
                { WORK, RELEASE },
            );
            assert.deepEqual([status, output], [0, `read: ${file}\nread: \n`]);
        });
    }
});
