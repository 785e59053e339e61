import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { planWaves } from "../../../core/planner";
import { roots } from "../../../core/pki/types";
import { minor, Model, modelOf, phases, wantedOf } from "./model";

const controllers = ["c1", "c2", "c3", "c4", "c5"];
const workers = ["w1", "w2", "w3"];
const etcdReleases = ["3.4.16", "3.5.16", "3.5.33", "3.6.5", "3.6.12", "3.7.0"];
const kmsStates = [undefined, "a@/a/s", "b@/b/s", "own,a@/a/s", "a@/a/s,own", "a@/a/s,b@/b/s", "b@/b/s,a@/a/s"];

const ordered = (...choices) =>
    fc
        .tuple(fc.nat(choices.length - 1), fc.nat(choices.length - 1))
        .map((pair) => pair.sort().map((at) => choices[at]));

const journeys = fc.record({
    kubernetes: ordered("1.32.3", "1.33.4", "1.33.7", "1.34.3", "1.35.0", "1.37.1"),
    etcd: ordered(...etcdReleases),
    rotations: fc.tuple(...roots.map(() => ordered(0, 1, 2, 3, 4, 6))),
    kms: fc.tuple(fc.constantFrom(...kmsStates), fc.constantFrom(...kmsStates)),
    controllers: fc.tuple(fc.subarray(controllers, { minLength: 1 }), fc.subarray(controllers)),
    workers: fc.tuple(fc.subarray(workers), fc.subarray(workers)),
    poolSize: fc.nat(3),
    lag: fc.nat(2),
    flavour: fc.constantFrom("plain", "other"),
    workersAtOnce: fc.integer({ min: 1, max: 3 }),
    // Before each run: faults, and the wave at which the run is killed.
    runs: fc.array(
        fc.record({
            faults: fc.array(
                fc.tuple(
                    fc.constantFrom("kubelet", "etcd", "drift", "disk", "data", "death"),
                    fc.constantFrom(...controllers, ...workers),
                ),
                { maxLength: 4 },
            ),
            waves: fc.nat(14),
        }),
        { maxLength: 5 },
    ),
});

function descriptionsOf(journey) {
    const step = (end) => ({
        kubernetes: journey.kubernetes[end],
        etcd: journey.etcd[end],
        rotation: Object.fromEntries(roots.map((root, at) => [root, journey.rotations[at][end]])),
        ...(journey.kms[end] && { kms: journey.kms[end] }),
    });
    const [before, others] = journey.controllers;
    return [
        { goal: step(0), controllers: before, workers: journey.workers[0], pools: ["spot"] },
        {
            goal: step(1),
            controllers: [...new Set([before[0], ...others])].sort(),
            workers: journey.workers[1],
            pools: ["spot"],
            flavour: journey.flavour,
        },
    ];
}

/** Any fault after which most members that stay still have their data. Past that, only a backup helps. */
function strike(model, wanted, [fault, name]) {
    const machine = model.machines[name];
    if (!machine) return;
    const stays = (it) => it in wanted.nodes;
    const kept = [...model.members].filter((it) => it !== name && stays(it) && model.machines[it]?.hasData);
    const isSpare = machine.role === "worker" || kept.length * 2 > model.members.size;
    if (fault === "kubelet") machine.down = [...machine.down, "kubelet"];
    if (fault === "drift") machine.drift = ["/file"];
    const staysMostly =
        [...model.members].filter((it) => stays(it) && model.machines[it]?.hasData).length * 2 > model.members.size;
    if (fault === "etcd" && machine.role === "controller" && staysMostly) machine.down = [...machine.down, "etcd"];
    if (fault === "disk" && isSpare && stays(name)) model.wipe(name);
    if (fault === "data" && isSpare && machine.role === "controller") machine.hasData = false;
    if (fault === "death" && isSpare && !stays(name)) model.dead.add(name);
}

function assertArrived(model, wanted) {
    assert.deepEqual(planWaves(wanted, model.observe(wanted)).stages, []);
    const named = Object.keys(model.nodes).filter((name) => !model.nodes[name].pool);
    assert.deepEqual(named.sort(), Object.keys(wanted.nodes).sort());
    assert.deepEqual(
        [...model.members].sort(),
        named.filter((name) => wanted.nodes[name].role === "controller"),
    );
    for (const [name, { digest, pool, down, drift, retiring }] of Object.entries<object>(model.machines)) {
        if (model.dead.has(name)) continue;
        const expected = {
            digest: wanted.releaseAt(wanted.goal, { name: pool ?? name }).digest,
            down: [],
            drift: [],
            retiring: false,
        };
        assert.deepEqual({ digest, down, drift, retiring }, expected, name);
    }
}

test("from any state, and wherever runs are killed, the plan reaches the goal without harm to quorum, skew or trust", () => {
    const seen = new Set();
    const property = fc.property(journeys, (journey) => {
        const [from, to] = descriptionsOf(journey);
        const model = modelOf(
            from,
            Object.fromEntries(["p1", "p2", "p3"].slice(0, journey.poolSize).map((name) => [name, "spot"])),
        );
        const behind = `1.${Math.max(32, minor(from.goal.kubernetes) - journey.lag)}.0`;
        if (model.machines.w1) model.place("w1", "worker", { ...from.goal, kubernetes: behind }, wantedOf(from));
        const wanted = wantedOf(to);
        function plan() {
            const made = planWaves(wanted, model.observe(wanted), { workersAtOnce: journey.workersAtOnce });
            assert.deepEqual(made.problems, []);
            for (const { kind } of made.stages.flatMap(({ waves }) => waves).flatMap(({ actions }) => actions))
                seen.add(kind);
            return made;
        }
        for (const { faults, waves } of journey.runs) {
            for (const fault of faults) strike(model, wanted, fault);
            model.run(plan(), wanted, waves);
        }
        const last = plan();
        model.run(last, wanted);
        if (last.isProvisional) model.run(plan(), wanted);
        assertArrived(model, wanted);
    });
    fc.assert(property, { seed: 12, numRuns: Number(process.env.RUNS ?? 200) });
    assert.deepEqual([...seen].sort(), [
        "access",
        "health",
        "join",
        "remove",
        "repair",
        "retire",
        "snapshot",
        "update",
        "workloads",
    ]);
});

test("bare machines become a cluster, whoever the founders are and wherever the run is killed", () => {
    const clusters = fc.tuple(
        fc.subarray(controllers, { minLength: 1 }),
        fc.subarray(workers),
        fc.integer({ min: 1, max: 5 }),
        fc.nat(6),
    );
    const property = fc.property(clusters, ([some, others, founders, waves]) => {
        const goal = { kubernetes: "1.34.3", etcd: "3.6.5", rotation: phases(3) };
        const [model, wanted] = [
            new Model(),
            wantedOf({ goal, controllers: some, workers: others, founders: some.slice(-founders) }),
        ];
        for (const count of [waves, Infinity]) model.run(planWaves(wanted, model.observe(wanted)), wanted, count);
        assertArrived(model, wanted);
    });
    fc.assert(property, { seed: 12, numRuns: 100 });
});

test("Secrets stay readable through migrations that are killed, struck and given another goal on the way", () => {
    const state = fc.constantFrom(...kmsStates);
    const fault = fc.tuple(
        fc.constantFrom("kubelet", "etcd", "drift", "disk", "data"),
        fc.constantFrom(...controllers),
    );
    const runs = fc.array(fc.tuple(state, fc.nat(3), fc.array(fault, { maxLength: 2 }), fc.nat(12)), { minLength: 1 });
    const property = fc.property(state, fc.subarray(controllers, { minLength: 1 }), runs, (start, some, attempts) => {
        const describe = (kms, encryptionKey) => ({
            goal: { kubernetes: "1.34.3", etcd: "3.6.5", rotation: phases(0, { encryptionKey }), ...(kms && { kms }) },
            controllers: some,
            workers: ["w1"],
        });
        const model = modelOf(describe(start, 0));
        let [wanted, position] = [undefined, 0];
        function run(waves = Infinity) {
            const plan = planWaves(wanted, model.observe(wanted));
            assert.deepEqual(plan.problems, []);
            model.run(plan, wanted, waves);
            return plan;
        }
        for (const [kms, rotated, faults, waves] of attempts) {
            position = Math.max(position, rotated);
            wanted = wantedOf(describe(kms, position));
            for (const each of faults) strike(model, wanted, each);
            run(waves);
        }
        if (run().isProvisional) run();
        assertArrived(model, wanted);
        const last = wanted.goal.kms ?? "own";
        if (!last.includes(",")) assert.deepEqual([...model.encrypters], [last]);
    });
    fc.assert(property, { seed: 12, numRuns: Number(process.env.RUNS ?? 200) });
});
