import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { planWaves } from "../../../core/planner";
import { formatProblem } from "../../../core/problems";
import { Model, modelOf, phases, wantedOf } from "./model";

const goal = { kubernetes: "1.33.4", etcd: "3.5.33", rotation: phases() };
const usual = { goal, controllers: ["c1", "c2", "c3"], workers: ["w1"], pools: ["spot"] };
const withGoal = (changes) => ({ goal: { ...goal, ...changes } });
const upgraded = withGoal({ kubernetes: "1.34.3" });

/** `fault` changes the cluster, and `tamper` what is seen of it. */
function planFor(changes, { fault, tamper, from = usual, members = {}, ...options } = {}) {
    const [model, wanted] = [modelOf(from, members), wantedOf({ ...usual, ...changes })];
    fault?.(model);
    const observed = model.observe(wanted);
    tamper?.(observed);
    return planWaves(wanted, observed, options);
}

const titles = ({ stages, problems }) => [
    ...problems.map(formatProblem),
    ...stages.flatMap(({ waves }) => waves.map(({ title }) => title.replace(/^Check health.*/, "Check"))),
];

function assertBlocked(plan, reason) {
    assert.deepEqual(plan.stages, []);
    assert.match(plan.problems.map(formatProblem).join("\n"), reason);
}

describe("a plan", () => {
    it("is empty for a cluster that is what the description says", () => assert.deepEqual(titles(planFor({})), []));

    it("only renders where the machines are right and the asset folder is not", () => {
        const wanted = { ...wantedOf(usual), isRendered: false };
        assert.deepEqual(
            planWaves(wanted, modelOf(usual).observe(wanted)).stages.map(({ waves }) => waves),
            [[]],
        );
    });

    it("starts the founders together", () => {
        const wanted = wantedOf(usual);
        assert.deepEqual(titles(planWaves(wanted, new Model().observe(wanted))), [
            "Found the cluster on c1, c2, c3",
            "Join w1",
            "Check",
        ]);
    });

    it("takes a snapshot, then the controllers, then workers and pools in batches", () => {
        const plan = planFor(upgraded, { members: { p1: "spot", p2: "spot" }, workersAtOnce: 2 });
        assert.deepEqual(titles(plan), [
            "Save a snapshot of etcd on c1",
            "Update c1",
            "Update c2",
            "Update c3",
            "Update w1, p1",
            "Update p2",
            "Check",
        ]);
    });

    it("repairs, and checks that, before it changes anything", () => {
        const plan = planFor(upgraded, { fault: (model) => (model.machines.c3.down = ["etcd"]) });
        assert.deepEqual(titles(plan).slice(0, 4), [
            "Repair c3",
            "Check that the repairs hold",
            "Check",
            "Save a snapshot of etcd on c1",
        ]);
    });

    it("removes a dead controller before its successor joins, and one that runs after", () => {
        const changes = { controllers: ["c1", "c2", "c4"] };
        const dead = planFor(changes, { fault: (model) => model.dead.add("c3") });
        assert.deepEqual(titles(dead), [
            "Forget the lost c3",
            "Join c4",
            "Update w1",
            "Update c1",
            "Update c2",
            "Check",
        ]);
        assert.match(dead.warnings.map(formatProblem).join(), /nodes\.c3: .* is not reset/);
        const alive = [
            "Join c4",
            "Update w1",
            "Update c1",
            "Update c2",
            "Remove c3",
            "Tidy up from c1",
            "Tidy up from c2",
            "Tidy up from c4",
            "Check",
        ];
        assert.deepEqual(titles(planFor(changes)), alive);
    });

    it("stops for users' pods before the CA signs and before the service-account key goes", () => {
        const tamper = (observed) => (observed.tokenPods = ["default/web"]);
        const plan = planFor(withGoal({ rotation: phases(3) }), { tamper });
        const gates = plan.stages.map(({ waves }) => waves[0].actions[0].roots);
        assert.deepEqual(gates, [undefined, ["clusterCa"], ["serviceAccountKey"]]);
        assert.match(plan.warnings.map(formatProblem).join(), /stops before .*default\/web/);
    });

    it("leaves workers out of the roots that they do not have", () => {
        assert.deepEqual(titles(planFor(withGoal({ rotation: phases(0, { etcdCa: 1 }) }))), [
            "Update c1",
            "Update c2",
            "Update c3",
            "Check",
        ]);
    });

    it("is cut to one stage by step, and to some machines by only", () => {
        const far = withGoal({ kubernetes: "1.35.0" });
        const [step, only] = [planFor(far, { step: true }), planFor(far, { only: ["c2"] })];
        assert.deepEqual([step.stages.map((it) => it.step.kubernetes), step.isPartial], [["1.34.10"], true]);
        assert.deepEqual(
            [titles(only), only.isPartial],
            [["Save a snapshot of etcd on c1", "Update c2", "Check"], true],
        );
        assert.equal(planFor(upgraded, { step: true }).isPartial, false);
        const fault = (model) => model.dead.add("w1");
        assert.deepEqual(titles(planFor({ flavour: "other" }, { fault, only: ["c1"] })), ["Update c1", "Check"]);
    });

    it("warns of options that have no effect", () => {
        const { warnings } = planFor(upgraded, { via: ["1.35.1"], restartWorkloads: true });
        assert.deepEqual(
            warnings.map(({ path }) => path),
            ["via", "restartWorkloads"],
        );
    });
});

describe("no plan is made", () => {
    const dropped = { ...usual, ...withGoal({ rotation: phases(3) }) };
    const position = (name, changes) => ({ tamper: ({ machines }) => Object.assign(machines[name].position, changes) });
    const wipe = (...names) => ({ fault: (model) => names.forEach((name) => model.wipe(name)) });
    const cases = {
        "while a machine cannot be reached": [
            {},
            { fault: (model) => model.dead.add("w1") },
            /^nodes\.w1: It is off\. If it is gone/,
        ],
        "while a script runs": [
            {},
            { tamper: ({ machines }) => (machines.c2.busy = true) },
            /^nodes\.c2: is in the middle/,
        ],
        "for a machine of another name": [
            {},
            position("c2", { name: "c9" }),
            /^nodes\.c2: is the machine that runs as c9/,
        ],
        "for a machine of another role": [
            {},
            position("w1", { role: "controller" }),
            /^nodes\.w1: runs as a controller/,
        ],
        "for another etcd address": [
            {},
            position("c2", { etcdPeer: "elsewhere" }),
            /^nodes\.c2: is in etcd as elsewhere/,
        ],
        "for another cluster's keys": [
            {},
            position("w1", { rotation: { clusterCa: null } }),
            /^nodes\.w1: runs on keys that this state does not hold/,
        ],
        "for a worker that slept through a rotation": [
            dropped,
            { from: dropped, ...position("w1", { rotation: { clusterCa: 0 } }) },
            /reset w1, and it joins anew/,
        ],
        "for a lower minor": [
            withGoal({ kubernetes: "1.32.3", etcd: "3.4.16" }),
            {},
            /^kubernetesVersion: .*\netcd\.version: /,
        ],
        "that revives a dropped key": [
            {},
            { from: dropped },
            /^pki\.rotation\.clusterCa: would trust a key again.*generation: 2/,
        ],
        "without most of etcd's data": [{}, wipe("c1", "c2"), /^etcd: has no quorum, and the data of c1, c2 is gone/],
        "that founds a second cluster beside running workers": [
            {},
            wipe("c1", "c2", "c3"),
            /^nodes: has only bare controllers/,
        ],
        "for a bare machine in place of a member that runs": [
            {},
            { tamper: ({ machines }) => Object.assign(machines.c3, { boot: "bare", position: undefined }) },
            /^nodes\.c3: is bare, but etcd's member c3 runs/,
        ],
        "that leaves keys on a machine that runs": [
            { workers: [] },
            { tamper: ({ machines }) => (machines.w1 = "No.") },
            /^nodes\.w1: has left the description and still runs/,
        ],
        "that cuts a pool's member off": [
            upgraded,
            { members: { p1: "spot" }, fault: (model) => model.dead.add("p1") },
            /^pools\.spot: p1 is not Ready/,
        ],
        "in which a worker overtakes the controllers": [upgraded, { only: ["c1", "w1"] }, /^only: .*name c2, c3 too/],
        "for a name that the description lacks": [
            {},
            { only: ["spo"] },
            /^only: spo is no node or pool .* Did you mean spot\?/,
        ],
        "without a controller": [{ controllers: [] }, {}, /^nodes: has no controller/],
    };
    for (const [name, [changes, options, reason]] of Object.entries(cases))
        it(name, () => assertBlocked(planFor(changes, options), reason));

    it("with none of the controllers that run", () => {
        const [model, wanted] = [modelOf(usual), wantedOf({ ...usual, controllers: ["c4"] })];
        const observed = {
            machines: {
                ...model.observe(wantedOf(usual)).machines,
                ...new Model().observe(wantedOf({ goal, controllers: ["c4"] })).machines,
            },
        };
        assertBlocked(planWaves(wanted, observed), /has none of the controllers that run \(c1, c2, c3\)/);
    });
});
