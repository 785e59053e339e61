// A backup's tls/ is a controller's folder of keys. docs/disasters.md says which roots new state gets from it.
import assert from "node:assert/strict";
import { it } from "node:test";
import { loadExistingPki } from "../../formats";
import { cluster, unpackRelease } from "../core/node/support";

async function rootsInBackup(selfRenewal) {
    const { node, secrets } = await cluster({ enableAggregation: true, pki: { selfRenewal } });
    const { existing } = loadExistingPki(`${unpackRelease(node("cp-1").installScript)}/files/etc/kubernetes/pki`);
    assert.equal(existing.serviceAccountKey, secrets.serviceAccountKey.active);
    assert.equal(existing.encryptionKeys[0].secret, secrets.encryptionKey.active.secret);
    return ["clusterCa", "etcdCa", "frontProxyCa"].filter((root) => existing[root]?.key === secrets[root].active.key);
}

it("a backup has the cluster's CA, and with pki.selfRenewal every root", async () => {
    assert.deepEqual(await rootsInBackup(false), ["clusterCa"]);
    assert.deepEqual(await rootsInBackup(true), ["clusterCa", "etcdCa", "frontProxyCa"]);
});
