// Each start of `pulumi` costs a fifth of a second or more. A wrapper notes them.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { resolveSettings } from "../../core/validate";
import { Renderer } from "../../operations/apply/renderer";
import { standard } from "../support/clusters";
import { Project, succeeded } from "../support/command";
import { scratchFolder, writeFiles } from "../support/folders";
import { skipWithout, tool } from "../support/tools";

function notingPulumi() {
    const pulumi = `#!/bin/sh\necho "$1 $2" >>"$0.calls"\nexec "${tool("pulumi")}" "$@"`;
    const bin = writeFiles(scratchFolder(), { pulumi }, 0o755);
    const count = (call) => fs.readFileSync(path.join(bin, "pulumi.calls"), "utf8").split(call).length - 1;
    return { PATH: [bin, process.env.PATH].join(path.delimiter), count };
}

describe("the engine's starts", { skip: skipWithout("pulumi") }, () => {
    it("do not include one for the outputs after an update, which still has its summary", async () => {
        const { PATH, count } = notingPulumi();
        const outcome = await new Project().up({ env: { PATH } });
        succeeded(outcome);
        assert.match(outcome.stdout, /^Resources: \d+ created/m);
        assert.deepEqual([count("up --yes"), count("stack output")], [1, 0]);
    });

    it("include one preview for each state that a run plans from", async () => {
        const { PATH, count } = notingPulumi();
        const project = new Project();
        Object.assign(process.env, { PATH, PULUMI_HOME: project.home });
        const description = { args: standard, settings: resolveSettings(standard) };
        const options = { state: project.at(".cluster-bootstrap"), assetDir: project.at("assets") };
        const renderer = await Renderer.open(description, options, [], { note() {}, warn() {} });
        const leaves = async () => Object.keys((await renderer.heldKeys()).keys.leaves).length;

        assert.deepEqual([await leaves(), await leaves(), count("preview")], [0, 0, 1]);
        // As another operator would.
        succeeded(await project.up());
        assert.ok((await leaves()) > 0);
        assert.equal(count("preview"), 2);
    });
});
