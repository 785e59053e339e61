// Careless sequences of states and asset folders. A state is the builtin issuer's store.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";
import { checkFolderRoots, writeAssetCopy } from "../../storage/asset-copy";
import { readAssetRecord } from "../../storage/asset-folder";
import { pkiFiles } from "../../core/pki/files";
import { issueSecrets } from "../../core/pki/issue";
import { roots } from "../../core/pki/types";
import { hour } from "../../core/pki/x509";
import { minimal, settingsOf } from "../support/clusters";
import { contentsOf, scratchFolder } from "../support/folders";

const start = Date.now();
let clock = 0;
const at = (root, phase) => ({ rotation: { [root]: { generation: 2, phase } } });

async function issue(pki, previous?) {
    const settings = settingsOf({ pki: { issuer: "builtin", ...pki } }, minimal);
    return { settings, secrets: await issueSecrets(settings, new Date(start + ++clock * hour), previous?.secrets) };
}

/** Without `counted`, the keys come as from the tls issuer or the first release, which count no revisions. */
function write(dir, { settings, secrets }, counted = true) {
    const files = Object.entries(pkiFiles(settings, secrets)).map(([name, text]) => [`tls/${name}`, text]);
    return writeAssetCopy(dir, settings, counted ? secrets.store : { ...secrets.store, revisions: undefined }, files);
}

function folderOf(state, counted = true) {
    const dir = path.join(scratchFolder(), "assets");
    write(dir, state, counted);
    return dir;
}

function assertLeftAlone(dir, state, reason, counted = true) {
    const earlier = contentsOf(dir);
    assert.throws(() => write(dir, state, counted), reason);
    assert.deepEqual(contentsOf(dir), earlier);
}

describe("an asset folder", () => {
    let first;
    let stranger;
    before(async () => ([first, stranger] = await Promise.all([issue({}), issue({})])));
    const older = /newer keys than this state.*older copy/;

    it("keeps the login of a machine that has left the description, until that is back", () => {
        const dir = folderOf(first);
        const worker = { role: "worker", address: "10.0.1.99", ssh: { host: "outer.example", port: 2222 } };
        const departedWith = (nodes) => {
            write(dir, { ...first, settings: settingsOf({ pki: { issuer: "builtin" }, nodes }, minimal) });
            return readAssetRecord(dir).departed;
        };
        const controller = { c: { role: "controller", address: "10.0.1.11" } };
        assert.equal(departedWith({ ...controller, worker }), undefined);
        for (let render = 0; render < 2; render++) assert.deepEqual(departedWith(controller), { worker: worker.ssh });
        assert.equal(departedWith({ ...controller, worker }), undefined);
    });

    it("refuses an older state, whether or not that repeats the newer one's rotation", async () => {
        for (const root of roots.filter((root) => root !== "serviceAccountKey")) {
            const [trust, fork] = [await issue(at(root, "trust"), first), await issue(at(root, "trust"), first)];
            for (const counted of [true, false]) {
                const dir = folderOf(trust, counted);
                for (const state of [first, fork]) assertLeftAlone(dir, state, new RegExp(`\\(${root}\\)`), counted);
            }
        }
    });

    it("refuses a state from before a renewal, however often that is updated", async () => {
        const renewed = await issue({ renewTrigger: "a" }, first);
        assertLeftAlone(folderOf(renewed, false), first, /newer keys than this state \(admin, /, false);
        const dir = folderOf(renewed);
        assertLeftAlone(dir, first, older);
        const fork = await issue({ renewTrigger: "a" }, first);
        assertLeftAlone(dir, fork, older);
        assertLeftAlone(dir, await issue({ renewTrigger: "b" }, fork), older);
    });

    it("follows a state that takes its steps back, or that was updated from elsewhere", async () => {
        const states = [first];
        for (const pki of [...["trust", "sign", "drop", "sign"].map((phase) => at("clusterCa", phase)), {}]) {
            states.push(await issue(pki, states.at(-1)));
        }
        for (const counted of [true, false]) {
            const dir = folderOf(first, counted);
            for (const state of states) assert.deepEqual(write(dir, state, counted), []);
            assert.equal(contentsOf(dir)["tls/ca.key"], first.secrets.clusterCa.active.key);
            assert.deepEqual(write(folderOf(first, counted), states[3], counted), []);
        }
    });

    it("refuses the second of two new states, though both found it empty", () => {
        const dir = path.join(scratchFolder(), "assets");
        for (const { settings, secrets } of [first, stranger]) checkFolderRoots(dir, settings, secrets.store);
        write(dir, first);
        assertLeftAlone(dir, stranger, /other roots of trust/);
    });

    it("knows a cluster's keys when its record is lost", async () => {
        const dir = folderOf(first);
        fs.rmSync(path.join(dir, ".assets.json"));
        assertLeftAlone(
            dir,
            stranger,
            /record \.assets\.json is missing\. This state lacks some of them \(clusterCa, /,
        );
        assertLeftAlone(
            dir,
            await issue({ renewTrigger: "a" }, first),
            /is missing.*tls\/admin\.crt.*move the whole folder/,
        );
        assert.deepEqual(write(dir, first), []);
        assert.ok(fs.existsSync(path.join(dir, ".assets.json")));
    });

    it("takes a garbled leaf for an edit", () => {
        const dir = folderOf(first, false);
        fs.writeFileSync(
            path.join(dir, "tls/admin.crt"),
            "-----BEGIN CERTIFICATE-----\nxx\n-----END CERTIFICATE-----\n",
        );
        assert.match(write(dir, first, false)[0].message, /admin\.crt was edited/);
    });
});
