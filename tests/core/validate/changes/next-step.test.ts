import assert from "node:assert/strict";
import { it } from "node:test";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { parse } from "yaml";
import { stepOf, stepsBetween } from "../../../../core/changes/steps";
import { mergeConfig } from "../../../../core/data";
import { rotationAt } from "../../../../core/pki/rotation";
import { roots } from "../../../../core/pki/types";
import { checkArguments } from "../../../../core/validate";
import { checkTransition, clusterRecord, nextRecord } from "../../../../core/validate/transitions";
import { externalEtcd, standard } from "../../../support/clusters";
import { recordOf, updates } from "./examples";

/** What the errors give to paste, read as YAML and as a program would. */
function suggestions({ errors }) {
    return errors.flatMap(({ message }) => {
        const [, line] = message.split("\n");
        if (line === undefined) return [];
        assert.equal(JSON.stringify(runInNewContext(`(${line})`)), JSON.stringify(parse(line)));
        return [parse(line)];
    });
}

function checkedRecord(description) {
    const { settings, errors } = checkArguments(description);
    assert.deepEqual(errors, []);
    return clusterRecord(settings);
}

it("a refused leap gives the whole next step once, and names what makes the journey", () => {
    const rotation = { clusterCa: { generation: 2 }, etcdCa: { generation: 2, phase: "trust" } };
    const findings = updates(
        recordOf({ kubernetesVersion: "1.32.3" }),
        recordOf({ kubernetesVersion: "1.34.3", pki: { rotation } }),
    );
    const first = { generation: 1, phase: "drop" };
    assert.deepEqual(suggestions(findings), [
        {
            kubernetesVersion: "1.33.13",
            etcd: { version: "3.5.32" },
            pki: { rotation: { clusterCa: first, etcdCa: first } },
        },
    ]);
    assert.match(findings.errors[1].message, /next of 5 steps.*`cluster-bootstrap apply`, or `applyCluster`/);
});

it("no step is offered where none leads on", () => {
    const at = (generation) => recordOf({ pki: { rotation: { clusterCa: { generation } } } });
    const image = { containerImages: { kube_apiserver: "registry.k8s.io/kube-apiserver:v1.34.3" } };
    for (const findings of [updates(at(3), at(1)), updates(recordOf(image), recordOf({}))]) {
        assert.equal(findings.errors.length, 1);
        assert.deepEqual(suggestions(findings), []);
    }
});

it("each suggestion is the planner's next step, is accepted, and leads to the goal", () => {
    const ordered = (...choices) =>
        fc
            .tuple(fc.nat(choices.length - 1), fc.nat(choices.length - 1))
            .map((pair) => pair.sort().map((at) => choices[at]));
    const journeys = fc.record({
        kubernetes: ordered("1.32.3", "1.33.4", "1.34.3", "1.35.0", "1.36.2", "1.37.1"),
        etcd: fc.oneof(ordered("3.4.16", "3.5.16", "3.5.33", "3.6.5", "3.7.0"), fc.constantFrom("unset", "external")),
        rotations: fc.tuple(...roots.map(() => ordered(0, 0, 1, 2, 3, 4, 6))),
    });
    let pasted = 0;
    const property = fc.property(journeys, ({ kubernetes, etcd, rotations }) => {
        const [start, goal] = [0, 1].map((end) => ({
            ...standard,
            cni: "none",
            cniVersion: undefined,
            kubernetesVersion: kubernetes[end],
            etcd: Array.isArray(etcd) ? { version: etcd[end] } : etcd === "external" ? externalEtcd.etcd : {},
            pki: { rotation: Object.fromEntries(roots.map((root, at) => [root, rotationAt(rotations[at][end])])) },
        }));
        const wanted = checkedRecord(goal);
        let [stored, edited] = [nextRecord(undefined, checkedRecord(start)), goal];
        const planned = stepsBetween(stepOf(stored), stepOf(wanted));
        for (let findings; (findings = checkTransition(stored, wanted)).errors.length > 0; pasted++) {
            const [suggestion, ...others] = suggestions(findings);
            assert.deepEqual(others, []);
            edited = mergeConfig(edited, suggestion);
            assert.deepEqual(edited, mergeConfig(goal, suggestion));
            const record = checkedRecord(edited);
            assert.deepEqual(stepOf(record), planned.shift());
            assert.deepEqual(checkTransition(stored, record), { errors: [], warnings: [] });
            stored = nextRecord(stored, record);
        }
    });
    fc.assert(property, { seed: 12, numRuns: 40 });
    assert.ok(pasted > 100, `${pasted}`);
});
