import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { hubAddress, skipWithoutLab, until, withLab } from "./harness";

describe("the lab", { skip: skipWithoutLab() }, () => {
    it("has no way out, and keeps a disk through a power cut but not through a wipe", () =>
        withLab(async (lab) => {
            const node = await lab.addNode("machine");
            assert.equal(await lab.runInHub("ip route show default; ip -6 route show default"), "");
            assert.deepEqual((await lab.runInHub("ip -o link")).match(/(?<=^\d+: )\w+/gm), ["lo", "br0", "cable1"]);
            assert.equal(await node.run("ip route show default"), `default via ${hubAddress} dev eth0`);

            await node.run("touch /etc/kept /var/kept /run/lost");
            const left = async () => (await node.attempt("ls /etc/kept /var/kept /run/lost")).stdout;
            await node.powerOff();
            await node.powerOn();
            assert.equal(await left(), "/etc/kept\n/var/kept\n");
            await node.wipe();
            assert.equal(await left(), "");
        }));

    for (const signal of ["SIGINT", "SIGKILL"] as const) {
        it(`leaves nothing behind after ${signal}`, async () => {
            const program = `require(${JSON.stringify(require.resolve("./harness"))}).withLab(async (lab) => {
                await lab.addNode("machine");
                console.log(lab.folder);
                await lab.hold();
            })`;
            const owner = spawn(process.execPath, ["--import", "tsx", "-e", program], {
                stdio: ["ignore", "pipe", "ignore"],
            });
            const [line] = await Promise.race([once(owner.stdout, "data"), once(owner, "exit")]);
            const folder = String(line).trim();
            const lines = (file) => readFileSync(`${folder}/${file}`, "utf8").trim().split("\n");
            const processes = [...lines("machine/pid"), ...lines("hub/pid")].map((pid) => `/proc/${pid}/ns/net`);
            const traces = [folder, ...lines("cgroups"), ...processes];
            assert.ok(traces.every(existsSync));
            owner.kill(signal);
            await until("the lab to go", () => !traces.some(existsSync), { seconds: 90, everyMs: 200 });
        });
    }
});
