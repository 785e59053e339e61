import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import manifest from "../../package.json";
import { longestFirst, select, suites, testFiles } from "../../scripts/test/suites";
import { repository } from "../support/engine";
import { scratchFolder, writeFiles } from "../support/folders";
import { outsideEnvironment, sh } from "./support/shell";

describe("the suites", () => {
    const sample = ["core/a", "cli/b", "cli/slow/c", "lab/d", "lab/slow/e"].map((name) => `tests/${name}.test.ts`);
    const chosen = (suite, ...wanted) =>
        select(sample, suite, wanted).files.map((file) => path.basename(file, ".test.ts"));

    it("each have a command, and share the files out with the long ones first", () => {
        for (const suite in suites) assert.equal(manifest.scripts[suite], `node scripts/test.js ${suite}`);
        assert.deepEqual(Object.fromEntries(Object.keys(suites).map((suite) => [suite, chosen(suite)])), {
            test: ["b", "a"],
            "test:slow": ["c"],
            "test:lab": ["d"],
            "lab:variants": ["e"],
        });
    });

    it("take folders and files, and report each name that matches nothing", () => {
        assert.deepEqual(chosen("test", "./tests/cli", "tests/cli/b"), ["b"]);
        assert.deepEqual(chosen("test:lab", "tests/lab/slow/e.test.ts"), ["e"]);
        assert.deepEqual(select(sample, "test", ["tests/cli", "tests/typo"]).unmatched, ["tests/typo"]);
    });

    it("rank only files that exist", () => {
        assert.deepEqual(select(testFiles(), "test", longestFirst).unmatched, []);
    });

    it("are run by CI, with and without the lab", () => {
        const script = fs.readFileSync(path.join(repository, ".ci/run"), "utf8");
        assert.match(script, /^npm test$/m);
        assert.match(script, /^npm run test:lab$/m);
    });
});

describe("the runner", () => {
    const cwd = writeFiles(scratchFolder(), {
        "a.js": 'require("node:test").it("first by name", () => {});',
        "b.js": 'require("node:test").it("second by name", () => {});',
        "fails.js": 'require("node:test").it("wrong", () => Promise.reject(new Error("on purpose")));',
        "crashes.js": "process.exit(3);",
    });
    const run = (files) =>
        sh(`node "${repository}/scripts/test/run.js" 1 ${files}`, { cwd, env: outsideEnvironment() });

    it("keeps the order given", async () => assert.match(await run("b.js a.js"), /second by name[^]*first by name/));

    it("fails with a test that fails, and with a file that crashes", async () => {
        await assert.rejects(run("fails.js a.js"), /on purpose[^]*first by name/);
        await assert.rejects(run("crashes.js"), /crashes\.js[^]*fail 1/);
    });
});
