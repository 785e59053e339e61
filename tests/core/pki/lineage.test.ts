import assert from "node:assert/strict";
import { test } from "node:test";
import { issueSecrets } from "../../../core/pki/issue";
import { foreignRoots, lineageOf, mistakenRoots } from "../../../core/pki/lineage";
import { noRoots } from "../../../core/pki/plan";
import { minimal, settingsOf } from "../../support/clusters";

test("a copy knows its own stack through a rotation, and the roots of no other", async () => {
    const at = (phase) => settingsOf({ pki: { rotation: { clusterCa: { generation: 2, phase } } } }, minimal);
    const settings = settingsOf({}, minimal);
    let secrets = await issueSecrets(settings, new Date());
    const copy = lineageOf(settings, secrets.store);
    const first = secrets.clusterCa.active;
    for (const phase of ["trust", "sign", "drop"]) {
        secrets = await issueSecrets(at(phase), new Date(), secrets);
        assert.deepEqual(foreignRoots(copy, at(phase), secrets.store), []);
    }
    // Without aggregation the front-proxy CA is not among the assets, so nobody could supply it.
    const inUse = ["clusterCa", "etcdCa", "serviceAccountKey", "encryptionKey"];
    assert.deepEqual(foreignRoots(copy, settings, { roots: noRoots(), leaves: {} }), inUse);
    assert.deepEqual(mistakenRoots(copy, { clusterCa: first, etcdCa: first }), ["etcdCa"]);
});
