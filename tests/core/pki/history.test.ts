import assert from "node:assert/strict";
import { test } from "node:test";
import { checkAgainstBeginning, made, progressOf } from "../../../core/pki/history";
import { roots } from "../../../core/pki/types";
import { checkTransition, clusterRecord } from "../../../core/settings/transitions";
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

test("the aliases of a rotation's step allow exactly the moves that checkTransition does", () => {
    const steps = [at(1, "drop"), ...[2, 3].flatMap((n) => ["trust", "sign", "drop"].map((phase) => at(n, phase)))].map(
        recordOf,
    );
    const progress = (record) => progressOf(record).find(({ path }) => path === "pki.rotation.clusterCa");
    for (const from of steps) {
        for (const to of steps.filter((step) => step !== from)) {
            const allowed = checkTransition(from, to).errors.length === 0;
            assert.equal(progress(to).reachedFrom.includes(progress(from).step), allowed);
        }
    }
});

test("the beginning pins what never changes, and nothing that moves in steps", () => {
    assert.equal(messages(beginning({ kubernetesVersion: "1.34.3" }), beginning(at(3, "sign"))), "");
    assert.match(messages(beginning(), beginning({ clusterDomainSuffix: "other.test" })), /cannot change/);
    assert.match(messages({ ...beginning(), formatVersion: 2 }, beginning()), /newer/);
});

test("a supplied root stays until a rotation has dropped it", () => {
    assert.match(messages(beginning({}, "a"), beginning({}, "b")), /differs/);
    assert.match(messages(beginning(), beginning({}, "b")), /differs/);
    assert.match(messages(beginning({}, "a"), beginning(at(2, "sign"))), /is missing/);
    assert.equal(messages(beginning({}, "a"), beginning(at(2, "drop"))), "");
    assert.match(messages(beginning(at(2, "drop"), "a"), beginning(at(2, "drop"), "a")), /is generation 1/);
});
