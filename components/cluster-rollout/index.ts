import { createHash } from "node:crypto";
import type * as command from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { rolloutOrder } from "../../core/rollout/order";
import { bootedLine, bootingTogether, doNothing, machineEntry, runFirstBoot, runScript } from "../../core/rollout/plan";
import { poolRolloutScript } from "../../core/rollout/pools";
import { printableKey } from "../../core/settings/mask";
import { splitFamilies } from "../../core/topology";
import type { ClusterBootstrap } from "../cluster-bootstrap";
import { deploymentBehind } from "../cluster-handle";
import { refusal } from "../../core/problems";
import { types } from "../types";
import { checkRollout, type ClusterRolloutArgs, poolWarnings, type SshArgs } from "./arguments";
import { ConnectionChecks } from "./connection";
import { definedIn, describedLogin } from "./described-login";

export type { BastionArgs, ClusterRolloutArgs, MachineArgs, SshArgs } from "./arguments";

function commandSdk(): typeof command {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- most programs never use it.
    return require("@pulumi/command") as typeof command;
}

/** A node, as its commands need it. */
function targetOf({ cluster, ssh, machines }: ClusterRolloutArgs, node: string, checks: ConnectionChecks) {
    const machine = machines?.[node] ?? {};
    const own = { ...ssh, ...definedIn(machine.ssh) };
    const described = describedLogin(deploymentBehind(cluster).shape, node, own, machine.host !== undefined);
    for (const warning of described.warnings) checks.warn(warning);
    const { sudo, bastion, dialErrorLimit = 60, ...login } = described.login;
    const host =
        machine.host ??
        described.host ??
        deploymentBehind(cluster).fromSettings(({ nodes }) => splitFamilies(nodes[node]?.address)[0] ?? "", {
            workers: [node],
        });
    const machinePath = `machines.${printableKey(node)}`;
    const pathOf = (key: keyof SshArgs) => `${machine.ssh?.[key] === undefined ? "" : `${machinePath}.`}ssh.${key}`;
    const proxy = bastion && {
        ...bastion,
        hostKey: checks.hostKey(`${pathOf("bastion")}.hostKey`, bastion.hostKey),
        agentSocketPath: checks.agentSocketPath(`${pathOf("bastion")}.agentSocketPath`, bastion.agentSocketPath),
        dialErrorLimit,
    };
    const hostKey = checks.hostKey(`${machinePath}.hostKey`, machine.hostKey);
    const agentSocketPath = checks.agentSocketPath(pathOf("agentSocketPath"), login.agentSocketPath);
    return {
        node,
        id: pulumi.output(machine.id ?? "").apply(String),
        script: (cluster as ClusterBootstrap).nodes[node]!.installScript,
        sudo: pulumi.output(login.user).apply((user = "root") => sudo ?? user !== "root"),
        connection: { ...login, host, hostKey, agentSocketPath, dialErrorLimit, proxy },
    };
}
type Target = ReturnType<typeof targetOf>;

const digestOf = (script: pulumi.Output<string>) =>
    pulumi.unsecret(script.apply((text) => createHash("sha256").update(text).digest("hex")));

/** What a controller runs to update a pool. Which controller does so is no trigger. */
function poolInputs({ cluster }: ClusterRolloutArgs, pool: string, via: Target, atOnce: number) {
    const script = (cluster as ClusterBootstrap).pools[pool]!.installScript;
    const { resolvedArguments } = deploymentBehind(cluster);
    // Once the script is known, so are the settings that it was rendered from.
    const stdin = script.apply(async (text) =>
        poolRolloutScript((await resolvedArguments).settings, pool, text, atOnce),
    );
    return { create: via.sudo.apply(runScript), stdin, triggers: [digestOf(script)] };
}

/** A command that runs once for each value of its triggers. Any other change only proves that the login still works. */
function step(name: string, target: Target, args: Partial<command.remote.CommandArgs>, opts: pulumi.ResourceOptions) {
    return new (commandSdk().remote.Command)(
        name,
        {
            connection: target.connection,
            stdin: target.script,
            update: doNothing,
            addPreviousOutputInEnv: false,
            ...args,
        },
        { ...opts, additionalSecretOutputs: ["stdin"] },
    );
}

/** Pulumi shows a program nothing of earlier runs, so this command, which runs nothing, keeps its first input. */
function foundersTogether(name: string, founders: Target[], parent: pulumi.Resource): pulumi.Output<string[]> {
    const current = pulumi.all(founders.map(({ node, id }) => id.apply((known) => machineEntry(node, known))));
    const memory = new (commandSdk().local.Command)(
        name,
        { triggers: current },
        { parent, ignoreChanges: ["triggers"] },
    );
    return pulumi.all([memory.triggers, current]).apply(([first = [], now]) => bootingTogether(first as string[], now));
}

/** Runs each node's script over SSH whenever it changes, in an order that keeps the cluster up. */
export class ClusterRollout extends pulumi.ComponentResource {
    constructor(name: string, args: ClusterRolloutArgs, opts?: pulumi.ComponentResourceOptions) {
        const { shape } = deploymentBehind(args.cluster);
        const problems = checkRollout(args, shape);
        if (problems.length > 0) throw refusal(problems);
        super(types.rollout, name, {}, opts);

        const checks = new ConnectionChecks(this);
        const { skip = [], workersAtOnce = 1 } = args;
        const order = rolloutOrder(shape, skip, workersAtOnce);
        for (const warning of [...order.warnings, ...poolWarnings(args, shape)]) checks.warn(warning);
        const controllers = order.boots.map((node) => targetOf(args, node, checks));
        const together = foundersTogether(`${name}-founders`, controllers.slice(0, order.founders.length), this);

        // New controllers come first: while a member is missing, restarting another would cost the quorum.
        const boots: command.remote.Command[] = [];
        for (const [index, target] of controllers.entries()) {
            const create = target.sudo.apply((sudo) => runFirstBoot(sudo, shape));
            const dependsOn = together.apply((names) => {
                const isFirst = (at: number) => names.includes(order.boots[at] ?? "");
                return isFirst(index) ? [] : boots.filter((_, at) => at < index || isFirst(at));
            });
            const inputs = { create, triggers: [target.id] };
            boots.push(step(`${name}-boot-${target.node}`, target, inputs, { parent: this, dependsOn }));
        }

        const run = (target: Target, dependsOn: pulumi.Resource[], boot?: command.remote.Command) => {
            // A boot's output is that of its last command, so it has the line only while its script is the current one.
            const justBooted = boot?.stdout.apply((text) => text?.includes(bootedLine)) ?? false;
            const create = pulumi
                .all([justBooted, target.sudo])
                .apply(([done, sudo]) => (done ? doNothing : runScript(sudo)));
            const inputs = { create: pulumi.unsecret(create), triggers: [target.id, digestOf(target.script)] };
            return step(`${name}-run-${target.node}`, target, inputs, { parent: this, dependsOn });
        };
        const runs = new Map<string, pulumi.Resource>();
        const runsOf = (nodes: string[]) => (nodes.length > 0 ? nodes.flatMap((node) => runs.get(node) ?? []) : boots);
        for (const { node, after } of order.runs) {
            const index = order.boots.indexOf(node);
            runs.set(node, run(controllers[index] ?? targetOf(args, node, checks), runsOf(after), boots[index]));
        }

        const [via] = controllers;
        if (via && args.updatePools) {
            let dependsOn = runsOf(order.last);
            for (const pool of order.pools) {
                const inputs = poolInputs(args, pool, via, workersAtOnce);
                dependsOn = [step(`${name}-pool-${pool}`, via, inputs, { parent: this, dependsOn })];
            }
        }
        this.registerOutputs({});
    }
}
