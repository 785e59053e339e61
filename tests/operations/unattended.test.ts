import assert from "node:assert/strict";
import { it } from "node:test";
import { renderAssets } from "../../core/assets";
import { bootFileAssets } from "../../core/boot";
import { issueSecrets } from "../../core/pki/issue";
import { ClusterLock } from "../../operations/cluster-lock";
import { authorityWarningsIn } from "../../operations/status/authorities";
import { certificateExpiries } from "../../operations/status/certificates";
import { settingsOf, standard } from "../support/clusters";
import { scratchFolder, writeFiles } from "../support/folders";

async function folderOf(selfRenewal: boolean, days: number) {
    const [settings, folder] = [settingsOf({ pki: { selfRenewal } }, standard), scratchFolder()];
    const secrets = await issueSecrets(settings, new Date(Date.now() - days * 86_400_000));
    writeFiles(folder, {
        ...renderAssets(settings, secrets),
        ...Object.fromEntries(bootFileAssets(settings, secrets)),
    });
    return folder;
}

const having = (level: string, folder: string) =>
    certificateExpiries(folder, { now: new Date() }).flatMap(({ name, status }) => (status === level ? [name] : []));

it("status minds only the expired leaves that no controller renews for their user", async () => {
    assert.deepEqual(having("critical", await folderOf(true, 400)), ["admin", "break-glass", "etcd-client"]);
    assert.ok(having("critical", await folderOf(false, 400)).includes("apiserver-cp-1"));
});

it("a folder tells of its CAs in their last year", async () => {
    const [early, late] = [await folderOf(false, 3200), await folderOf(false, 3400)];
    assert.deepEqual([authorityWarningsIn(early, new Date()), having("warning", early)], [[], []]);
    assert.deepEqual(having("warning", late), ["ca", "etcd-ca"]);
    assert.deepEqual(
        authorityWarningsIn(late, new Date()).map(({ path }) => path),
        ["pki.rotation.clusterCa", "pki.rotation.etcdCa"],
    );
});

it("apply goes on without its lock while etcd is full, and for no other refusal", async () => {
    const hold = (reason: string) => {
        const api = async (method: string) => ({ status: method === "GET" ? 404 : 500, reason });
        return new ClusterLock({ api }, () => undefined).hold();
    };
    await hold("etcdserver: mvcc: database space exceeded");
    await assert.rejects(hold("etcdserver: request timed out"), /Cannot take the Lease/);
});
