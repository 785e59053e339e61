import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { actionsOf, planWaves } from "../../../core/planner";
import { modelOf, phases, wantedOf } from "./model";

const goal = { kubernetes: "1.33.4", etcd: "3.5.33", rotation: phases() };
const usual = { goal, controllers: ["c1", "c2", "c3"], workers: ["w1"], pools: [] };

function planFor(roles, options = {}) {
    const wanted = wantedOf({ ...usual, goal: { ...goal, kubernetes: "1.34.3" } });
    const observed = modelOf(usual).observe(wanted);
    for (const [name, role] of Object.entries(roles)) observed.machines[name].controller.fullEtcd = role;
    for (const member of observed.members) member.healthy = false;
    return planWaves(wanted, observed, options);
}

describe("the plan for a full etcd", () => {
    it("takes one member at a time, the leader last, and leaves all else for later", () => {
        const { stages, isProvisional } = planFor({ c1: "leader", c2: "follower", c3: "follower" });
        assert.deepEqual(
            actionsOf(stages).map(({ kind, machine }) => `${kind} ${machine}`),
            ["defragment c2", "defragment c3", "defragment c1", "disarm c1"],
        );
        assert.deepEqual([stages[0].waves.length, stages[0].step.kubernetes, isProvisional], [4, "1.33.4", true]);
    });

    it("touches no controller behind the back of `only`", () => {
        const { stages, problems } = planFor({ c1: "leader" }, { only: ["w1"] });
        assert.deepEqual([stages, problems.map(({ path }) => path)], [[], ["only"]]);
    });
});
