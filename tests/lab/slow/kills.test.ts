// `apply` is killed, interrupted, run twice and given a bad setting. Each time the next one ends well.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import fc from "fast-check";
import { Lab, succeeded } from "../harness";
import { memberNames } from "../mistakes/support";
import { Operator, skipWithoutOperator } from "../operator";
import { applyAsPlanned, planOf, withoutLoss } from "../planned";

const controllers = ["c1", "c2", "c3"];
const seed = Number(process.env.SEED ?? 12);

describe("an apply that does not get to its end", { skip: skipWithoutOperator() }, () => {
    let lab: Lab;
    let operator: Operator;
    const step = (name, work) => it(name, (test) => lab.logging(() => work(test)));
    const start = (...flags) => operator.start(["apply", "cluster.yaml", "--yes", ...flags]);
    const pending = () =>
        Promise.all(lab.nodes.map((node) => node.run("ls /var/lib/cluster-bootstrap | grep -x pending || true")));

    /** Kills one run after each count of the machines' steps. A run that ends first fails this. */
    async function killAt(test, counts) {
        for (const count of counts) {
            const running = start();
            await running.says(new RegExp(`(?:^    [cw]\\d: [A-Z].*\\n[^]*?){${count}}`, "m"));
            running.kill("SIGKILL");
            const { status, stderr } = await running.ended;
            assert.equal(status, 128);
            test.diagnostic(`killed at: ${stderr.trim().split("\n").at(-1).trim()}`);
        }
    }

    before(async () => {
        lab = await Lab.create();
        await lab.logging(async () => {
            operator = await Operator.create(lab, [...controllers, "w1"]);
            lab.writeDescription(lab.describe(controllers, ["w1"], { ssh: { user: "ops" } }));
            await operator.edit({});
        });
    });
    after(() => lab.destroy());

    step("founds the cluster, though it is killed at seeded points", async (test) => {
        await killAt(test, fc.sample(fc.integer({ min: 8, max: 30 }), { seed, numRuns: 2, unbiased: true }));
        succeeded("apply", await start().ended);
        assert.deepEqual(await memberNames(lab.node("c1")), controllers);
        assert.deepEqual((await planOf(operator)).stages, []);
    });

    step("rotates the cluster CA under traffic, though it is killed at seeded points", async (test) => {
        const old = lab.asset("tls/ca.crt");
        await operator.edit({ pki: { rotation: { clusterCa: { generation: 2 } } } });
        const counts = fc.sample(fc.integer({ min: 5, max: 60 }), { seed, numRuns: 3, unbiased: true });
        const figures = await withoutLoss(operator, "w1", "kills", async () => {
            await killAt(test, counts);
            succeeded("apply", await start().ended);
        });
        test.diagnostic(figures);
        assert.notEqual(lab.asset("tls/ca.crt"), old);
        assert.deepEqual((await planOf(operator)).stages, []);
    });

    step("keeps a second operator out, and on Ctrl-C finishes its wave", async () => {
        cpSync(lab.stateDir, operator.file("other-state"), { recursive: true });
        await operator.edit({ kubeApiserverExtraFlags: ["--v=1"] });
        const running = start();
        await running.says(/c1: Staging/);
        const second = await start("--state", "other-state", "--asset-dir", "other-assets").ended;
        assert.equal(second.status, 1);
        assert.match(second.stderr, /Another apply or reset is under way: process \d+/);

        await running.says(/c2: Stopping kube-apiserver/);
        running.kill("SIGINT");
        const { status, stderr } = await running.ended;
        assert.equal(status, 130, stderr);
        assert.match(stderr, /c2: done after/);
        assert.deepEqual(await pending(), ["", "", "", ""]);
        const { stdout } = await operator.attempt("plan", "cluster.yaml", "--diff");
        assert.match(stdout, /^ +1\. Update c3\n[^]*^ +\+ +- "?--v=1/m);
    });

    step("is finished from another computer, which has the state and nothing else", async () => {
        cpSync(lab.stateDir, operator.file("copied-state"), { recursive: true });
        succeeded("apply", await start("--state", "copied-state", "--asset-dir", "copied-assets").ended);
        assert.deepEqual((await planOf(operator)).stages, []);
        assert.equal((await operator.attempt("plan")).status, 0);
    });

    step("stops at the first node that rolls back, and goes on once the description is mended", async () => {
        const apiServer = () => lab.node("c2").run("pgrep -x kube-apiserver");
        const running = await apiServer();
        await operator.edit({ kubeApiserverExtraFlags: ["--v=1", "--no-such-flag=1"] });
        const { status, stderr } = await start().ended;
        assert.equal(status, 1);
        assert.match(
            stderr,
            /error: c1 did not turn healthy[^]*unknown flag: --no-such-flag[^]*Rolled back, and healthy/,
        );
        assert.equal(await apiServer(), running);
        assert.match((await operator.attempt("plan")).stdout, /Update c1\n +restarts kube-apiserver\n/);

        await operator.edit({ kubeApiserverExtraFlags: ["--v=1"] });
        await applyAsPlanned(operator);
    });

    step("brings back a quorum that has stopped, and then a worker with a new disk", async () => {
        for (const name of ["c1", "c2"])
            await lab.node(name).run("rm /etc/kubernetes/manifests/etcd.yaml; while pgrep -x etcd; do sleep 0.2; done");
        await operator.wipe("w1");
        const { stdout } = await start().ended;
        assert.match(stdout, /Bring the API back\n +1\. Repair c1, c2\n[^]*Forget the lost w1[^]*Join w1/);
        assert.deepEqual((await planOf(operator)).stages, []);
    });
});
