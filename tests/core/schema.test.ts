// A new argument needs only its field in the schema. These tests declare some, and edit nothing else.
import assert from "node:assert/strict";
import { afterEach, describe, it } from "node:test";
import * as z from "zod/mini";
import { maskSettings } from "../../core/settings";
import { field, flag, group, map, section } from "../../core/settings/fields";
import { argumentSchema } from "../../core/settings/schema";
import { dnsLabel, line, port } from "../../core/settings/values";
import { checkArguments, checkPartial, resolveSettings, unknownValue } from "../../core/validate";
import { contentOf } from "../../formats/detect";
import { writeProgram } from "../../formats/program";
import { standard } from "../support/clusters";

function declare(schema) {
    argumentSchema.shape.vault = z.optional(schema);
}
afterEach(() => delete argumentSchema.shape.vault);

describe("a newly declared secret", () => {
    const password = "s3cr.et-w0rd";
    const given = { ...standard, vault: { main: { user: "robot", login: password } } };
    const logins = (secrecy) =>
        map(dnsLabel, group({ user: line("public"), login: field(line(secrecy), { output: true }) }, {}));

    it("is masked in what is shown, whatever its name", () => {
        declare(logins("secret"));
        assert.deepEqual(maskSettings(resolveSettings(given)).vault, { main: { user: "robot", login: "***" } });
    });

    it("is taken from the stack's configuration by a converted program", () => {
        declare(logins("secret"));
        const { text } = writeProgram(given, { missing: [], fileOf: () => undefined });
        assert.match(text, /login: config\.requireSecret\("vaultMainLogin"\)/);
        assert.ok(!text.includes(password));
    });

    it("is taken out of an error that quotes it", () => {
        const errors = () => checkArguments({ ...given, nodes: { [`a${password}z`]: {} } }).errors;
        declare(logins("public"));
        assert.ok(errors().some(({ path }) => path === `nodes.a${password}z.role`));
        declare(logins("secret"));
        assert.ok(errors().some(({ path }) => path === "nodes.a***z.role"));
        assert.ok(!JSON.stringify(errors()).includes(password));
    });

    it("is any text whose secrecy was not declared", () => {
        declare(z.string());
        assert.equal(maskSettings(resolveSettings({ ...standard, vault: "text" })).vault, "***");
    });
});

describe("a newly declared argument", () => {
    const vault = section({
        port: field(port, { default: 8200, output: true, idle: ["noKubeadm"] }),
        peerPort: field(port, { default: ({ settings }) => settings.vault.port + 1 }),
        sealed: flag,
    });

    it("gets its fixed and computed defaults", () => {
        declare(vault);
        assert.deepEqual(resolveSettings(standard).vault, { port: 8200, peerPort: 8201 });
        assert.deepEqual(resolveSettings({ ...standard, vault: { port: 1 } }).vault, { port: 1, peerPort: 2 });
    });

    it("takes an Output only where it says so", () => {
        declare(vault);
        const { errors } = checkPartial({ ...standard, vault: { port: unknownValue, sealed: unknownValue } });
        assert.deepEqual(errors, [
            { path: "vault.sealed", message: "must be a plain value, not an Output or a promise" },
        ]);
    });

    it("warns when it has no effect, unless it has its default", () => {
        declare(vault);
        const warnings = (port) =>
            checkArguments({ ...standard, vault: { port } }).warnings.filter(({ path }) => path === "vault.port");
        assert.match(warnings(1)[0].message, /^has no effect, because kubeadm.enabled is false/);
        assert.deepEqual(warnings(8200), []);
    });

    it("tells a file of arguments from other formats", () => {
        const format = () => contentOf({ value: { vault: {}, pod_cidr: "" }, place: () => "" }, "a.yaml").format;
        assert.equal(format(), "terraform");
        declare(vault);
        assert.equal(format(), "arguments");
    });
});

it("keeps the order in which supplied encryption keys are stored as JSON", () => {
    const { pki } = resolveSettings({
        ...standard,
        pki: { existing: { encryptionKeys: [{ name: "a", secret: "AAAA" }] } },
    });
    assert.equal(JSON.stringify(pki.existing.encryptionKeys), '[{"provider":"secretbox","name":"a","secret":"AAAA"}]');
});
