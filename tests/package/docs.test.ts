// Every code block of the manual is run, compiled or checked here, or is accounted for in docs-elsewhere.ts.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import manifest from "../../package.json";
import { repository } from "../support/engine";
import { scratchFolder, writeFiles } from "../support/folders";
import { skipWithout } from "../support/tools";
import { elsewhere } from "./docs-elsewhere";
import { readPage } from "./support/markdown";
import { devProgram, linkPackage, pulumiEnvironment, sh, withPath } from "./support/shell";

const inRepository = (...parts) => path.join(repository, ...parts);
const pages = [
    "README.md",
    ...fs.readdirSync(inRepository("docs")).map((file) => `docs/${file}`),
    ...["", ...fs.readdirSync(inRepository("examples"))].map((folder) => path.join("examples", folder, "README.md")),
].filter((page) => page.endsWith(".md") && fs.existsSync(inRepository(page)));
const everyBlock = pages.flatMap((page) => readPage(page).blocks);

const usedEntries = new Set();
function isElsewhere(block, line = undefined) {
    const entry = elsewhere.find(
        (entry) =>
            (entry.page?.test(block.page) ?? true) &&
            (entry.heading?.test(block.heading) ?? true) &&
            (entry.language ?? block.language) === block.language &&
            (entry.line ? line !== undefined && entry.line.test(line) : line === undefined),
    );
    return Boolean(entry && usedEntries.add(entry));
}

const blocks = everyBlock
    .filter((block) => !isElsewhere(block))
    .map((block) => {
        const lines = block.text.split("\n").filter((line) => !isElsewhere(block, line));
        return { ...block, text: lines.join("\n") };
    })
    .filter(({ text }) => text.trim() !== "");
const inLanguage = (...languages) => blocks.filter(({ language }) => languages.includes(language));
const titleOf = ({ page, heading }) => `${page}, "${heading}"`;

/** The languages of descriptions, with the ending of their files. */
const descriptions = { yaml: "yaml", json: "json", hcl: "tfvars", nickel: "ncl" };

/** What a block of TypeScript may use without declaring it. */
const context = `
    declare const pulumi: typeof import("@pulumi/pulumi");
    declare const hcloud: typeof import("@pulumi/hcloud");
    declare const fs: typeof import("node:fs");
    declare const ClusterBootstrap: typeof import("cluster-bootstrap").ClusterBootstrap;
    declare const cluster: import("cluster-bootstrap").ClusterBootstrap;
    declare const args: import("cluster-bootstrap").ClusterBootstrapArgs;
    declare const config: import("@pulumi/pulumi").Config;
    declare const server: import("@pulumi/hcloud").Server;
    declare const hostKey: string;`;

function moduleOf(text) {
    const onlyArguments = /^\w+: /.test(text);
    return onlyArguments ? `new ClusterBootstrap("name", { ...args,\n${text}\n});\nexport {};` : text;
}

/** A project with the command, in which nothing can reach another machine. */
function readersProject() {
    const cwd = linkPackage(scratchFolder());
    const refusal = '#!/bin/sh\necho "$0 does not run in this test: list the block in docs-elsewhere.ts" >&2\nexit 1\n';
    const remote = ["ssh", "scp", "sudo", "curl", "wget", "kubectl", "kubeadm", "terraform", "systemctl"];
    const bin = path.join(cwd, "node_modules/.bin");
    writeFiles(bin, Object.fromEntries(remote.map((name) => [name, refusal])), 0o755);
    for (const entry of ["examples/cluster.yaml", "examples/inputs"]) {
        fs.cpSync(inRepository(entry), path.join(cwd, entry), { recursive: true });
    }
    fs.copyFileSync(inRepository("examples/cluster.yaml"), path.join(cwd, "cluster.yaml"));
    return { cwd, env: withPath(pulumiEnvironment(), bin) };
}

describe("the manual's code", { concurrency: 2 }, () => {
    it("is all in a language that is tested", () => {
        const tested = ["sh", "ts", ...Object.keys(descriptions)];
        const others = blocks.filter(({ language }) => !tested.includes(language));
        assert.deepEqual(
            others.map((block) => `${titleOf(block)}: ${block.language}`),
            [],
        );
    });

    it("is left to others only by entries that are true", () => {
        assert.deepEqual(
            elsewhere.filter((entry) => !usedEntries.has(entry)),
            [],
            "these match nothing",
        );
        for (const { runBy, because } of elsewhere) assert.ok(because ?? fs.existsSync(inRepository(runBy)), runBy);
        for (const block of everyBlock) {
            for (const [, script] of block.text.matchAll(/\bnpm run ([\w:-]+)/g)) {
                assert.ok(script in manifest.scripts, `${titleOf(block)}: there is no script ${script}`);
            }
        }
    });

    it("compiles", async () => {
        const modules = inLanguage("ts").map(({ page, heading, text }, at) => [
            // Only an ES module may await at its top level, and only CommonJS may assign its exports.
            `${`${page} ${heading} ${at}`.replace(/\W+/g, "-")}.${/^export =/m.test(text) ? "cts" : "mts"}`,
            moduleOf(text),
        ]);
        assert.ok(modules.length > 0);
        const compilerOptions = { target: "ES2022", module: "node16", strict: true, skipLibCheck: true, noEmit: true };
        const files = { ...Object.fromEntries(modules), "context.d.ts": context, "tsconfig.json": { compilerOptions } };
        await sh(`"${devProgram("tsc")}"`, { cwd: writeFiles(linkPackage(scratchFolder()), files) });
    });

    for (const block of inLanguage(...Object.keys(descriptions))) {
        it(`passes check: ${titleOf(block)}`, async () => {
            const file = `block.${descriptions[block.language]}`;
            const base = /^\W*(clusterName|cluster_name)\b/m.test(block.text) ? "" : "examples/cluster.yaml";
            const script = `node dist/cli/main.js check ${base} "${writeFiles(scratchFolder(), { [file]: block.text })}/${file}"`;
            await sh(script, { cwd: repository });
        });
    }

    for (const page of new Set(inLanguage("sh").map((block) => block.page))) {
        it(`runs: ${page}`, { skip: skipWithout("pulumi") }, async () => {
            const project = readersProject();
            for (const block of inLanguage("sh").filter((block) => block.page === page)) {
                const leavesTheFolder = /install\.sh|cluster-bootstrap (restore|status(?!.*--offline))/;
                assert.doesNotMatch(block.text, leavesTheFolder, `${titleOf(block)} belongs in docs-elsewhere.ts`);
                await sh(block.text, project);
            }
        });
    }
});

describe("the manual's links", () => {
    for (const page of pages) {
        it(`resolve: ${page}`, () => {
            const broken = readPage(page).links.filter((link) => {
                if (/^[a-z]+:/.test(link)) return false;
                const [file, anchor] = link.split("#");
                const target = file ? path.join(path.dirname(page), file) : page;
                if (!fs.existsSync(inRepository(target))) return true;
                return anchor !== undefined && !readPage(target).anchors.includes(anchor);
            });
            assert.deepEqual(broken, []);
        });
    }
});
