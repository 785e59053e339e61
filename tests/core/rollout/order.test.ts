import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { rolloutOrder } from "../../../core/rollout/order";
import { externalEtcd, settingsOf, standard } from "../../support/clusters";

const workers = (count) =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => [`w${at + 1}`, { role: "worker" }]));
const { "cp-1": first, "cp-2": second, "cp-3": third } = standard.nodes;
const controllers = { "cp-3": third, "cp-1": first, "cp-2": second };
const orderOf = (changes, skip = [], atOnce = 1) =>
    rolloutOrder(settingsOf({ nodes: { ...workers(2), ...controllers }, ...changes }), skip, atOnce);
const turns = ({ runs }) => runs.map(({ node, after }) => `${after.join()}>${node}`).join(" ");

describe("a rollout's order", () => {
    it("boots the founders first, and changes controllers, workers and pools in turn", () => {
        const order = orderOf({ etcd: { founders: ["cp-2"] }, pools: { b: {}, a: {} } });
        assert.deepEqual([order.boots, order.founders], [["cp-2", "cp-1", "cp-3"], ["cp-2"]]);
        assert.equal(turns(order), ">cp-1 cp-1>cp-2 cp-2>cp-3 cp-3>w1 w1>w2");
        assert.deepEqual([order.last, order.pools, order.warnings], [["w2"], ["a", "b"], []]);
        assert.deepEqual(orderOf({ etcd: externalEtcd.etcd }).founders, ["cp-1", "cp-2", "cp-3"]);
    });

    it("runs as many workers together as it may, and leaves out what is skipped", () => {
        const changes = { nodes: { ...controllers, ...workers(6) }, pools: { a: {}, b: {} } };
        const order = orderOf(changes, ["cp-1", "w2", "a"], 2);
        assert.equal(turns(order), ">cp-2 cp-2>cp-3 cp-3>w1 cp-3>w3 w1>w4 w3>w5 w4>w6");
        assert.deepEqual([order.founders, order.last, order.pools], [["cp-2", "cp-3"], ["w5", "w6"], ["b"]]);
        assert.equal(turns(orderOf({}, Object.keys(controllers), 2)), ">w1 >w2");
        assert.equal(turns(orderOf({}, [...Object.keys(controllers), "w1", "w2"])), "");
    });

    it("warns of a cluster that the planner could not found, and orders it all the same", () => {
        const restored = orderOf({ etcd: { founders: [] } });
        assert.deepEqual([restored.boots, restored.founders], [["cp-1", "cp-2", "cp-3"], []]);
        assert.equal(turns(restored), turns(orderOf({})));
        const headless = orderOf({ nodes: workers(2), etcdServers: ["etcd-1.example.com"] });
        assert.deepEqual([headless.boots, turns(headless)], [[], ">w1 w1>w2"]);
        const warnings = [restored, headless].flatMap((order) => order.warnings);
        assert.deepEqual(
            warnings.map(({ path }) => path),
            ["etcd.founders", "nodes"],
        );
    });

    it("gives each of thousands of workers one dependency", () => {
        const settings = settingsOf();
        const { runs, last } = rolloutOrder({ ...settings, nodes: { ...controllers, ...workers(5000) } }, [], 100);
        assert.deepEqual([runs.length, runs.flatMap(({ after }) => after).length, last.length], [5003, 5002, 100]);
    });
});
