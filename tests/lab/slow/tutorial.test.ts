// docs/tutorial.md, block by block, from a package that is installed outside the checkout. It needs the npm registry.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { parse, stringify } from "yaml";
import { shellQuote } from "../../../core/shell";
import { freshClone } from "../../package/support/clone";
import { codeUnder, readPage } from "../../package/support/markdown";
import { outsideEnvironment, sh } from "../../package/support/shell";
import { scratchFolder } from "../../support/folders";
import { type Lab, merge, withLab } from "../harness";
import { labHome, place } from "../harness/cache";
import { skipWithoutOperator } from "../operator";
import { prepareTutorial, tutorialVersions } from "../tutorial";

const page = "docs/tutorial.md";

/** The lines that the page shows, and the output lacks in that order. Times and the width of columns may differ. */
function missingFrom(output: string, shown: string): string[] {
    const plain = (line: string) =>
        line
            .replace(/\d+ s\b/g, "N s")
            .replace(/\s+/g, " ")
            .trim();
    let lines = output.split("\n").map(plain);
    return shown.split("\n").filter((line) => {
        if (line === "…") return false;
        const pieces = plain(line).split("…");
        const pattern = new RegExp(`^${pieces.map((it) => it.replace(/[^\w ]/g, "\\$&")).join(".*")}$`);
        const at = lines.findIndex((it) => pattern.test(it));
        lines = lines.slice(at + 1);
        return at < 0;
    });
}

/** A reader's shell in the hub, which keeps its variables from one block to the next. */
function shellIn(lab: Lab, folder: string, variables: string) {
    const kept = shellQuote(path.join(lab.folder, "hub/shell.env"));
    const log = place(labHome("logs", path.basename(lab.folder)), "tutorial.log");
    fs.copyFileSync(variables, path.join(lab.folder, "hub/shell.env"));
    return async (text: string) => {
        fs.appendFileSync(log, `\n$ ${text} # at ${process.uptime().toFixed(0)} s\n`);
        const script = `(. ${kept}; trap ${shellQuote(`export -p >${kept}`)} EXIT\n${text}\n) 2>&1 | tee -a ${shellQuote(log)}`;
        const { status, stdout } = await lab.attemptInHub(script, { cwd: folder, timeoutSeconds: 400 });
        return { status, output: stdout };
    };
}

/** A block is the file that its first line names, or else an edit of the description. */
function save(folder: string, text: string): void {
    const name = /^(?:#|\/\/) (\S+)\n/.exec(text)?.[1];
    const file = path.join(folder, name ?? "cluster.yaml");
    const edited = () => stringify(merge(parse(fs.readFileSync(file, "utf8")), parse(text)), { version: "1.1" });
    fs.writeFileSync(file, name ? `${text}\n` : edited());
}

async function assertBare(lab: Lab): Promise<void> {
    for (const node of lab.nodes) {
        assert.equal((await node.attempt("pgrep -x 'kubelet|etcd|kube-apiserver'")).status, 1, node.name);
        assert.equal(await node.run("grep -rlsF 'PRIVATE KEY' /etc/kubernetes /var/lib/kubelet || true"), "");
    }
}

it("the tutorial works to the letter, and prints what it shows", { skip: skipWithoutOperator() }, async (test) => {
    const home = scratchFolder();
    const [clone, folder] = ["cluster-bootstrap", "tutorial"].map((name) => path.join(home, name));
    await freshClone(clone);
    await sh(codeUnder(page, "Install the package"), { cwd: home, env: outsideEnvironment() });
    fs.rmSync(clone, { recursive: true });

    const all = readPage(page).blocks;
    const blocks = all.slice(all.findIndex(({ heading }) => heading === "Describe the cluster"));
    const missing: string[] = [];
    async function follow(lab: Lab): Promise<void> {
        const run = shellIn(lab, folder, await prepareTutorial(lab));
        for (const [index, { heading, language, text }] of blocks.entries()) {
            if (language === "yaml" || language === "ts") save(folder, text);
            if (language !== "sh") continue;
            const shown = blocks[index + 1]?.language === "text" ? blocks[index + 1].text : "…";
            const { status, output } = await run(text);
            assert.equal(status !== 0, /^ *error:/m.test(shown), `${heading}: exit status ${status}\n${output}`);
            missing.push(...missingFrom(output, shown).map((line) => `${heading}: ${line}`));
            if (/^cluster-bootstrap reset/m.test(text)) await assertBare(lab);
            test.diagnostic(`${heading}: done at ${process.uptime().toFixed(0)} s`);
        }
        const { output } = await run("command -v cluster-bootstrap");
        assert.equal(output.trim(), path.join(folder, "node_modules/.bin/cluster-bootstrap"));
    }
    await withLab(follow, { kubernetes: tutorialVersions[0] });
    assert.deepEqual(missing, []);
});
