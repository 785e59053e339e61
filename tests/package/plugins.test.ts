// Which plugins the engine would download. Downloads are switched off, so its log is what tells.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import manifest from "../../package.json";
import { minimal } from "../support/clusters";
import { Project, succeeded } from "../support/command";
import { clusterProgram, repository, TestStack } from "../support/engine";
import { scratchFolder, writeFiles } from "../support/folders";
import { skipWithout, tool } from "../support/tools";

const verbose = ["--verbose=7", "--logtostderr"];

function requiredIn(log: string): string[] {
    assert.match(log, /gather(Plugins|Packages)FromProgram/);
    const names = [...log.matchAll(/(?:plugin|package) (\S+) .* is required by language host/g)].map(
        ([, name]) => name,
    );
    // The language host comes with Pulumi.
    return names.filter((name) => name !== "nodejs").sort();
}

describe("with the builtin issuer", { skip: skipWithout("pulumi") }, () => {
    it("a program is asked for the plugins that the manual lists, and runs without them", async (t) => {
        const stack = await TestStack.create({ program: clusterProgram });
        t.after(() => stack.remove());
        stack.write("input.json", JSON.stringify({ ...minimal, pki: { issuer: "builtin" } }));
        const { text } = await stack.succeed(["up", "--yes", "--skip-preview", ...verbose]);

        const installed = requiredIn(text).filter((name) => !(`@pulumi/${name}` in manifest.devDependencies));
        const manual = fs.readFileSync(path.join(repository, "docs/install.md"), "utf8");
        const listed = [...manual.split("\n## Plugins\n")[1].matchAll(/^\| `(\w+)` /gm)].map(([, name]) => name);
        assert.deepEqual(installed, listed.sort());
    });

    it("the command is asked for none", async () => {
        const bin = scratchFolder();
        const logging = `#!/bin/sh\nexec "${tool("pulumi")}" "$@" ${verbose.join(" ")} 2>>"${bin}/log"\n`;
        writeFiles(bin, { pulumi: logging }, 0o755);
        succeeded(await new Project().up({ env: { PATH: [bin, process.env.PATH].join(path.delimiter) } }));
        assert.deepEqual(requiredIn(fs.readFileSync(path.join(bin, "log"), "utf8")), []);
    });
});
