// What `recover` refuses. tests/real/slow/disasters.test.ts has etcd's part, and the lab the whole.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { recoverCluster } from "../../operations";
import { machineProblem, otherProblem, survivorProblem } from "../../operations/recover/judge";
import { reachIn } from "../../operations/recover/lease";
import { survivorIn } from "../../operations/recover/survey";
import { externalEtcd, standard } from "../support/clusters";

const bare = { boot: "bare", busy: false, inventory: { files: {}, programs: {} }, drift: [], down: [] };
const controller = { hasData: true, members: [], retiring: false, since: 0 };
const booted = { ...bare, boot: "done", position: "name=c1 role=controller clusterCa=aa,bb", controller };

describe("the survivor", () => {
    it("is this cluster's controller of that name, with data, at rest", () => {
        const verdict = (state, keys = ["bb"]) => machineProblem("c1", state, keys)?.message ?? "";
        assert.equal(verdict(booted), "");
        assert.equal(verdict("Cannot log in."), "Cannot log in.");
        assert.match(verdict(bare), /no data/);
        assert.match(verdict({ ...booted, controller: { ...controller, hasData: false } }), /no data/);
        assert.match(verdict({ ...booted, position: "name=c2" }), /runs as c2/);
        assert.match(verdict(booted, ["cc"]), /another cluster's/);
        assert.match(verdict({ ...booted, busy: true }), /middle of a change/);
        assert.match(verdict({ ...booted, down: ["certificates"] }), /expired/);
    });

    it("has lost its quorum, votes, and has room for a copy", () => {
        const lists = ["lists c1 https://a:2380", "lists c2 https://b:2380", "needs 2048", "free 9000"];
        const [own, other] = ["member 1 c1 https://a:2380 yes no", "member 2 c2 https://b:2380 yes no"];
        const verdict = (...lines) => survivorProblem("c1", survivorIn([...lines, ...lists].join("\n"), "c1"))?.message;
        assert.equal(verdict(own, other), undefined);
        assert.equal(verdict(), undefined);
        assert.equal(verdict(own, "healthy yes"), undefined, "a run that was cut short can be repeated");
        assert.match(verdict(own, other, "healthy yes"), /has a quorum/);
        assert.match(verdict(own.replace(/no$/, "yes"), other), /learner/);
        assert.match(verdict(own, other, "free 1024"), /needs 2 MiB .* has 1\./);
    });

    it("dates its data by a Lease in JSON too, and does without one that is cut short", () => {
        const answer = (value) => JSON.stringify({ header: { revision: "7" }, kvs: [{ value: btoa(value) }] });
        const time = "2031-02-03T04:05:06Z";
        assert.deepEqual(reachIn(answer(JSON.stringify({ spec: { renewTime: time } }))), { revision: "7", time });
        assert.deepEqual(reachIn(answer("k8s\0\x12\x7f\x12")), { revision: "7" });
        assert.equal(reachIn(""), undefined);
    });
});

describe("another controller", () => {
    const verdict = (state, ...ports) =>
        otherProblem({ name: "c2", state, open: ports.map((port) => ({ port, witness: "w1" })) })?.message;

    it("is gone if it is silent, or is seen to have no data", () => {
        assert.deepEqual([verdict("Off."), verdict(bare), verdict(bare, 10250)], [undefined, undefined, undefined]);
    });

    it("is not while it has data, runs etcd, or runs and cannot be looked at", () => {
        assert.match(verdict(booted), /still has its data/);
        assert.match(verdict(bare, 2380), /w1 reaches its port 2380/);
        for (const port of [2380, 6443, 10250]) assert.match(verdict("Permission denied.", port), /is not gone/);
    });
});

it("bad options are refused before any machine is asked", async () => {
    const refused = (options, message) =>
        assert.rejects(recoverCluster({ from: "cp-1", sshCommand: "false", ...options }), message);
    await refused({ description: standard, from: "worker-1" }, /from: is no controller\. Choose from cp-1/);
    await refused({ description: externalEtcd }, /etcd: is external/);
    await refused({ description: standard, assetDir: "assets" }, /Give one/);
    await refused({ assetDir: __dirname }, /holds no assets/);
});
