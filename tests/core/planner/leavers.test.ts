// A Node stays Ready for most of a minute after its machine has been reset or wiped.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { actionsOf, planWaves } from "../../../core/planner";
import { modelOf, phases, wantedOf } from "./model";

const goal = { kubernetes: "1.33.4", etcd: "3.5.33", rotation: phases() };
const usual = { goal, controllers: ["c1", "c2", "c3"], workers: ["w1"] };

function planWithBare(name, changes, isInEtcd = false) {
    const [model, wanted] = [modelOf(usual), wantedOf({ ...usual, ...changes })];
    model.wipe(name);
    if (!isInEtcd) model.members.delete(name);
    const observed = model.observe(wanted);
    observed.nodes[name].ready = true;
    for (const member of observed.members) member.healthy = true;
    return planWaves(wanted, observed);
}

describe("a machine that has left and is bare, while its Node is still Ready", () => {
    for (const [name, changes] of Object.entries({ w1: { workers: [] }, c3: { controllers: ["c1", "c2"] } })) {
        it(`is forgotten at once, with no word of keys on its disk: ${name}`, () => {
            const { problems, warnings, stages } = planWithBare(name, changes);
            assert.deepEqual([problems, warnings], [[], []]);
            const { kind, machine, drains, resets } = actionsOf(stages)[0];
            assert.deepEqual([kind, machine, drains, resets], ["remove", name, false, false]);
        });
    }

    it("is another machine if its member of etcd answers", () => {
        const { problems } = planWithBare("c3", { controllers: ["c1", "c2"] }, true);
        assert.match(problems[0].message, /still runs/);
    });
});
