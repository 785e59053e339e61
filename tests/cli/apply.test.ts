// What `plan` and `apply` do before they reach a machine. tests/lab has the rest.
import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, it } from "node:test";
import { RunPrinter } from "../../cli/progress";
import { Project, refused } from "../support/command";
import { skipWithout } from "../support/tools";

const noSsh = ["--ssh-command", "echo 'Permission denied (publickey).' >&2; exit 255; :"];

describe("plan and apply", { skip: skipWithout("pulumi"), concurrency: 2 }, () => {
    it("name every machine that cannot be reached, and write nothing", async () => {
        const project = new Project();
        const { stderr } = refused(
            await project.run(["apply", "cluster.yaml", "--yes", ...noSsh]),
            /cannot be applied/,
        );
        assert.equal(stderr.match(/^ {2}- nodes\.\S+: Cannot log in to 10\.0\.1\.\d+: Permission denied/gm).length, 5);
        assert.deepEqual(fs.readdirSync(project.dir), ["cluster.yaml"]);
    });

    it("name a chart that cannot be had among those problems", async () => {
        const project = new Project();
        fs.writeFileSync(`${project.dir}/charts.yaml`, "charts: { a: { chart: ./nowhere } }");
        refused(
            await project.run(["plan", "cluster.yaml", "charts.yaml", ...noSsh]),
            /nodes\.\S+: Cannot log in[^]*charts\.a\.chart: is no chart/,
        );
    });

    it("list every bad flag at once", async () => {
        const flags = ["--workers-at-once", "many", "--via", "1.33"];
        refused(
            await new Project().run(["plan", "cluster.yaml", ...noSsh, ...flags]),
            /2 problems[^]*workersAtOnce: [^]*via: 1\.33 /,
        );
    });

    it("refuse to ask without a terminal, and flags that need a description without one", async () => {
        const project = new Project();
        refused(await project.run(["apply", "cluster.yaml", ...noSsh]), /Add --yes/);
        refused(
            await project.run(["plan", "--diff", "--state", "x", ...noSsh]),
            /--state: needs a description[^]*--diff: /,
        );
        refused(await project.run(["plan", ...noSsh]), /assets holds no assets/);
    });
});

describe("a run's lines", () => {
    function printed(isTTY) {
        let text = "";
        const printer = new RunPrinter({ isTTY, columns: 30, write: (more) => Boolean((text += more)) });
        const [a, b] = [{ machine: "a" }, { machine: "b" }];
        for (const action of [a, b]) printer.onEvent({ type: "started", action });
        printer.onEvent({ type: "step", action: a, title: "Staging" });
        printer.onEvent({ type: "step", action: b, title: "Waiting for the API to know this node" });
        printer.onEvent({ type: "finished", action: a, outcome: "rolled-back", seconds: 2.2 });
        return text;
    }

    it("are plain where there is no terminal", () => {
        assert.equal(
            printed(false),
            "    a: Staging\n    b: Waiting for the API to know this node\n    a: rolled back after 2 s\n",
        );
    });

    it("are one for each machine on a terminal, and never wrap", () => {
        const screen = [];
        for (const [, up, line] of printed(true).matchAll(/(?:.\[(\d+)F.\[J)?(.*)\n/g)) {
            screen.splice(screen.length - Number(up ?? 0));
            screen.push(line);
        }
        assert.deepEqual(screen, ["    a: rolled back after 2 s", "    b: Waiting for the API to"]);
    });
});
