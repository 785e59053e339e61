// Carries out one action of a plan.
import { setTimeout as sleep } from "node:timers/promises";
import { accessTo, namesWithRole } from "../../core/access";
import { type VisitModule, visitScript } from "../../core/boot/visit";
import { downOn } from "../../core/planner/survey";
import type { Action, CheckAction, Observed, RemoveAction, ScriptAction } from "../../core/planner/types";
import type { Variables } from "../../core/shell";
import { httpsUrl } from "../../core/topology";
import type { Assets } from "../assets";
import type { Charts } from "../charts";
import { takeOut } from "../reset/leave";
import { lastWords } from "../ssh/output";
import type { Cluster } from "./cluster";
import { makeRoom } from "./full-etcd";
import { observe } from "./observe";
import { updatePoolMember } from "./pools";
import type { ActionOutcome } from "./types";
import { settleWorkloads } from "./workloads";

export interface ActionContext {
    cluster: Cluster;
    charts: Charts;
    /** Of the stage. */
    assets: Assets;
    report(title: string): void;
    signal?: AbortSignal;
}

export interface ActionResult {
    outcome: ActionOutcome;
    /** Set unless the run can go on. */
    reason?: string;
}

const done: ActionResult = { outcome: "done" };
/** How a script announces a step. */
const stepLine = /^\d\d:\d\d:\d\d (.*)/;

async function visit(
    { cluster }: ActionContext,
    name: string,
    modules: VisitModule[],
    more: Variables,
    ...command: string[]
) {
    const { paths, cri } = accessTo(cluster.access, { node: name });
    const script = visitScript(
        ["common.sh", ...modules, "apply.sh"],
        { WORK: paths.work, BIN: paths.binaries, CRI: cri, ...more },
        ...command,
    );
    const outcome = await (await cluster.connect(name)).script(script);
    return outcome.status === 0 ? undefined : `${name}: ${outcome.stderr.trim() || lastWords(outcome)}`;
}

/** The exit statuses are in docs/nodes.md. */
export function judgeScript(name: string, status: number, output: string[]): ActionResult {
    if (status === 0) return done;
    const words = output.filter((line) => line.trim() && !stepLine.test(line)).slice(-12);
    const [outcome, verdict]: [ActionOutcome, string] =
        status === 2
            ? ["refused", "refused its files"]
            : status === 4
              ? ["rolled-back", "did not turn healthy on its new files, and went back to those before"]
              : [
                    "failed",
                    status === 255
                        ? "lost its connection, and goes back by itself"
                        : `failed with exit status ${status}`,
                ];
    return { outcome, reason: [`${name} ${verdict}:`, ...words.map((line) => `    ${line}`)].join("\n") };
}

async function runScript(context: ActionContext, action: ScriptAction): Promise<ActionResult> {
    const { cluster, assets, report } = context;
    const { machine, pool, restarts = [], drift, down } = action;
    const output: string[] = [];
    function onLine(line: string): void {
        output.push(line);
        const title = stepLine.exec(line)?.[1];
        if (title && title !== "Finished") report(title);
    }
    if (pool !== undefined) {
        const [via, script] = [await cluster.controller(), assets.read(`pools/${pool}/install.sh`)];
        const result = await updatePoolMember({
            via,
            access: cluster.access,
            pool,
            node: machine,
            script,
            args: [],
            onLine,
        });
        return result === "gone" ? { outcome: "gone" } : judgeScript(machine, result.status, result.output.split("\n"));
    }
    if (drift.length > 0 || down.includes("kubelet") || down.includes("certificates")) {
        const reason = await visit(context, machine, [], {}, "mark_for_restart", ...restarts);
        if (reason) return { outcome: "failed", reason };
    }
    // Files that are let in as older retire nothing.
    const args = action.retiresNothing ? ["--allow-older"] : [];
    const { status } = await (
        await cluster.connect(machine)
    ).script(assets.read(`nodes/${machine}/install.sh`), { args, onLine });
    return judgeScript(machine, status, output);
}

async function remove(
    { cluster, report, signal }: ActionContext,
    { machine, role, resets }: RemoveAction,
): Promise<ActionResult> {
    const connection = resets ? await cluster.connect(machine) : undefined;
    await takeOut({
        access: cluster.access,
        name: machine,
        role,
        connection,
        via: await cluster.controller(),
        onStep: report,
        signal,
    });
    cluster.formerLogins.delete(machine);
    return done;
}

/** What is wrong with these machines, a line for each. */
function sicknessOf(observed: Observed<string>, names: string[]): string[] {
    if (!observed.nodes) return ["No API server answers."];
    return names.flatMap((name) => {
        const state = observed.machines[name] ?? "It was not looked at.";
        if (typeof state === "string") return [`${name}: ${state}`];
        const down = downOn(name, state, observed);
        return down.length > 0
            ? [
                  `${name}: ${down.join(", ")} ${down.length > 1 ? "are" : "is"} not healthy. See journalctl -u kubelet there.`,
              ]
            : [];
    });
}

async function check(context: ActionContext, { kind, machines }: CheckAction): Promise<ActionResult> {
    const { cluster, assets, signal } = context;
    const controllers = namesWithRole(cluster.access, "controller").filter((name) => machines.includes(name));
    const deadline = Date.now() + cluster.access.timeoutSeconds * 1000;
    async function faults(): Promise<string[]> {
        const sick = sicknessOf(await observe(cluster, undefined, machines), machines);
        if (sick.length > 0 || kind === "health") return sick;
        const variables = {
            KUBECONFIG_TEXT: assets.read("auth/kubeconfig"),
            OWN_API: httpsUrl("127.0.0.1", cluster.access.apiPort),
        };
        const refusals = await Promise.all(
            controllers.map((name) => visit(context, name, [], variables, "try_kubeconfig")),
        );
        return refusals.flatMap((reason) => reason ?? []);
    }
    for (let found = await faults(); found.length > 0; found = await faults()) {
        if (Date.now() > deadline)
            return {
                outcome: "failed",
                reason: [
                    "The cluster is not healthy, so nothing more is changed:",
                    ...found.map((line) => `    ${line}`),
                ].join("\n"),
            };
        await sleep(2000, undefined, { signal });
    }
    return done;
}

export async function perform(context: ActionContext, action: Action): Promise<ActionResult> {
    const { cluster, report, signal } = context;
    switch (action.kind) {
        case "remove":
            return remove(context, action);
        case "chart":
            return context.charts.perform(action, context.assets.read("auth/kubeconfig"), report);
        case "health":
        case "access":
            return check(context, action);
        case "snapshot": {
            const reason = await visit(
                context,
                action.machine,
                ["etcd.sh", "backup.sh", "rotation.sh"],
                {},
                "take_snapshot",
            );
            return reason ? { outcome: "failed", reason } : done;
        }
        case "defragment":
        case "disarm": {
            const reason = await makeRoom(cluster, context.assets, action);
            return reason ? { outcome: "failed", reason } : done;
        }
        case "workloads": {
            const { machines } = await observe(cluster, undefined, namesWithRole(cluster.access, "controller"));
            const times = Object.values(machines).map(
                (it) => (typeof it === "object" && it.controller?.since) || Date.now() / 1000,
            );
            await settleWorkloads(cluster, action, Math.max(...times), report, signal);
            return done;
        }
        default:
            return runScript(context, action);
    }
}
