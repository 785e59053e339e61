// What `--backend` refuses before it runs Pulumi. The rest is in slow/backend.test.ts.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { silent } from "../../operations/reporter";
import { parseBackendUrl } from "../../operations/state/backend-url";
import { openState } from "../../operations/state/open";
import { ownerIn, withOwner } from "../../operations/state/owner";
import { refused, runCommand } from "../support/command";
import { scratchFolder } from "../support/folders";

describe("the URL of a backend", () => {
    const state = scratchFolder();

    it("is refused with a reason that does not quote it", () => {
        for (const [url, reason] of [
            ["", /starts with one of/],
            ["s4://ann:hunter2@bucket", /starts with one of/],
            ["s3://", /needs a bucket/],
            ["s3://ann:hunter2@bucket", /in the environment/],
            ["s3://bucket/$CLUSTER", /nothing has expanded/],
            ["https://ann:12/hunter2@host", /Percent-encode/],
            ["https://ann:hunter2#@host", /Percent-encode/],
            ["file://ann:hunter2@host/state", /only a folder's path/],
            [`file://${state}/missing`, /is not a folder/],
            [`file://${state}/.`, /the state folder itself/],
        ] as const) {
            const isClear = ({ message }) => reason.test(message) && !message.includes("hunter2");
            assert.throws(() => parseBackendUrl(url, state), isClear, url);
        }
    });

    it("keeps its password for Pulumi alone", () => {
        for (const [given, shown] of [
            ["postgres://ann:hunter%2F2@db:5432/state?sslmode=require", "postgres://db:5432/state?sslmode=require"],
            ["postgres://db/state?password=hunter%2F2", "postgres://db/state?password=***"],
            ["https://hunter%2F2@host/", "https://host"],
            ["s3://team/a/?endpoint=ann:hunter%2F2%40host&region=eu", "s3://team/a?endpoint=***&region=eu"],
        ]) {
            const url = parseBackendUrl(given, state);
            assert.deepEqual([url.full, url.shown], [given, shown]);
            assert.equal(url.hide(`open ${given}: bad hunter/2`), `open ${shown}: bad ***`);
        }
    });

    it("is not quoted with a mistyped flag", async () => {
        const args = ["destroy", "--backned=https://ann:hunter2@host"];
        const { stderr } = refused(await runCommand(args, { cwd: state }), /unknown option '--backned=https:/);
        assert.doesNotMatch(stderr, /hunter2/);
    });
});

describe("opening a state", () => {
    it("takes a backend's passphrase from the environment only, and not an empty one", async () => {
        const state = scratchFolder();
        fs.writeFileSync(path.join(state, "passphrase"), "stored");
        const open = () => openState({ state, backend: `file://${scratchFolder()}` }, silent);
        delete process.env.PULUMI_CONFIG_PASSPHRASE;
        delete process.env.PULUMI_CONFIG_PASSPHRASE_FILE;
        await assert.rejects(open, /none is set\. Set PULUMI_CONFIG_PASSPHRASE or .* is in .*passphrase\.$/);
        process.env.PULUMI_CONFIG_PASSPHRASE = "";
        await assert.rejects(open, /it is empty/);
    });

    it("refuses a folder with any note of a backend", async () => {
        const state = scratchFolder();
        const note = { formatVersion: 1, backend: "s3://team/prod", clusterName: "prod", stateId: "1", hasKeys: true };
        for (const [text, reason] of [
            [JSON.stringify(note), /Add --backend s3:\/\/team\/prod\./],
            [JSON.stringify({ formatVersion: 2 }), /newer release/],
            ["{", /is damaged/],
        ] as const) {
            fs.writeFileSync(path.join(state, "backend.json"), text);
            await assert.rejects(openState({ state }, silent), reason);
        }
    });

    it("finds the owner of a stack in its component, or else in its kubeconfig", () => {
        const kubeconfig = { plaintext: JSON.stringify("current-context: prod-context\n") };
        const imported = { resources: [{ urn: "root", type: "pulumi:pulumi:Stack", outputs: { kubeconfig } }] };
        assert.equal(ownerIn(imported).clusterName, "prod");
        const owner = { clusterName: "eu.prod-1", stateId: "0123abcd" };
        assert.deepEqual(ownerIn(withOwner(imported, owner)), owner);
    });
});
