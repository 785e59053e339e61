// etcd, the API server, the controller manager and kubectl are real. See PoolMember for the members.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { after, before, describe, it } from "node:test";
import { accessOf } from "../../../core/access";
import { bootFileRenderer } from "../../../core/boot";
import { assignments } from "../../../core/shell";
import { sweepPoolJobs, updatePoolMember } from "../../../operations/apply/pools";
import { runShell, unpackRelease } from "../../core/node/support";
import { clusterOf, type ControlPlane, eventually, startControlPlane } from "../../support/control-plane";
import { scratchFolder } from "../../support/folders";
import { PoolMember } from "../../support/pool-member";
import { skipWithout, tool } from "../../support/tools";

const skip = skipWithout("root", "unshare", "nsenter", "etcd", "kube-apiserver", "kubectl");
const token = "a-secret-of-the-pool";
/** No real script runs outside the lab. */
const scriptOf = (lines) => `#!/bin/bash\n{\nRECORD='format=2 role=worker name=spot'\n: ${token}\n${lines}\nexit\n}\n`;
const held = scriptOf("echo run >>/run/runs; echo begun; until [ -e /run/go ]; do sleep 0.1; done; echo ended; exit 4");

describe("a pool's member", { skip }, () => {
    let plane: ControlPlane, access, files, release;
    let serial = 0;
    const visits = [];
    /** Runs a visit here, where a connection would run it on a controller. */
    const via = {
        login: { host: "cp-1" },
        async script(text, { onLine }) {
            const child = spawn("bash", ["-s"], { detached: true });
            visits.push(child);
            const outcome = { stdout: "", stderr: "" };
            for (const name of ["stdout", "stderr"]) {
                child[name].on("data", (chunk) => (outcome[name] += chunk));
                createInterface({ input: child[name] }).on("line", onLine);
            }
            child.stdin.end(text);
            return { status: (await once(child, "close"))[0] ?? 255, ...outcome };
        },
    };

    before(async () => {
        const { settings, secrets, assets } = await clusterOf({ pools: { spot: {}, other: {} } });
        plane = await startControlPlane(assets, ["etcd", "kube-apiserver", "kube-controller-manager"]);
        await plane.apply("manifests/rbac/");
        await eventually("the service account", () =>
            plane.api("/api/v1/namespaces/kube-system/serviceaccounts/default"),
        );
        files = bootFileRenderer(settings, secrets);
        const work = scratchFolder();
        release = unpackRelease(files.node("cp-1").installScript);
        const mapped = { WORK: work, OWN_API: plane.server, SEARCH_PATH: path.dirname(tool("kubectl")) };
        fs.appendFileSync(`${release}/release.env`, `${assignments(mapped)}\n`);
        fs.symlinkSync(release, `${work}/current`);
        access = { ...accessOf(settings), paths: { ...settings.paths, work }, timeoutSeconds: 60 };
    });
    after(() => plane?.stop());

    async function join(t, pool = "spot", nodeInfo?) {
        const member = await PoolMember.join(plane, `member-${++serial}`, pool, nodeInfo);
        t.after(() => member.powerOff());
        return member;
    }

    function update(node, script, { timeoutSeconds = 60, args = [] } = {}) {
        const lines: string[] = [];
        const onLine = (line) => lines.push(line);
        const result = updatePoolMember({
            via,
            access: { ...access, timeoutSeconds },
            pool: "spot",
            node,
            script,
            args,
            onLine,
        });
        result.catch(() => {});
        const says = (pattern) => eventually(`${pattern}`, () => lines.some((line) => pattern.test(line)));
        return { result, lines, says };
    }

    const ours = async (kinds = "jobs,secrets,pods") => {
        const query = ["-nkube-system", "get", kinds, "-lcluster-bootstrap/pool-update", "-ojson"];
        return JSON.parse(await plane.kubectl(query)).items;
    };
    const nothingIsLeft = () =>
        eventually("the Job to go with all that it had", async () => (await ours()).length === 0);
    const killVisit = () => process.kill(-visits.at(-1).pid, "SIGKILL");

    it("runs the script with its flags, shows its lines as they come, and keeps no copy", async (t) => {
        const member = await join(t);
        const args = ["--allow-older", `a b'$HOME %i $(id)`];
        const { result, says } = update(member.name, held.replace("echo begun", 'printf "%s\\n" "$@" begun'), { args });
        const { pod } = await member.startPod();
        await says(/^begun$/);

        assert.match(await member.run("ls /run"), /cluster-bootstrap/);
        const [[job], [secret]] = [await ours("jobs"), await ours("secrets")];
        assert.equal(secret.metadata.ownerReferences[0].uid, job.metadata.uid);
        assert.equal(pod.spec.containers[0].image, access.pauseImage);
        assert.ok(![token, btoa(held).slice(0, 40)].some((text) => JSON.stringify([job, pod]).includes(text)));
        assert.equal(await member.run(`grep -rl ${token.replace("a", "[a]")} /run /proc/[0-9]*/cmdline || true`), "");

        await member.run("touch /run/go");
        assert.deepEqual(await result, { status: 4, output: `${args.join("\n")}\nbegun\nended\n` });
        assert.doesNotMatch(await member.run("ls /run"), /cluster-bootstrap/);
        await nothingIsLeft();
    });

    it("gives the status and the last lines where the API cannot reach its kubelet", async (t) => {
        const member = await join(t);
        member.servesLogs = false;
        const { result, lines } = update(member.name, scriptOf("seq -f '%g seconds' 1000; exit 2"));
        await member.startPod();
        assert.equal((await result).status, 2);
        const missed = Number(/^\((\d+) lines could not be fetched/.exec(lines[0])[1]);
        assert.ok(missed < 900);
        const rest = Array.from({ length: 1000 - missed }, (_, index) => `${missed + index + 1} seconds`);
        assert.deepEqual(lines.slice(1), rest);
    });

    it("runs the script once, though its pod is lost and its Node is unready for a while", async (t) => {
        const member = await join(t);
        const { result, says } = update(member.name, held);
        const first = await member.startPod();
        await says(/^begun$/);
        await member.setReady(false);
        first.kill();
        await says(/to be Ready again/);
        await member.run("touch /run/go");
        await member.setReady(true);
        await member.startPod();
        assert.deepEqual(await result, { status: 4, output: "begun\nended\n" });
        assert.equal(await member.run("cat /run/runs"), "run\n");
        await nothingIsLeft();
    });

    it("finishes when its operator is killed, and the next run waits for that", async (t) => {
        const member = await join(t);
        const first = update(member.name, held);
        await member.startPod();
        await first.says(/^begun$/);
        killVisit();
        await assert.rejects(first.result, /Lost the connection to cp-1/);
        assert.deepEqual(await sweepPoolJobs(via, access), { removed: [], running: [member.name] });

        const second = update(member.name, scriptOf("echo second"));
        await second.says(/earlier update/);
        const [{ metadata }, ...others] = await ours("jobs");
        assert.deepEqual(others, []);
        await member.run("touch /run/go");
        await member.startPod();
        assert.deepEqual(await second.result, { status: 0, output: "second\n" });
        assert.deepEqual(await sweepPoolJobs(via, access), { removed: [metadata.name], running: [] });
        await nothingIsLeft();
    });

    it("leaves nothing in the cluster once the Job's time is up, with nobody watching", async (t) => {
        const member = await join(t);
        const { says } = update(member.name, held);
        const { ended } = await member.startPod();
        await says(/^begun$/);
        killVisit();
        await member.run("touch /run/go");
        await ended;
        const [{ metadata, spec }] = await ours("jobs");
        assert.ok(spec.ttlSecondsAfterFinished > 0 && spec.activeDeadlineSeconds > 0);
        await plane.kubectl([
            "-nkube-system",
            "patch",
            "job",
            metadata.name,
            '-p{"spec":{"ttlSecondsAfterFinished":1}}',
        ]);
        await nothingIsLeft();
    });

    it("is gone if its Node is deleted, before or meanwhile", async (t) => {
        const member = await join(t, "spot", { architecture: "arm64", osImage: "Debian GNU/Linux 13 (trixie)" });
        const { result } = update(member.name, held);
        const { spec } = await member.nextPod();
        assert.deepEqual(
            spec.volumes.flatMap(({ hostPath }) => hostPath?.path ?? []),
            ["/usr", "/lib"],
        );
        await plane.kubectl(["delete", "node", member.name]);
        assert.equal(await result, "gone");
        await nothingIsLeft();
        assert.equal(await update(member.name, held).result, "gone");
    });

    it("is an error if its pod never starts, or its Node stays unready", async (t) => {
        const member = await join(t);
        const impatient = () => update(member.name, held, { timeoutSeconds: 2 }).result;
        await assert.rejects(impatient(), /did not start on member-\d+ within 6 s/);
        await nothingIsLeft();
        const result = impatient();
        await member.nextPod();
        await member.setReady(false);
        await assert.rejects(result, /stopped being Ready during its update/);
        await nothingIsLeft();
        await assert.rejects(impatient(), /is not Ready, so it was not updated/);
    });

    it("gets no script but its own pool's", async (t) => {
        const member = await join(t, "other");
        const sent = visits.length;
        for (const { installScript } of [files.node("cp-1"), files.node("worker-1"), files.pool("other")])
            await assert.rejects(update(member.name, installScript).result, /not the install.sh of the pool spot/);
        await assert.rejects(update(member.name, held, { args: ["--reset"] }).result, /--reset/);
        assert.equal(visits.length, sent);
        await assert.rejects(update(member.name, files.pool("spot").installScript).result, /not a member of the pool/);
        assert.deepEqual(await ours(), []);
    });

    it("is drained of every pod but the one that updates it", async (t) => {
        const member = await join(t);
        const { result } = update(member.name, scriptOf("true"));
        await eventually("the pod", async () => (await ours("pods")).length > 0);
        const spec = { nodeName: member.name, containers: [{ name: "a", image: "a" }] };
        await plane.api("/api/v1/namespaces/kube-system/pods", {
            metadata: { name: "cluster-bootstrap-update-own" },
            spec,
        });
        const lines = `reconciler_kube() { "$KUBECTL" --kubeconfig "$CONFIG" --cache-dir "$CACHE" "$@"; }
            evict_pod() { echo evicted; }; evict_pods ${member.name}`;
        const variables = { KUBECTL: tool("kubectl"), CONFIG: plane.kubeconfig(), CACHE: scratchFolder() };
        assert.match(
            runShell(lines, variables).output,
            /^Pod kube-system\/cluster-bootstrap-update-own: no controller.*\n$/,
        );
        await plane.kubectl(["delete", "node", member.name]);
        assert.equal(await result, "gone");
    });
});
