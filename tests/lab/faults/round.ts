// One round: the operation, its faults, the help that is allowed, and the invariants.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptOf } from "../mistakes/support";
import { addBadFlag, type Scene, strike } from "./blows";
import { Command } from "./command";
import { type Fault, isSlip, machinesIn, type Round } from "./draws";
import { brokenInvariants, rootsOf } from "./invariants";
import { apply, begin, type Task } from "./operations";
import type { Site } from "./site";
import {
    editByHand,
    judgeSecondOperator,
    runOldScript,
    runWrongScript,
    startSecondOperator,
    wasKeptOut,
} from "./slips";

/** How many commands may be run once the faults are lifted. */
const helpLimit = 4;

type Tell = (line: string) => void;

/** Runs the task's command under the round's faults, and lifts them. */
async function runUnderFaults(site: Site, round: Round, task: Task, scripts: Map<string, string>, tell: Tell) {
    const slip = round.faults.find(({ kind }) => isSlip(kind));
    const blow = round.faults.find(({ kind }) => !isSlip(kind));
    const correctFlag = blow?.kind === "bad-flag" ? await addBadFlag(site) : undefined;
    const command = new Command(site, round, task.command);
    void command.ended.then(({ status }) => status === 0 && task.onSuccess?.());
    let [struckAt, judgeSecond] = [Infinity, async () => {}];
    let second: Command | undefined;
    let roots = round.operation === "boot" ? undefined : rootsOf(site);

    async function at(fault: Fault, atWork = command): Promise<Scene & { text: string }> {
        const moment = await atWork.reaches(fault);
        roots ??= rootsOf(site);
        return { site, round, fault, command: atWork, ...moment };
    }

    /** Either of two operators may get a new cluster's lock. The blow is for the one that goes on. */
    const atWinner = (fault: Fault) =>
        at(fault).catch(async (error: unknown) => {
            if (!second || !wasKeptOut(await command.ended)) throw error;
            tell("the second operator got the lock");
            return at(fault, second);
        });

    async function makeSlip(scene: Scene & { text: string }): Promise<void> {
        const { fault } = scene;
        const told = (target: string) => tell(`${fault.kind} (${target}) in ${scene.text}`);
        if (fault.kind === "hand-edit") return told(await editByHand(scene));
        if (fault.kind === "wrong-script") return told(await runWrongScript(scene));
        if (fault.kind === "old-script") return told(await runOldScript(scene, scripts));
        const started = (second = startSecondOperator(scene));
        judgeSecond = async () => told(await judgeSecondOperator(scene, started, struckAt));
    }

    async function deal(fault: Fault, slipping?: Promise<void>): Promise<void> {
        // The mirror has to fail before the download, whatever else is still to come.
        if (fault.kind !== "failing-mirror") await slipMoment;
        const scene = await atWinner(fault);
        const { command } = scene;
        const due = Date.now();
        // A blow would spoil the proof of a slip that is under way, so the command is held until that has ended.
        if (slipping && fault.kind !== "failing-mirror") {
            command.kill("SIGSTOP");
            await slipping.finally(() => command.kill("SIGCONT"));
        }
        assert.ok(!command.hasEnded, `The command ended before ${fault.kind} could strike.`);
        struckAt = Date.now();
        const { target, lift } = await strike[fault.kind](scene);
        const held = struckAt - due > 1000 ? `, held for ${((struckAt - due) / 1000).toFixed(0)} s` : "";
        tell(`${fault.kind} (${target}) in ${scene.text}${held}`);
        await Promise.race([command.ended, sleep(fault.seconds * 1000, undefined, { ref: false })]);
        await lift();
        site.note(`lifted ${fault.kind}`);
    }

    const slipMoment = slip && at(slip);
    const slipping = slipMoment?.then(makeSlip);
    await Promise.all([slipping, correctFlag ? undefined : blow && deal(blow, slipping)]);
    const outcome = await command.ended;
    await judgeSecond();
    await correctFlag?.(command);
    if (correctFlag) tell("bad-flag (kube-apiserver) in the description");
    return { outcome, roots: roots ?? rootsOf(site) };
}

/** `apply` until it succeeds, or the command that an error names. Gives what it ran. */
async function help(site: Site, round: Round, task: Task, hasFailed: boolean): Promise<string[]> {
    const ran: string[] = [];
    let words = hasFailed ? task.command : apply;
    for (;;) {
        const { status, stderr } = await new Command(site, round, words).ended;
        ran.push(status === 0 ? words[0] : `${words[0]} (failed)`);
        if (status === 0 && words === apply) return ran;
        if (status === 0 && words === task.command) task.onSuccess?.();
        const error = stderr.slice(Math.max(stderr.lastIndexOf("\nerror: "), stderr.length - 3000, 0));
        assert.ok(ran.length < helpLimit, `No help was enough: ${ran.join(", ")}. The last said:\n${error}`);
        const [, toReset] = /[Rr]un cluster-bootstrap reset (\w+)/.exec(error) ?? [];
        if (status === 0) words = apply;
        else if (toReset) words = ["reset", toReset, "--yes"];
        else if (/restore a backup/i.test(error) && round.operation === "restore") words = task.command;
        else if (words !== task.command) words = apply;
    }
}

/** Throws if the round fails. */
export async function play(site: Site, round: Round, tell: Tell): Promise<void> {
    const booted = round.operation === "boot" ? [] : machinesIn(round.before);
    const scripts = new Map(booted.map((name) => [name, scriptOf(site.lab, name)]));
    const task = await begin[round.operation](site, round);
    const { outcome, roots } = await runUnderFaults(site, round, task, scripts, tell);
    if (round.faults.length === 0) assert.equal(outcome.status, 0, outcome.stderr.slice(-3000));
    else {
        const ran = await help(site, round, task, outcome.status !== 0);
        tell(`${task.command[0]} exited with ${outcome.status}; then ${ran.join(", ")}`);
    }
    site.note("checking");
    const [broken] = await Promise.all([brokenInvariants(site, round, roots), task.check?.()]);
    if (broken.length > 0) throw new Error(broken.join("\n"));
    const gone = machinesIn(round.before).filter((name) => !machinesIn(round.after).includes(name));
    await Promise.all(gone.map((name) => site.lab.node(name).powerOff()));
}

/** A cluster for a round that does not follow another. */
export async function bootQuietly(site: Site, round: Round): Promise<void> {
    const { status, stderr } = await new Command(site, round, apply).ended;
    assert.equal(status, 0, stderr.slice(-3000));
}
