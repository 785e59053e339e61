// The script that ClusterRollout sends to a controller for a pool. etcd, the API server, the controller manager and
// kubectl are real. See PoolMember for the members, whose reports of their files the test makes.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { bootFileRenderer } from "../../../core/boot";
import { poolRolloutScript } from "../../../core/rollout/pools";
import { assignments } from "../../../core/shell";
import { unpackRelease } from "../../core/node/support";
import { clusterOf, type ControlPlane, eventually, startControlPlane } from "../../support/control-plane";
import { scratchFolder } from "../../support/folders";
import { PoolMember } from "../../support/pool-member";
import { skipWithout, tool } from "../../support/tools";

const skip = skipWithout("root", "unshare", "nsenter", "etcd", "kube-apiserver", "kubectl");
/** No real script runs outside the lab. */
const held = "#!/bin/bash\nDIGEST=new\necho begun; until [ -s /run/go ]; do sleep 0.1; done; exit $(</run/go)\n";

describe("a pool's rollout", { skip }, () => {
    let plane: ControlPlane, settings;

    before(async () => {
        const cluster = await clusterOf({});
        plane = await startControlPlane(cluster.assets, ["etcd", "kube-apiserver", "kube-controller-manager"]);
        await plane.apply("manifests/rbac/");
        await eventually("the service account", () =>
            plane.api("/api/v1/namespaces/kube-system/serviceaccounts/default"),
        );
        const work = scratchFolder();
        const release = unpackRelease(bootFileRenderer(cluster.settings, cluster.secrets).node("cp-1").installScript);
        const mapped = { WORK: work, OWN_API: plane.server, SEARCH_PATH: path.dirname(tool("kubectl")) };
        fs.appendFileSync(`${release}/release.env`, `${assignments(mapped)}\n`);
        fs.symlinkSync(release, `${work}/current`);
        settings = { ...cluster.settings, paths: { ...cluster.settings.paths, work } };
    });
    after(() => plane?.stop());

    const report = ({ name }, digest) =>
        plane.kubectl(["annotate", "--overwrite", "node", name, `cluster-bootstrap/files=${digest}`]);

    async function join(t, name, pool, digest?) {
        const member = await PoolMember.join(plane, name, pool);
        t.after(() => member.powerOff());
        if (digest) await report(member, digest);
        return member;
    }

    async function roll(t, pool, atOnce) {
        const child = spawn("bash", ["-s"], { detached: true });
        t.after(() => child.exitCode === null && process.kill(-child.pid, "SIGKILL"));
        let output = "";
        for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
        child.stdin.end(poolRolloutScript(settings, pool, held, atOnce));
        return { status: (await once(child, "close"))[0], output };
    }

    async function finish(member, status, digest?) {
        const { ended } = await member.startPod();
        if (digest) await report(member, digest);
        await member.run(`echo ${status} >/run/go`);
        await ended;
    }

    const ours = async (kinds) =>
        JSON.parse(await plane.kubectl(["-nkube-system", "get", kinds, "-lcluster-bootstrap/pool-update", "-ojson"]))
            .items;
    const jobsAreOn = (...names) =>
        eventually(`Jobs on ${names}`, async () => {
            const nodes = (await ours("jobs")).map(({ spec }) => spec.template.spec.nodeName);
            return nodes.sort().join() === names.join();
        });

    it("does nothing without a member that is Ready and outdated, and names the unready", async (t) => {
        await join(t, "a-current", "a", "new");
        await (await join(t, "a-down", "a", "old")).setReady(false);
        const done = (pool) => `Every Ready member of the pool ${pool} has its files.\n`;
        assert.deepEqual(await roll(t, "empty", 1), { status: 0, output: done("empty") });
        const { status, output } = await roll(t, "a", 1);
        assert.equal(status, 0);
        assert.match(output, new RegExp(`^${done("a")}Not Ready, and so left on other files: a-down\\. `));
        assert.deepEqual(await ours("jobs"), []);
    });

    it("updates two at a time while members come and go, and leaves nothing", async (t) => {
        const [first, , third] = [
            await join(t, "b1", "b", "old"),
            await join(t, "b2", "b"),
            await join(t, "b3", "b", "old"),
        ];
        await join(t, "stranger", "other", "old");
        const result = roll(t, "b", 2);
        await jobsAreOn("b1", "b2");
        const late = await join(t, "b0", "b", "old");
        await finish(first, 0, "new");
        await jobsAreOn("b2");
        await plane.kubectl(["delete", "node", "b2"]);
        await jobsAreOn("b0", "b3");
        await Promise.all([finish(late, 0, "new"), finish(third, 0, "new")]);
        const { status, output } = await result;
        assert.equal(status, 0, output);
        const lines = ["b0: begun", "b1: begun", "b2: It has left the cluster.", "b3: begun"];
        assert.deepEqual(output.match(/^b\d: .*/gm).sort(), lines);
        await eventually("the Jobs to go", async () => (await ours("jobs,secrets,pods")).length === 0);
    });

    it("stops with the status of a member that rolls back, once the other of its batch has ended", async (t) => {
        const [first, second] = [await join(t, "c1", "c", "old"), await join(t, "c2", "c", "old")];
        await join(t, "c3", "c", "old");
        const result = roll(t, "c", 2);
        await finish(first, 4);
        await jobsAreOn("c2");
        await finish(second, 0, "new");
        const { status, output } = await result;
        assert.equal(status, 4);
        assert.match(output, /The update of c1 ended with status 4/);
        assert.match(output, /^c2: begun$/m);
        assert.doesNotMatch(output, /c3|Every/);
    });

    it("does not go round for ever with a member that never reports the files", async (t) => {
        const member = await join(t, "d1", "d", "old");
        const result = roll(t, "d", 1);
        await finish(member, 0);
        const { status, output } = await result;
        assert.equal(status, 1);
        assert.match(output, /d1 does not report the pool's files/);
    });
});
