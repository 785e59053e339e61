// The commands of docs/lab.md, as a contributor types them.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { it } from "node:test";
import { shellQuote } from "../../../core/shell";
import { codeUnder } from "../../package/support/markdown";
import { outsideEnvironment, sh } from "../../package/support/shell";
import { repository } from "../../support/engine";
import { skipWithoutLab, until } from "../harness";
import { runningLabs } from "../harness/sandbox";
import { skipWithoutOperator } from "../operator";

const where = { cwd: repository, env: outsideEnvironment() };

it("`npm run lab` boots a cluster, uses it and removes it", { skip: skipWithoutLab() }, async () => {
    const output = await sh("npm run lab", where);
    assert.equal(output.match(/ Ready +\S+ .*v1\./g).length, 5, output);
    assert.match(output, /removed$/m);
    assert.deepEqual(runningLabs(), []);
});

/** Starts a lab that stays up. Gives what it printed, and a way to interrupt it. */
async function keptLab(t, command) {
    const lab = spawn("bash", ["-c", command], { ...where, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    const ended = once(lab, "close");
    t.after(() => lab.exitCode ?? lab.signalCode ?? process.kill(-lab.pid, "SIGKILL"));
    let said = "";
    for (const stream of [lab.stdout, lab.stderr]) stream.on("data", (text) => (said += text));
    await until("the lab to be held", () => said.includes("stays up"), { seconds: 600 });
    return { said, interrupt: () => process.kill(-lab.pid, "SIGINT") && ended };
}

it("a lab that is kept can be entered, and goes when it is interrupted", { skip: skipWithoutLab() }, async (t) => {
    const [keep, shell, kubectl] = codeUnder("docs/lab.md", "Looking inside").replace(/ +#.*/g, "").split("\n");
    const { interrupt } = await keptLab(t, keep);

    assert.match(await sh(`echo 'echo "$(id -un) on $HOSTNAME"' | ${shell}`, where), /^root on c1$/m);
    assert.match(await sh(kubectl, where), /^spot-a +Ready +batch/m);

    await interrupt();
    assert.deepEqual(runningLabs(), []);
});

it("the lines that a bare lab prints give a working cluster", { skip: skipWithoutOperator() }, async (t) => {
    const { said, interrupt } = await keptLab(t, "npm run lab -- --bare --keep");
    const [enter, ...lines] = said.match(/(?<=^ {4})(npm run|cd|cluster-bootstrap) .*/gm);
    const typed = lines.join("\n").replace("apply cluster.yaml", "$& --yes");

    const output = await sh(`${enter} bash -ec ${shellQuote(`${typed}\nkubectl get nodes`)}`, where);
    assert.equal(output.match(/ Ready +\S+ .*v1\./g).length, 4, output);

    await interrupt();
    assert.deepEqual(runningLabs(), []);
});
