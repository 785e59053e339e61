// Takes machines out of a cluster, and leaves no key or unit on them.
import type { NodeRole } from "../../core/arguments";
import { when } from "../../core/data";
import { type Assets, openAssets } from "../assets";
import { ClusterLock } from "../cluster-lock";
import { Fleet, type FleetOptions } from "../ssh/fleet";
import { leavingSteps, takeOut } from "./leave";
import { Relay } from "./relay";
import { type Connect, survey, type Survey } from "./survey";

export interface ResetPlan {
    clusterName: string;
    /** All machines are named. Nothing is drained, and a stacked etcd's data goes with them. */
    endsCluster: boolean;
    /** In the order in which they leave. */
    machines: { name: string; role: NodeRole; host: string; steps: string[] }[];
    /** What stays behind. */
    warnings: string[];
}

export interface ResetOptions extends FleetOptions {
    /** The folder that `apply`, `up` or a program writes. */
    assetDir: string;
    /** The machines, by their Nodes' names. */
    nodes: string[];
    /** A machine that cannot be logged in to leaves the cluster all the same, and keeps its keys. Default: false. */
    allowUnreachable?: boolean;
    /** Called before anything changes. If it rejects, nothing does. */
    approve?: (plan: ResetPlan) => void | Promise<void>;
    /** Called as each step of the plan starts. */
    onStep?: (node: string, title: string) => void;
    /** Called when it waits for the lock, which it shares with `applyCluster`. */
    onNote?: (text: string) => void;
    /** Ends a drain, and starts no other machine. One that is drained goes all the way. */
    signal?: AbortSignal;
}

function planOf({ access }: Assets, { leaving, via }: Survey): ResetPlan {
    const endsCluster = via === undefined;
    const declared = leaving.map(({ name }) => name).filter((name) => Object.hasOwn(access.nodes, name));
    const machines = leaving.map(({ name, role, login, unreachable }) => {
        const steps = leavingSteps({
            access,
            role,
            isReachable: unreachable === undefined,
            clusterStays: !endsCluster,
        });
        return { name, role, host: login.host, steps };
    });
    const warnings = [
        ...leaving.flatMap(({ name, role, unreachable }) =>
            when(
                unreachable,
                `${name} keeps its keys${role === "controller" ? ", the CA's among them," : ""} and its pods. ` +
                    `See that it stays off, and wipe its disk. ${unreachable}`,
            ),
        ),
        ...when(
            endsCluster && access.pools.length,
            `Members of ${access.pools.join(", ")} are not reset unless named.`,
        ),
        ...when(endsCluster && !access.etcd, "The external etcd keeps the cluster's data."),
        ...when(
            !endsCluster && declared.length,
            `While the description has ${declared.join(", ")}, apply brings that back.`,
        ),
    ];
    return { clusterName: access.clusterName, endsCluster, machines, warnings };
}

/** `resetMachines`, over connections that the caller makes. */
export async function resetThrough(connect: Connect, options: ResetOptions): Promise<ResetPlan> {
    const { signal, onStep } = options;
    const assets = openAssets(options.assetDir);
    const found = await survey(assets, connect, [...new Set(options.nodes)], options.allowUnreachable);
    const plan = planOf(assets, found);
    await options.approve?.(plan);
    const { access } = assets;
    const via = found.via && (await connect(found.via));
    const lock = via && new ClusterLock(new Relay(access, via), (text) => options.onNote?.(text));
    try {
        for (const { name, role, login, unreachable } of found.leaving) {
            await lock?.hold();
            const connection = unreachable === undefined ? await connect(login) : undefined;
            await takeOut({ access, name, role, connection, via, signal, onStep: (title) => onStep?.(name, title) });
        }
    } finally {
        await lock?.release();
    }
    return plan;
}

/**
 * Looks at all the machines first, and rejects with an `InvalidInputError` if one cannot leave. Then they leave one at
 * a time, and the first failure stops the rest. Call it again to go on. Gives the plan that was carried out.
 */
export function resetMachines(options: ResetOptions): Promise<ResetPlan> {
    return Fleet.use(options, (fleet) => resetThrough((login) => fleet.connect(login), options));
}
