import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { checkPaths } from "../../cli/paths";
import { Project, refused } from "../support/command";
import { scratchFolder } from "../support/folders";

describe("paths on the command line", () => {
    const slips = {
        empty: ["", " ", "\t"],
        URL: ["s3://b/x", "gs://b", "file:///x", "file:x", "https://u:secret@h/x", "ops@host:state", "host:~/x"],
        "~": ["~", "~/x", "~ops/x", "/tmp/~/x"],
        variable: ["$HOME/x", "${HOME}", "x/$NAME", "$(pwd)/x", "%APPDATA%\\x", "{{ dir }}", "/srv/$NAME/x"],
        space: [" x", "x ", "x\r", "x\u200b"],
        quotes: ['"x"', "“x”"],
        flag: ["--yes", "-", "=x"],
        Windows: ["C:\\keys"],
    };
    for (const [cause, paths] of Object.entries(slips)) {
        it(`names the cause "${cause}" for every option`, () => {
            for (const option of ["state", "assetDir", "dir", "kubeconfig", "identity", "backup", "output"]) {
                for (const given of paths) {
                    const { errors } = checkPaths({ [option]: given });
                    assert.ok(errors[0]?.message.includes(cause), `${option} ${JSON.stringify(given)}`);
                    assert.doesNotMatch(errors[0].message, /secret/);
                }
            }
        });
    }

    it("takes ordinary paths, folders that exist, and any name after ./", () => {
        const odd = path.join(scratchFolder(), "$Recycle");
        fs.mkdirSync(odd);
        for (const state of [".", "../x", "a b%20?c#d", "a~", "10:30", "ops's", "./~/x", "./s3:/b", `${odd}/x`]) {
            assert.deepEqual(checkPaths({ state }), { errors: [], warnings: [] }, state);
        }
    });

    it("only warns of a folder that has a state already", (t) => {
        const before = process.cwd();
        t.after(() => process.chdir(before));
        process.chdir(scratchFolder());
        fs.mkdirSync("s3:/b/x", { recursive: true });
        assert.equal(checkPaths({ state: "s3://b/x" }).errors.length, 1);
        fs.writeFileSync("s3:/b/x/stack.json", "{}");
        const { errors, warnings } = checkPaths({ state: "s3://b/x" });
        assert.deepEqual([errors.length, warnings.length], [0, 1]);
    });

    it("refuses a site where there is no input to pick it from", async () => {
        for (const words of [["destroy"], ["recover", "--from", "cp-1"]])
            refused(await new Project().run([...words, "-y", "--site", "a"]), /--site picks a site of an input/);
    });

    it("stops each command before it writes, with every problem in one error", async () => {
        const project = new Project();
        const run = (...args) => project.start(args, { env: { PATH: "" } }).done;
        const both = /2 problems[^]*--state: is a URL[^]*--asset-dir: starts with "~"/;
        refused(await run("up", "cluster.yaml", "-y", "--state", "s3://b/x", "--asset-dir=~/x"), both);
        refused(await run("destroy", "-y", "--state", ""), /--state: is empty/);
        refused(await run("report", "cluster.yaml", "--output=~/x.html"), /--output: starts with "~"/);
        const status = await run("status", "");
        assert.deepEqual([status.status, /dir: is empty/.test(status.stderr)], [3, true]);
        assert.deepEqual(fs.readdirSync(project.dir), ["cluster.yaml"]);
    });
});
