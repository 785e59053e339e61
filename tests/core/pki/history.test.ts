import assert from "node:assert/strict";
import { test } from "node:test";
import { checkAgainstBeginning, made, progressOf } from "../../../core/validate/history";
import { roots } from "../../../core/pki/types";
import { checkTransition, clusterRecord, nextRecord } from "../../../core/validate/transitions";
import { settingsOf } from "../../support/clusters";

const at = (generation, phase) => ({ pki: { rotation: { clusterCa: { generation, phase } } } });
const recordOf = (changes) => clusterRecord(settingsOf(changes));
const beginning = (changes = {}, clusterCa = made) => ({
    formatVersion: 1,
    record: recordOf(changes),
    origins: { ...Object.fromEntries(roots.map((root) => [root, made])), clusterCa },
});
const messages = (first, now) =>
    checkAgainstBeginning(first, now)
        .map(({ message }) => message)
        .join();

/** Where the search finds a marker that has this name, if it does. */
const findMarker = (record, path, name) =>
    progressOf(record)
        .find((progress) => progress.path === path)
        .marks.find((mark) => mark.name === name || mark.follows.includes(name));

test("a rotation's marker allows every move that checkTransition does, and knows which keys are held", () => {
    const path = "pki.rotation.clusterCa";
    const steps = [at(1, "drop"), ...[2, 3].flatMap((n) => ["trust", "sign", "drop"].map((phase) => at(n, phase)))].map(
        recordOf,
    );
    const seen = new Set();
    function explore(before, name, newest) {
        const state = JSON.stringify([before.pki.rotation.clusterCa, name]);
        if (seen.has(state)) return;
        seen.add(state);
        steps.forEach((to, position) => {
            const { oldest, furthest } = before.past.rotation.clusterCa;
            const mark = findMarker(to, path, name);
            assert.equal(mark !== undefined, position >= oldest && position <= furthest + 1, `${state} ${position}`);
            if (checkTransition(before, to).errors.length > 0) return;
            const highest = Math.max(newest, to.pki.rotation.clusterCa.generation);
            assert.deepEqual(mark.held, highest === 1 ? [1] : [highest - 1, highest]);
            explore(nextRecord(before, to), mark.name, highest);
        });
    }
    explore(nextRecord(undefined, steps[0]), "1-drop", 1);
    assert.equal(seen.size, 19);
});

test("a marker that the first release left at drop holds no older key, and leads to none", () => {
    const from = (step) => findMarker(recordOf(step), "pki.rotation.clusterCa", "2-drop");
    assert.deepEqual(from(at(2, "drop")), { name: "2-drop", follows: [], held: [2] });
    assert.deepEqual([at(2, "sign"), at(2, "trust"), at(1, "drop")].filter(from), []);
    assert.deepEqual(from(at(3, "trust")).held, [2, 3]);
});

test("a minor's marker allows any lower minor, and the next", () => {
    const found = ["1.32", "1.34", "1.35", "1.36"].map(
        (minor) => findMarker(recordOf({ kubernetesVersion: `${minor}.0` }), "kubernetesVersion", "1.34")?.name,
    );
    assert.deepEqual(found, ["1.34", "1.34", "1.35", undefined]);
});

test("the beginning pins what never changes, and nothing that moves in steps", () => {
    assert.equal(messages(beginning({ kubernetesVersion: "1.34.3" }), beginning(at(3, "sign"))), "");
    assert.match(messages(beginning(), beginning({ clusterDomainSuffix: "other.test" })), /cannot change/);
    const moved = beginning({ podCidr: "10.8.0.0/16", kubeApiserverExtraFlags: ["--etcd-prefix=/a"] });
    assert.match(messages(beginning(), moved), /IPPool.*--etcd-prefix/);
    // The first release let both pass, so such a stack may have been running with them for long.
    const { facts, ...released } = beginning().record;
    assert.ok(facts);
    assert.equal(messages({ ...beginning(), record: released }, moved), "");
    assert.match(messages({ ...beginning(), formatVersion: 2 }, beginning()), /newer/);
});

test("a supplied root stays until a rotation has dropped it", () => {
    assert.match(messages(beginning({}, "a"), beginning({}, "b")), /differs/);
    assert.match(messages(beginning(), beginning({}, "b")), /differs/);
    assert.match(messages(beginning({}, "a"), beginning(at(2, "sign"))), /is missing/);
    assert.equal(messages(beginning({}, "a"), beginning(at(2, "drop"))), "");
    assert.match(messages(beginning(at(2, "drop"), "a"), beginning(at(2, "drop"), "a")), /is generation 1/);
});
