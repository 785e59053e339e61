// What other people do while the command runs. Each gives what it hit, and throws unless it was stopped as it should be.
import assert from "node:assert/strict";
import type { Outcome } from "../harness";
import { pki, scriptOf } from "../mistakes/support";
import { type Scene, targetOf } from "./blows";
import { Command } from "./command";
import { machinesIn, pick } from "./draws";
import { apply } from "./operations";

async function expectRefusal({ site }: Scene, name: string, script: string, reason: RegExp): Promise<void> {
    const { status, stdout, stderr } = await site.lab.node(name).install(script);
    const output = stdout + stderr;
    // It has then waited for the node's own script, and given up before it looked at anything.
    if (status === 1 && output.includes("Another run is still under way")) return;
    assert.ok(
        status === 2 && reason.test(output),
        `${name} did not refuse the script (${status}):\n${output.slice(-1500)}`,
    );
}

/** It waits for the node's lock, and so comes just after the new one. */
export async function runOldScript(scene: Scene, scripts: Map<string, string>): Promise<string> {
    await expectRefusal(scene, scene.machine, scripts.get(scene.machine)!, /These files are older/);
    return scene.machine;
}

/** A bare machine cannot know whose script it gets, so this goes to one that has had its own. */
export async function runWrongScript(scene: Scene): Promise<string> {
    const { operation, before, after } = scene.round;
    const staying = machinesIn(before).filter((name) => machinesIn(after).includes(name));
    const { name } = targetOf(scene, operation === "boot" ? [scene.machine] : staying);
    const others = machinesIn(after).filter((it) => it !== name);
    const owner = pick(others, scene.fault.variant);
    await expectRefusal(scene, name, scriptOf(scene.site.lab, owner), new RegExp(`these are ${owner}'s files`));
    return `${owner}'s on ${name}`;
}

const kubeletFile = "/etc/kubernetes/kubelet.yaml";
const workerEdits = [
    [kubeletFile, "echo 'maxPods: [' >>"],
    [`${pki}/ca-bundle.crt`, "sed -i 2d"],
    ["/etc/systemd/system/kubelet.service", "echo '# mine' >>"],
];
const controllerEdits = [
    ["/etc/kubernetes/manifests/kube-scheduler.yaml", "sed -i s/--leader-elect/--leader-elected/"],
    ["/etc/kubernetes/manifests/kube-apiserver.yaml", "sed -i s/=Node,RBAC/=AlwaysAllow/"],
    [`${pki}/encryption-config.yaml`, "echo '# mine' >>"],
];

export async function editByHand(scene: Scene): Promise<string> {
    const { before, after } = scene.round;
    const staying = machinesIn(before).filter((name) => machinesIn(after).includes(name));
    const node = targetOf(scene, staying);
    const edits = [...workerEdits, ...(before.controllers.includes(node.name) ? controllerEdits : [])];
    // A manifest is away while its pod restarts.
    const drawn = pick(edits, scene.fault.variant);
    for (const [file, edit] of [drawn, edits[0]]) {
        const { status } = await node.attempt(`old=$(cat ${file}); ${edit} ${file}; [ "$old" != "$(cat ${file})" ]`);
        if (status === 0) return `${file} on ${node.name}`;
    }
    throw new Error(`No file on ${node.name} could be edited.`);
}

/** The same description and state, as two people who share a backend have. */
export function startSecondOperator({ site, round }: Scene): Command {
    return new Command(site, round, apply);
}

export const wasKeptOut = ({ stderr }: Outcome) => /Another apply or reset is under way/.test(stderr);

/** Two runs may follow one another, but their waves must not alternate. `until` is when a blow made the lock moot. */
export async function judgeSecondOperator({ round, command }: Scene, second: Command, until: number): Promise<string> {
    const outcome = await second.ended;
    const [began = Infinity] = second.waves;
    // The lock is in the cluster, which these two operations have yet to make.
    if (!["boot", "restore"].includes(round.operation)) {
        const overlap = command.waves.filter((at) => began < at && at < until);
        assert.equal(overlap.length, 0, "Two operators changed the cluster at the same time.");
    }
    return wasKeptOut(outcome) ? "kept out" : `exited with ${outcome.status}`;
}
