// The commands of docs/lab.md, as a contributor types them.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { it } from "node:test";
import { codeUnder } from "../../package/support/markdown";
import { outsideEnvironment, sh } from "../../package/support/shell";
import { repository } from "../../support/engine";
import { skipWithoutLab, until } from "../harness";
import { runningLabs } from "../harness/sandbox";

const where = { cwd: repository, env: outsideEnvironment() };

it("`npm run lab` boots a cluster, uses it and removes it", { skip: skipWithoutLab() }, async () => {
    const output = await sh("npm run lab", where);
    assert.equal(output.match(/ Ready +\S+ .*v1\./g).length, 5, output);
    assert.match(output, /removed$/m);
    assert.deepEqual(runningLabs(), []);
});

it("a lab that is kept can be entered, and goes when it is interrupted", { skip: skipWithoutLab() }, async (t) => {
    const [keep, shell, kubectl] = codeUnder("docs/lab.md", "Looking inside").replace(/ +#.*/g, "").split("\n");
    const lab = spawn("bash", ["-c", keep], { ...where, detached: true, stdio: ["ignore", "ignore", "pipe"] });
    const ended = once(lab, "close");
    t.after(() => lab.exitCode ?? lab.signalCode ?? process.kill(-lab.pid, "SIGKILL"));
    let said = "";
    lab.stderr.on("data", (text) => (said += text));
    await until("the lab to be held", () => said.includes("stays up"), { seconds: 600 });

    assert.match(await sh(`echo 'echo "$(id -un) on $HOSTNAME"' | ${shell}`, where), /^root on c1$/m);
    assert.match(await sh(kubectl, where), /^spot-a +Ready +batch/m);

    process.kill(-lab.pid, "SIGINT");
    await ended;
    assert.deepEqual(runningLabs(), []);
});
