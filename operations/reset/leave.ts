// How one machine leaves a cluster, for `reset` and for `apply`.
import { when } from "../../core/data";
import { drain, uncordon } from "./drain";
import { identify, type Leaver, resetMachine, stopControlPlane } from "./machine";
import { checkQuorum, removeMember } from "./members";
import { deleteNode } from "./nodes";
import { type Machine, Relay } from "./relay";
import { freeTurnOf } from "./turn";

export interface TakeOutOptions extends Leaver {
    /** To the machine. Unset if it is dead: it is then neither drained nor reset. */
    connection?: Machine;
    /** To a healthy controller that stays. Unset when the whole cluster is reset. */
    via?: Machine;
    /** Called with each of `leavingSteps` as it starts. */
    onStep?: (title: string) => void;
    /** Ends a drain, and uncordons. A machine that is drained goes all the way. */
    signal?: AbortSignal;
}

const titles = {
    drain: "Draining the node",
    stop: "Stopping its API server",
    member: "Removing its etcd member",
    reset: "Removing its units, keys and data",
    node: "Deleting its Node",
};

interface Situation extends Pick<Leaver, "access" | "role"> {
    isReachable: boolean;
    clusterStays: boolean;
}

/** The Node goes last, because a machine that has not finished leaving is found by it. */
function stepsOf({ access, role, isReachable, clusterStays }: Situation): (keyof typeof titles)[] {
    const isController = clusterStays && role === "controller";
    return [
        ...when(clusterStays && isReachable, "drain" as const),
        ...when(isController && isReachable, "stop" as const),
        ...when(isController && access.etcd, "member" as const),
        ...when(isReachable, "reset" as const),
        ...when(clusterStays, "node" as const),
    ];
}

/** The titles that `takeOut` will report, for a plan. */
export const leavingSteps = (situation: Situation): string[] => stepsOf(situation).map((step) => titles[step]);

/** Takes one machine out. Every step is safe to repeat, so after a kill or a failure it is simply called again. */
export async function takeOut({ access, name, connection, via, onStep, signal, ...given }: TakeOutOptions) {
    const record = connection && (await identify(connection, { access, name, role: given.role }));
    // The description may already give the machine another role.
    const role = record?.role === "controller" ? "controller" : given.role;
    const leaver = { access, name, role };
    const relay = via && new Relay(access, via);
    const steps = stepsOf({ access, role, isReachable: Boolean(connection), clusterStays: Boolean(via) });
    const mayLeave = async () => {
        signal?.throwIfAborted();
        if (relay && steps.includes("member")) await checkQuorum(relay, name);
    };

    async function drainOrStay(through: Relay) {
        try {
            await drain(through, name, signal);
            // A drain can take minutes.
            await mayLeave();
        } catch (error) {
            // The first failure is the one that explains.
            await uncordon(through, name).catch(() => undefined);
            throw error;
        }
    }

    async function forget(through: Relay) {
        if (role === "controller") await freeTurnOf(through, name);
        await deleteNode(through, name);
    }

    const actions = {
        drain: () => relay && drainOrStay(relay),
        stop: () => connection && stopControlPlane(connection, leaver),
        member: () => relay && removeMember(relay, name),
        reset: () => connection && resetMachine(connection, leaver),
        node: () => relay && forget(relay),
    };
    await mayLeave();
    for (const step of steps) {
        onStep?.(titles[step]);
        await actions[step]();
    }
}
