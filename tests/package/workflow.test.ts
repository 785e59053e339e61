import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { parse } from "yaml";
import manifest from "../../package.json";
import { repository } from "../support/engine";
import { scratchFolder, writeFiles } from "../support/folders";
import { skipWithout, tool } from "../support/tools";
import { sh, withPath } from "./support/shell";

const workflow = ".github/workflows/ci.yml";
const { steps } = parse(fs.readFileSync(path.join(repository, workflow), "utf8")).jobs.test;

describe("the GitHub workflow", () => {
    it("passes actionlint", { skip: skipWithout("actionlint", "shellcheck") }, () =>
        sh(`"${tool("actionlint")}" -shellcheck "${tool("shellcheck")}" ${workflow}`, { cwd: repository }),
    );

    it("runs the same script as any other CI", () => {
        assert.equal(steps.at(-1).run, ".ci/run");
        fs.accessSync(path.join(repository, ".ci/run"), fs.constants.X_OK);
    });

    it("installs the plugin of each provider that the package uses, in its SDK's version", async () => {
        const bin = writeFiles(scratchFolder(), { pulumi: '#!/bin/sh\necho "$@"\n' }, 0o755);
        const { run } = steps.find(({ name }) => name === "Install the official plugins");
        const calls = await sh(run, { cwd: repository, env: withPath(process.env, bin) });
        const wanted = Object.keys(manifest.dependencies)
            .filter((name) => name.startsWith("@pulumi/"))
            .map((name) => JSON.parse(fs.readFileSync(require.resolve(`${name}/package.json`), "utf8")).pulumi)
            .map(({ name, version }) => `plugin install resource ${name} ${version}`);
        assert.deepEqual(calls.trim().split("\n").sort(), wanted.sort());
    });
});
