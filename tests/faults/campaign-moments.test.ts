// When the campaign strikes, given what a command prints.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Command } from "../lab/faults/command";
import { givenRounds } from "../lab/faults/draws";

function commandFor(title: string, word = "apply") {
    const [round] = givenRounds(1, [title], 3);
    let say, end;
    const ended = new Promise((resolve) => (end = resolve));
    const start = (_, { onLine }) => ((say = onLine), { ended });
    const command = new Command({ note() {}, operator: { start } }, round, [word]);
    const emit = (event) => say(JSON.stringify(event));
    const plan = (...actions) => emit({ type: "plan", plan: { stages: [{ waves: [{ actions }] }] } });
    function act(action, ...titles) {
        emit({ type: "started", action });
        for (const title of titles) emit({ type: "step", action, title });
        emit({ type: "finished", action });
    }
    const moment = async (at) => (await command.reaches({ ...round.faults[0], ...at })).text;
    return { say, end, plan, act, moment };
}

const on = (machine, kind = "update") => ({ kind, machine, role: "worker" });

describe("the moment of a fault", () => {
    it("is a step of the drawn action, also where a machine has several", async () => {
        const { plan, act, moment } = commandFor("renew:killed");
        const reached = moment({ action: 0.9, step: 0.15 });
        plan(on("w1"), { kind: "health" }, on("w1", "retire"));
        act(on("w1"), "A", "B", "C");
        act(on("w1", "retire"), "D", "E", "F");
        assert.equal(await reached, `w1's retire, at "E"`);
    });

    it("is at the commit of an action that has fewer steps", async () => {
        const { plan, act, moment } = commandFor("renew:killed");
        const reached = moment({ action: 0, step: 0.99 });
        plan(on("w1"));
        act(on("w1"), "A", "Committing the release", "B");
        assert.match(await reached, /"Committing the release"/);
    });

    it("is before a download for a mirror", async () => {
        const { plan, act, moment } = commandFor("grow:failing-mirror");
        const reached = moment({ action: 0 });
        plan(on("w1"), on("w2", "join"));
        act(on("w1"), "A");
        act(on("w2", "join"), "B");
        assert.equal(await reached, `w2's join, at "its start"`);
    });

    it("is read from the lines of a restore", async () => {
        const { say, moment } = commandFor("restore:killed", "restore");
        const reached = moment({ action: 0.5, step: 0 });
        for (const line of ["[c1] 10:00:00 A", "[c2] a remark", "[c2] 10:00:01 B"]) say(line);
        assert.equal(await reached, `c2's restore, at "B"`);
    });

    it("fails the round if the command ends first", async () => {
        const { end, moment } = commandFor("renew:killed");
        const reached = moment({});
        end({ status: 0, stderr: "" });
        await assert.rejects(reached, /ended before the moment of killed/);
    });
});
