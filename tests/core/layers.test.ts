// The linter holds the import rules of docs/architecture.md.
import assert from "node:assert/strict";
import path from "node:path";
import { describe, it } from "node:test";
import { ESLint } from "eslint";

const linter = new ESLint({ cwd: path.resolve(__dirname, "../..") });

async function complaints(filePath, code) {
    const [{ messages }] = await linter.lintText(code, { filePath });
    const relevant = messages.filter(({ ruleId }) => ruleId !== "@typescript-eslint/no-require-imports");
    return relevant.map(({ message }) => message).join("\n");
}

describe("the linter", () => {
    for (const [file, name, expected] of [
        ["core/settings/a.ts", "../pki/table", "core/settings may not import core/pki"],
        ["core/settings/schema/a.ts", "../../releases/versions", "core/settings may not import core/releases"],
        ["core/topology.ts", "./etcd/member", "core may not import core/etcd"],
        ["core/etcd/a.ts", "../control-plane", "core/etcd may not import core/control-plane"],
        ["core/etcd/a.ts", "../../core/control-plane/index", "core/etcd may not import core/control-plane"],
        ["core/addons/calico/a.ts", "../../node/files", "core/addons may not import core/node"],
        ["core/node/a.ts", "../boot", "core/node may not import core/boot"],
        ["core/boot/a.ts", "../validate", "core/boot may not import core/validate"],
        ["core/planner/a.ts", "../../operations/ssh/plain", "core/planner may not import operations"],
        ["core/pki/a.ts", "../..", "core/pki may not import index"],
        ["formats/a.ts", "../storage/disk", "formats may not import storage"],
        ["storage/a.ts", "../index", "storage may not import index"],
        ["components/a.ts", "../formats", "components may not import formats"],
        ["provider/a.ts", "../storage/disk", "provider may not import storage"],
        ["operations/a.ts", "../cli/terminal", "operations may not import cli"],
        ["index.ts", "./provider/server", "index may not import provider"],
        ["core/pki/a.ts", "node:fs", "it has no disk"],
        ["core/pki/a.ts", "@pulumi/pulumi", "no Pulumi at run time"],
        ["formats/a.ts", "@pulumi/pulumi", "no Pulumi at run time"],
    ]) {
        it(`refuses ${name} in ${file}`, async () => {
            assert.match(await complaints(file, `export { a } from "${name}";`), new RegExp(expected));
        });
    }

    for (const [file, name] of [
        ["core/control-plane/a.ts", "../etcd/client"],
        ["core/settings/a.ts", "../topology"],
        ["core/addons/calico/a.ts", ".."],
        ["core/validate/a.ts", "./changes/table"],
        ["components/a.ts", "../storage/disk"],
        ["cli/a.ts", "../operations/update"],
    ]) {
        it(`accepts ${name} in ${file}`, async () => {
            assert.equal(await complaints(file, `export { a } from "${name}";`), "");
        });
    }

    it("sees every way to import", async () => {
        for (const code of [
            'import "../boot";',
            'export * from "../boot";',
            'export const a = import("../boot");',
            'export const a = require("../boot");',
            'export type A = typeof import("../boot");',
        ]) {
            assert.match(await complaints("core/node/a.ts", code), /core\/node may not import core\/boot/, code);
        }
    });

    it("refuses a folder of core/ that has no place yet", async () => {
        assert.match(await complaints("core/vault/a.ts", "export {};"), /core\/vault has no place/);
    });

    it("keeps the clock and the environment out of core/", async () => {
        assert.match(await complaints("core/pki/a.ts", "export const a = new Date();"), /no clock/);
        assert.match(await complaints("core/pki/a.ts", "export const a = Date.now();"), /no clock/);
        assert.match(await complaints("core/pki/a.ts", "export const a = process.env;"), /or environment/);
    });
});
