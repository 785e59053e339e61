import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { actionsOf, planWaves } from "../../../core/planner";
import { judgeNodes } from "../../../operations/status/judge/nodes";
import { modelOf, phases, wantedOf } from "./model";

const goal = { kubernetes: "1.33.4", etcd: "3.5.33", rotation: phases() };
const usual = { goal, controllers: ["c1", "c2", "c3"], workers: ["w1"] };

describe("a plan after a disaster", () => {
    it("names recover and the survivor when the quorum is lost", () => {
        const [model, wanted] = [modelOf(usual), wantedOf(usual)];
        for (const name of ["c1", "c3"]) model.dead.add(name);
        const { problems } = planWaves(wanted, model.observe(wanted));
        assert.match(problems.find(({ path }) => path === "etcd").message, /recover --from c2,/);
    });

    it("forgets controllers that etcd has let go, though their Nodes are still Ready", () => {
        const [model, wanted] = [modelOf(usual), wantedOf({ ...usual, controllers: ["c1"] })];
        model.dead = new Set(["c2", "c3"]);
        model.members = new Set(["c1"]);
        const observed = model.observe(wanted);
        for (const name of ["c2", "c3"]) observed.nodes[name].ready = true;
        const { problems, stages } = planWaves(wanted, observed);
        assert.deepEqual(problems, []);
        assert.deepEqual(
            stages[0].waves.slice(0, 2).map(({ title }) => title),
            ["Forget the lost c2", "Forget the lost c3"],
        );
    });

    it("resets and joins a forgotten worker that has missed a rotation, and no worker that may be in use", () => {
        const later = { ...usual, goal: { ...goal, rotation: phases(0, { clusterCa: 3 }) } };
        function planFor(clusterCa, hasNode = false) {
            const [model, wanted] = [modelOf(later), wantedOf(later)];
            const observed = model.observe(wanted);
            observed.machines.w1.position.rotation = { clusterCa };
            if (!hasNode) delete observed.nodes.w1;
            const { stages, problems } = planWaves(wanted, observed);
            return problems[0]?.message ?? stages[0].waves.slice(0, 2).map(({ title }) => title);
        }
        assert.deepEqual(planFor(0), ["Reset w1, which has missed a rotation", "Join w1"]);
        assert.equal(planFor(2)[0], "Repair w1");
        assert.match(planFor(0, true), /Run cluster-bootstrap reset w1/);
        assert.match(planFor(null), /keys that this state does not hold/);
    });

    it("restarts the programs of all controllers together when their certificates have expired", () => {
        const [model, plain] = [modelOf(usual), wantedOf(usual)];
        const formerly = { etcd: "runs", "kube-scheduler": "runs" };
        const wanted = { ...plain, releaseAt: (...args) => ({ ...plain.releaseAt(...args), formerly }) };
        const { machines } = model.observe(wanted);
        for (const name of usual.controllers) machines[name].down = ["certificates"];
        const { stages } = planWaves(wanted, { machines });
        assert.equal(stages[0].waves[0].title, "Repair c1, c2, c3");
        assert.deepEqual(actionsOf(stages)[0].restarts, ["etcd", "kube-scheduler"]);
    });
});

it("status says how a silent worker and a silent member come back, and nothing of a node that reports", () => {
    const nodes = [
        { name: "w1", ready: false, silent: true },
        { name: "w2", ready: false, silent: false },
        { name: "spot-a", ready: false, silent: true, pool: "spot" },
    ];
    const [worker, member, ...rest] = judgeNodes(["w1", "w2"], nodes).failing;
    assert.match(worker, /^w1: .*"apply".*"reset"/);
    assert.match(member, /^spot-a: .*delete its Node and reboot it/);
    assert.deepEqual(rest, ["w1: not ready", "w2: not ready", "spot-a: not ready"]);
});
