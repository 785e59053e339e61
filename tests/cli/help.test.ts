// Where the command sends a reader: examples in --help, and from an error to the manual.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { examples } from "../../cli/examples";
import { headingsFor, symptomsIn } from "../../cli/troubleshooting";
import { judgeScript } from "../../operations/apply/actions";
import { commandFile, refused, runCommand } from "../support/command";
import { repository } from "../support/engine";
import { scratchFolder } from "../support/folders";

const cwd = scratchFolder();

describe("--help", () => {
    const help = async (...words) => (await runCommand([...words, "--help"], { cwd })).stdout;

    it("starts with init, and has an example for each command, with its own flags", async () => {
        const listed = [...(await help()).split("Commands:")[1].matchAll(/^ {2}(\w+) [[<]/gm)].map(([, name]) => name);
        assert.deepEqual(listed, [...Object.keys(examples), "help"]);
        for (const name of Object.keys(examples)) {
            const [options, shown] = (await help(name)).split(/^Examples?:\n/m);
            assert.match(shown, new RegExp(`^ {2}cluster-bootstrap ${name}\\b`));
            for (const flag of shown.match(/(?<= )-[\w-]+/g) ?? []) {
                assert.match(options, new RegExp(`^ {2}(-\\w, )?${flag}[ ,]`, "m"), name);
            }
        }
    });
});

describe("docs/troubleshooting.md", () => {
    const page = path.join(repository, "docs/troubleshooting.md");
    const symptoms = symptomsIn(fs.readFileSync(page, "utf8"));

    it("quotes only words that the product has", () => {
        const folders = ["agent", "api", "cli", "core", "operations", "storage"];
        const files = execFileSync("git", ["ls-files", ...folders], { cwd: repository, encoding: "utf8" });
        const source = files
            .trim()
            .split("\n")
            .map((file) => fs.readFileSync(path.join(repository, file), "utf8"))
            .join("\n");
        const pieces = symptoms.flatMap(({ quotes }) => quotes.flat());
        assert.ok(pieces.length > 40);
        // These are put together from parts, and are tried below.
        const others = ["problems in the input:", "1 problem in the input:", "the drain. Pod"];
        assert.deepEqual(
            pieces.filter((piece) => !source.includes(piece) && !others.includes(piece)),
            [],
        );
    });

    it("has a section for each way in which a script can end badly", () => {
        const sections = (status, ...output) => headingsFor(judgeScript("a", status, output).reason, symptoms);
        assert.deepEqual(
            [1, 2, 4, 255].map((status) => sections(status)),
            [
                ["A step failed or timed out"],
                ["A machine refuses its files"],
                ["A change was rolled back"],
                ["The connection was lost"],
            ],
        );
        const drain = "Timed out waiting for the drain. Pod default/a: it is stopping.";
        assert.deepEqual(sections(1, drain), ["A step failed or timed out", "A drain does not finish"]);
    });

    it("is named by the command's errors that it quotes, and by no other", async () => {
        fs.writeFileSync(path.join(cwd, "cluster.yaml"), "podCidr: pods");
        const lastLine = async (...args) =>
            refused(await runCommand(args, { cwd }), /^error: /m)
                .stderr.trimEnd()
                .split("\n")
                .at(-1);
        assert.equal(await lastLine("manifests", "cluster.yaml"), `See "The input is refused" in ${page}`);
        assert.match(
            await lastLine("init", "127.0.0.1", "-o", "new.yaml", "--ssh-command", "exit 255; :"),
            /^See .*"SSH does not let you in" in /,
        );
        assert.match(await lastLine("reset", "a"), /Add --yes to go ahead\.$/);
    });

    it("is not needed for an error to be shown", async () => {
        const main = path.join(cwd, "slim/dist/cli/main.js");
        fs.cpSync(commandFile, main);
        fs.symlinkSync(path.join(repository, "node_modules"), path.join(cwd, "slim/node_modules"));
        const { stderr } = refused(await runCommand(["manifests", "nothing.yaml"], { cwd, main }), /1 problem/);
        assert.doesNotMatch(stderr, /troubleshooting/);
    });
});
