// A cluster's life under `apply`.
import { setTimeout as sleep } from "node:timers/promises";
import { type Lab, type LabNode, serveMirror } from "../tests/lab/harness";
import { Operator } from "../tests/lab/operator";
import { inTurn } from "./measure";
import { controllers, newer, secondsOf, timeBoot, worker } from "./site";

const idleSeconds = 60;

/** The processor time so far of a unit's processes, with that of their children that have ended. */
async function secondsOfUnit(node: LabNode, unit: string): Promise<number> {
    const script = `set +o pipefail
        grep -ls '/${unit}.service$' /proc/[0-9]*/cgroup | sed 's/cgroup$/stat/' | xargs cat 2>/dev/null |
        awk '{ ticks += $14 + $15 + $16 + $17 } END { print ticks / 100 }'`;
    return Number(await node.run(script));
}

/** On the controller whose reconciler costs the most, which is the one that leads. */
async function idleCosts(lab: Lab) {
    await sleep(20_000);
    const costs = controllers.map(async (name) => {
        const read = () =>
            Promise.all(["cluster-bootstrap-reconciler", "kubelet"].map((unit) => secondsOfUnit(lab.node(name), unit)));
        const before = await read();
        await sleep(idleSeconds * 1000);
        const [reconciler, kubelet] = (await read()).map((seconds, at) => seconds - before[at]);
        return { reconciler, kubelet };
    });
    return (await Promise.all(costs)).sort((a, b) => b.reconciler - a.reconciler)[0];
}

export async function bootOurs(lab: Lab) {
    const operator = await Operator.create(lab, [...controllers, worker]);
    lab.writeDescription(lab.describe([...controllers], [worker], { ssh: { user: "ops" } }));
    await operator.edit({});
    const apply = () => operator.run("apply", "cluster.yaml", "--yes");
    return { operator, apply, boot: await timeBoot(lab, apply) };
}

export async function operateOurs(lab: Lab) {
    const mirror = await serveMirror(lab, [newer]);
    const { operator, apply, boot } = await bootOurs(lab);
    const applied = (what: string, changes: object) => operator.edit(changes).then(() => secondsOf(what, apply));
    const command = (...words: string[]) => secondsOf(words[0], () => operator.run(...words));

    const idle = await idleCosts(lab);
    const unchanged = await inTurn(5, {
        plan: () => command("plan", "cluster.yaml"),
        apply: () => command("apply", "cluster.yaml", "--yes"),
        baseline: async () =>
            (await secondsOf("login", () => lab.runInHub(["ssh", operator.login(worker), "true"]))) +
            (await command("up", "cluster.yaml", "--yes")),
    });
    const renewal = await applied("renewal", { pki: { renewTrigger: "again" } });
    const install = { kubernetes: "binaries", mirror: mirror.url };
    const upgrade = await applied("upgrade", { kubernetesVersion: newer, install });
    const rotation = await applied("rotation", { pki: { rotation: { clusterCa: { generation: 2 } } } });
    return { boot, renewal, upgrade, rotation, idle, unchanged };
}
