import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { rotationAt, rotationPosition } from "../../../core/pki/rotation";
import { checkOptions } from "../../../core/planner/options";
import { stepsBetween } from "../../../core/planner/steps";
import { phases } from "./model";

function way(from, to, via = []) {
    const step = (text) => ({ kubernetes: text.split(" ")[0], etcd: text.split(" ")[1], rotation: phases() });
    return stepsBetween(step(from), step(to), via).map(({ kubernetes, etcd }) => [kubernetes, etcd].join(" ").trim());
}

describe("the steps between two descriptions", () => {
    it("take each minor in turn, with an etcd from which the next minor can be reached", () => {
        assert.deepEqual(way("1.32.3 3.5.16", "1.34.3 3.6.5"), ["1.33.13 3.5.32", "1.34.3 3.6.5"]);
        assert.deepEqual(way("1.35.0 3.6.6", "1.37.1 3.7.0"), ["1.36.6 3.6.11", "1.37.1 3.7.0"]);
        assert.deepEqual(way("1.32.3 3.5.16", "1.34.3 3.5.16"), ["1.33.13 3.5.16", "1.34.3 3.5.16"]);
        assert.deepEqual(way("1.32.3", "1.34.3"), ["1.33.13", "1.34.3"]);
    });

    it("move etcd alone where it needs a step more than Kubernetes", () => {
        assert.deepEqual(way("1.33.4 3.5.24", "1.34.3 3.6.5"), ["1.33.4 3.5.32", "1.34.3 3.6.5"]);
        assert.deepEqual(way("1.34.3 3.4.16", "1.34.3 3.7.0"), ["1.34.3 3.5.32", "1.34.3 3.6.11", "1.34.3 3.7.0"]);
    });

    it("take the releases that the user names", () => {
        assert.deepEqual(way("1.32.3 3.5.16", "1.34.3 3.6.5", ["1.33.4", "3.5.33"]), ["1.33.4 3.5.33", "1.34.3 3.6.5"]);
        const paths = (via) => checkOptions({ via }).map(({ message }) => message.split(":")[0]);
        assert.deepEqual(paths(["1.33", "1.33.4", "1.33.5"]), [
            "1.33 is no supported release of Kubernetes or etcd",
            "has two releases of 1.33",
            "has two releases of 1.33",
        ]);
    });

    it("are none for a patch release", () => assert.deepEqual(way("1.34.1 3.6.5", "1.34.3 3.6.8"), []));

    it("rotate every root together, after the releases, and stop at the phase that is named", () => {
        const from = { kubernetes: "1.33.4", rotation: phases() };
        const steps = stepsBetween(from, { kubernetes: "1.34.3", rotation: phases(0, { clusterCa: 3, etcdCa: 2 }) });
        assert.deepEqual(
            steps.map(({ rotation }) => `${rotation.clusterCa}${rotation.etcdCa}${rotation.frontProxyCa}`),
            ["000", "110", "220", "320"],
        );
    });

    it("number the phases as the state does", () => {
        assert.deepEqual(rotationAt(0), { generation: 1, phase: "drop" });
        for (let position = 0; position < 10; position++)
            assert.equal(rotationPosition(rotationAt(position)), position);
    });
});
