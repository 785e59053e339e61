// The parts of `npm run lab:faults` that need no lab: its draws, and its judgement of what the client saw.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { blows, drawRounds, fits, givenRounds, isSlip, operations, slips, titleOf } from "../lab/faults/draws";
import { Ledger, type Sighting } from "../lab/faults/ledger";

const seeds = (count: number) => Array.from({ length: count }, (_, at) => at + 1);

describe("the campaign's draws", () => {
    it("are the same for a seed however many rounds follow, and others for another seed", () => {
        for (const seed of seeds(8)) assert.deepEqual(drawRounds(seed, 5), drawRounds(seed, 30).slice(0, 5));
        assert.equal(new Set(seeds(8).map((seed) => drawRounds(seed, 5).map(titleOf).join())).size, 8);
    });

    it("cover every operation and every fault in five rounds of the seeds 1 to 8", () => {
        const rounds = seeds(8).flatMap((seed) => drawRounds(seed, 5));
        assert.equal(rounds.length, 40);
        assert.deepEqual(new Set(rounds.map(({ operation }) => operation)), new Set(operations));
        const kinds = rounds.flatMap(({ faults }) => faults.map(({ kind }) => kind));
        assert.deepEqual(new Set(kinds), new Set([...blows, ...slips]));
    });

    it("give each round the cluster that the last one left, and one blow that can happen in it", () => {
        for (const rounds of seeds(100).map((seed) => drawRounds(seed, 20))) {
            for (const [at, { operation, before, after, faults }] of rounds.entries()) {
                if (operation !== "boot") assert.deepEqual(before, rounds[at - 1].after);
                assert.ok(after.controllers.some((name) => before.controllers.includes(name)));
                assert.ok(after.workers.length > 0);
                const [blow, ...more] = faults.filter(({ kind }) => !isSlip(kind));
                assert.deepEqual(more, []);
                assert.ok(faults.every(({ kind }) => fits(kind, operation, blow.kind)));
            }
        }
    });

    it("can be given by their titles, and a title that cannot be played is refused", () => {
        const drawn = drawRounds(1, 9);
        const given = givenRounds(1, drawn.map(titleOf), drawn[0].before.controllers.length);
        assert.deepEqual(given, drawn);
        assert.throws(() => givenRounds(1, ["renew:flood"], 3), /"flood" is none of: power-cut/);
        assert.throws(() => givenRounds(1, ["renew:failing-mirror"], 3), /cannot happen/);
        assert.throws(() => givenRounds(1, ["renew:killed+blackout"], 3), /at most one/);
    });
});

describe("the campaign's ledger", () => {
    function ledgerOf(...sightings: [Sighting["type"], string, number][]): Ledger {
        const ledger = new Ledger();
        for (const [type, value, at] of sightings) ledger.add({ type, value, at, server: "c1" });
        return ledger;
    }

    it("finds a second cluster by either identity, and a read that misses a write", () => {
        assert.deepEqual(ledgerOf(["cluster", "a", 1], ["etcd", "x", 1], ["etcd", "x", 2]).problems(), []);
        assert.match(ledgerOf(["cluster", "a", 1], ["cluster", "b", 2]).problems().join(), /second cluster/);
        assert.match(ledgerOf(["etcd", "x", 1], ["etcd", "y", 2], ["etcd", "x", 3]).problems().join(), /second/);
        assert.match(ledgerOf(["missed", "a", 1]).problems().join(), /did not have the acknowledged write a/);
    });

    it("excuses what a restore undoes, and nothing before or after it", () => {
        const ledger = ledgerOf(
            ["written", "before", 1],
            ["written", "undone", 15],
            ["written", "after", 21],
            ["missed", "undone", 15],
            ["etcd", "x", 1],
            ["etcd", "x", 15],
            ["etcd", "y", 21],
        );
        ledger.noteRestore(10, 20);
        assert.deepEqual([ledger.acknowledged(), ledger.problems()], [["before", "after"], []]);
        ledger.add({ type: "etcd", value: "x", at: 22, server: "c2" });
        assert.match(ledger.problems().join(), /second cluster: etcd y at c1, and x at c2/);
    });
});
