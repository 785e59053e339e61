import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { Project, succeeded } from "../../support/command";
import { contentsOf } from "../../support/folders";
import { change, engineOf, entries, gates, locks, processesOf } from "../../support/held-update";
import { rootsOf, startHeld, stored, until } from "../../support/held-update";
import { skipWithout } from "../../support/tools";

describe("up that is killed", { skip: skipWithout("pulumi"), concurrency: 2 }, () => {
    const base = new Project();
    before(async () => succeeded(await base.up()));

    // Moments are events on the disk rather than times, so they fall in the same places on any machine.
    const moments = {
        "the state folder is taken": [
            gates.readingState,
            (p) => entries(p, ".cluster-bootstrap").some((name) => name.startsWith(".in-use")),
        ],
        "the engine starts": [gates.staging, (p) => engineOf(p) !== undefined],
        "the engine has its lock": [gates.staging, (p) => entries(p, locks).length > 0],
        "the state is first saved": [
            gates.staging,
            (p, was) => stored(p) !== was.state && stored(p).includes('"latest"'),
        ],
        "an operation is pending": [gates.signing, (p) => p.isHeld() && stored(p).includes("pending_operations")],
        "the keys are stored": [
            gates.staging,
            (p) => /index:Keys[^]*new.example.org/.test(stored(p)) && !stored(p).includes("pending_operations"),
        ],
        "the assets are being staged": [
            gates.staging,
            (p) => p.isHeld() && entries(p, "assets").some((name) => name.startsWith(".assets-writer")),
        ],
        "the assets are being moved in": [
            gates.movingIn,
            (p, was) => p.isHeld() && p.read("assets/.assets.json") !== was.record,
        ],
        "the history is written": [gates.finishing, (p, was) => entries(p, was.history).length > was.updates],
        "the engine has unlocked": [
            gates.finishing,
            (p, was) => entries(p, was.history).length > was.updates && entries(p, locks).length === 0,
        ],
    };
    const kills = Object.entries(moments).flatMap(([moment, [gate, reached]], index) =>
        [true, false].map((isFirst) => ({
            moment,
            gate,
            reached,
            isFirst,
            alone: (index + Number(isFirst)) % 2 === 0,
        })),
    );
    for (const { moment, gate, reached, isFirst, alone } of kills) {
        it(`recovers from a kill of the command${alone ? "" : " and the engine"} in a ${isFirst ? "first" : "later"} update when ${moment}`, async () => {
            const project = isFirst ? new Project() : base.copy();
            project.describe(change);
            const history = ".cluster-bootstrap/.pulumi/history/cluster-bootstrap/cluster";
            const old = project.assets();
            const was = {
                state: stored(project),
                record: old[".assets.json"],
                history,
                updates: entries(project, history).length,
            };
            const { child, done, isHeld, release } = startHeld(project, gate);
            try {
                await until(() => child.exitCode !== null || reached({ ...project, isHeld }, was), moment);
            } finally {
                if (child.exitCode === null) process.kill(alone ? child.pid : -child.pid, "SIGKILL");
                release();
            }
            const killed = await done;
            assert.equal(child.signalCode, "SIGKILL", killed.stderr);
            assert.equal(killed.stdout, "", "the update had not finished");

            const left = Object.entries(project.assets()).filter(([file]) => !file.startsWith(".assets"));
            const storedCa = /-----BEGIN CERTIFICATE-----\\n([^\\]+)/.exec(stored(project))?.[1];
            assert.doesNotMatch(succeeded(await project.up()).stderr, /warning: (?!networkMtu: was)/);
            for (const dir of [project.home, project.at(".cluster-bootstrap")])
                assert.ok(!Object.values(contentsOf(dir)).join().includes("PRIVATE KEY"), `no key in ${dir}`);
            const now = project.assets();
            for (const [file, text] of left) assert.ok(text === old[file] || text === now[file], `${file} is whole`);
            if (storedCa)
                assert.ok(
                    Object.values(now).some((text) => text.includes(storedCa)),
                    "stored keys are kept",
                );
            if (!isFirst) assert.deepEqual(rootsOf(project), rootsOf(base));
            assert.match(now["auth/kubeconfig"], /new.example.org/);
            assert.deepEqual(Object.keys(now), Object.keys(base.assets()));
            assert.ok(!stored(project).includes("pending_operations"));
            await until(() => processesOf(project).length === 0, "no process stays behind");
        });
    }
});
