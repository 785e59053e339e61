import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { StateFolder } from "../../operations/state";
import { chooseTarget } from "../../operations/state/target";
import { resolveSettings } from "../../core/validate";
import { standard } from "../support/clusters";
import { scratchFolder } from "../support/folders";

function stateWith(...resources) {
    const state = new StateFolder(scratchFolder());
    const latest = { resources: resources.map((resource) => ({ urn: resource.type, ...resource })) };
    fs.mkdirSync(path.dirname(state.checkpointFile), { recursive: true });
    fs.writeFileSync(state.checkpointFile, JSON.stringify({ version: 3, checkpoint: { stack: "cluster", latest } }));
    return state.read();
}

function target(state, changes = {}) {
    const args = { ...standard, ...changes };
    return chooseTarget({ args, settings: resolveSettings(args), repeated: [] }, state, { assetDir: scratchFolder() });
}

describe("the issuer and the guards of a state", () => {
    const tlsKey = { type: "tls:index/privateKey:PrivateKey", custom: true };

    it("is builtin for new state, unless the input says otherwise", () => {
        assert.equal(target(stateWith()).args.pki.issuer, "builtin");
        assert.equal(target(stateWith(), { pki: { issuer: "tls" } }).args.pki.issuer, "tls");
    });

    it("stays tls where that made the keys, and then checks changes against the stack's output", () => {
        const { args, record } = target(stateWith(tlsKey));
        assert.equal(args.pki.issuer, "tls");
        const state = stateWith({ type: "pulumi:pulumi:Stack", outputs: { record } }, tlsKey);
        assert.deepEqual(target(state).warnings, []);
        assert.throws(() => target(state, { pki: { issuer: "builtin" } }), /pki.issuer/);
        assert.match(target(state, { kubernetesVersion: "1.35.0" }).warnings[0].message, /goes back/);
    });

    it("refuses notes from a newer release", () => {
        const state = stateWith(tlsKey);
        fs.writeFileSync(state.notesFile, JSON.stringify({ formatVersion: 2 }));
        assert.throws(() => target(state), /newer release/);
    });
});
