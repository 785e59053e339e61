// The faults that may end a command. Each strikes, and gives the function that lifts it and proves that it happened.
import assert from "node:assert/strict";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { hubAddress, type LabNode, until } from "../harness";
import type { Command } from "./command";
import { type blows, type Fault, machinesIn, pick, type Round } from "./draws";
import type { Site } from "./site";

export interface Scene {
    site: Site;
    round: Round;
    fault: Fault;
    command: Command;
    /** The machine that is at work. */
    machine: string;
}

export interface Struck {
    /** What was hit. */
    target: string;
    lift(): Promise<void>;
}

const everyMachine = ({ before, after }: Round) => [...new Set([...machinesIn(before), ...machinesIn(after)])];

export function targetOf({ site, round, fault, machine }: Scene, among = everyMachine(round)): LabNode {
    const others = among.filter((name) => name !== machine);
    const hitsOther = others.length > 0 && (fault.target >= 0.5 || !among.includes(machine));
    return site.lab.node(hitsOther ? pick(others, (fault.target * 2) % 1) : machine);
}

async function cutPower({ site }: Scene, nodes: LabNode[]): Promise<Struck> {
    await Promise.all(nodes.map((node) => node.run("touch /run/before-the-cut")));
    await Promise.all(nodes.map((node) => node.powerOff()));
    async function bringBack(node: LabNode) {
        await node.powerOn();
        await node.run("test ! -e /run/before-the-cut");
        await site.awaitLogin(node.name);
    }
    return {
        target: nodes.map(({ name }) => name).join(),
        lift: async () => void (await Promise.all(nodes.map(bringBack))),
    };
}

/** By the name of a hook, a rule of nftables with a counter. It stays until it has caught a packet. */
async function filter(node: LabNode, rules: Record<string, string>, provoke?: () => Promise<unknown>): Promise<Struck> {
    const chains = Object.entries(rules).map(
        ([hook, rule]) => `chain ${hook} { type filter hook ${hook} priority -10; ${rule}; };`,
    );
    await node.run(["nft", `table ip fault { ${chains.join(" ")} }`]);
    async function lift() {
        const hasCaught = async () => /packets [1-9]/.test(await node.run("nft list table ip fault"));
        if (!(await hasCaught())) await provoke?.();
        await until(`the filter on ${node.name} to catch a packet`, hasCaught, { seconds: 15, everyMs: 300 });
        await node.run("nft delete table ip fault");
    }
    return { target: node.name, lift };
}

/** Between one machine and all others. The operator and the client still reach both sides. */
function partition(scene: Scene, hooks: ("input" | "output")[]): Promise<Struck> {
    const node = targetOf(scene);
    const others = scene.site.lab.nodes.filter((it) => it !== node && it.isOn);
    const rule = (hook: string) =>
        `ip ${hook === "input" ? "saddr" : "daddr"} { ${others.map(({ address }) => address).join(", ")} } counter drop`;
    // Nobody talks to a machine that is still bare.
    const knock = () => others[0].attempt(`timeout 1 bash -c ': </dev/tcp/${node.address}/22'`);
    return filter(node, Object.fromEntries(hooks.map((hook) => [hook, rule(hook)])), knock);
}

async function fillDisk(scene: Scene): Promise<Struck> {
    const node = targetOf(scene);
    // fallocate keeps what it got before the disk was full.
    const fill = "fallocate -l 9G /var/ballast || true; cat /dev/zero >>/var/ballast";
    assert.match((await node.attempt(fill)).stderr, /cat: .*No space left on device/);
    return { target: node.name, lift: async () => void (await node.run("rm /var/ballast")) };
}

async function failMirror({ site, round, fault, command }: Scene): Promise<Struck> {
    const file = path.join(site.mirrorFolder, `dl.k8s.io/release/v${round.after.kubernetes}/bin/linux/amd64/kubelet`);
    const isDamaged = fault.variant < 0.5;
    renameSync(file, `${file}.whole`);
    if (isDamaged) writeFileSync(file, "cut short");
    async function lift() {
        const { stderr } = await command.ended;
        rmSync(file, { force: true });
        renameSync(`${file}.whole`, file);
        assert.match(stderr, isDamaged ? /has the wrong checksum/ : /Cannot download/);
    }
    return { target: isDamaged ? "a damaged file" : "a missing file", lift };
}

/** Only a disk that etcd can spare: after any other, the way back is a restore, which is an operation of its own. */
async function wipeDisk(scene: Scene): Promise<Struck> {
    const { operator } = scene.site;
    const { operation, before, after } = scene.round;
    const canSpareOne = operation === "restore" || Math.min(before.controllers.length, after.controllers.length) >= 3;
    const node = targetOf(scene, canSpareOne ? undefined : after.workers);
    await node.run("touch /var/before-the-wipe");
    await node.powerOff();
    async function lift() {
        await operator.wipe(node.name);
        await node.run("test ! -e /var/before-the-wipe");
        // A registry would have the images of both releases.
        await operator.supplyImages({ ...operator.description, kubernetesVersion: before.kubernetes });
        await operator.supplyImages(operator.description);
    }
    return { target: node.name, lift };
}

async function kill({ command }: Scene): Promise<Struck> {
    command.kill("SIGKILL");
    assert.equal((await command.ended).status, 128);
    return { target: "the command", lift: async () => {} };
}

function dropSsh({ site, machine }: Scene): Promise<Struck> {
    const input = `ip saddr ${hubAddress} tcp dport 22 counter reject with tcp reset`;
    return filter(site.lab.node(machine), { input }, () =>
        site.lab.attemptInHub(["ssh", site.operator.login(machine), "true"]),
    );
}

/** It is part of the operation's edit, so it has no moment. Lifting it corrects the description. */
export async function addBadFlag({ operator }: Site): Promise<(command: Command) => Promise<void>> {
    const { kubeApiserverExtraFlags } = operator.description;
    await operator.edit({ kubeApiserverExtraFlags: [...(kubeApiserverExtraFlags ?? []), "--no-such-flag=1"] });
    return async (command) => {
        assert.match((await command.ended).stderr, /unknown flag: --no-such-flag/);
        await operator.edit({ kubeApiserverExtraFlags });
    };
}

export const strike: Record<Exclude<(typeof blows)[number], "bad-flag">, (scene: Scene) => Promise<Struck>> = {
    "power-cut": (scene) => cutPower(scene, [targetOf(scene)]),
    blackout: (scene) =>
        cutPower(
            scene,
            scene.site.lab.nodes.filter(({ isOn }) => isOn),
        ),
    partition: (scene) => partition(scene, ["input", "output"]),
    "one-sided-partition": (scene) => partition(scene, [scene.fault.variant < 0.5 ? "input" : "output"]),
    "full-disk": fillDisk,
    "failing-mirror": failMirror,
    "wiped-disk": wipeDisk,
    killed: kill,
    "dropped-ssh": dropSsh,
};
