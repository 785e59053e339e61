// Sorts the observed machines by what they are to the description.
import type { NodeRole } from "../arguments";
import { compareNames } from "../topology";
import type { EtcdMember, MachineState, NodeState, Observed, Position, Wanted } from "./types";

/** A machine of `nodes` that we can reach. */
export interface Present {
    name: string;
    role: NodeRole;
    state: MachineState;
    node?: NodeState;
    member?: EtcdMember;
    /** What does not work on it. Empty unless it has booted. */
    down: string[];
    /** It is not bare yet: see `withOverslept`. */
    needsReset?: boolean;
}

/** The cluster has it, and the description does not. */
export interface Leaver {
    name: string;
    role: NodeRole;
    node?: NodeState;
    member?: EtcdMember;
    /** Unset unless we can reach it, and it is the machine that the cluster knows by this name. */
    state?: MachineState;
    /** We have reached it, and it has been reset or wiped. */
    isBare: boolean;
    isAlive: boolean;
    /** Why we cannot log in. */
    reason?: string;
}

export interface PoolMember {
    name: string;
    pool: string;
    node: NodeState;
    position: Position;
}

export interface Survey {
    controllers: Present[];
    workers: Present[];
    unreachable: { name: string; reason: string }[];
    leavers: Leaver[];
    poolMembers: PoolMember[];
    /** Members that no Job can reach: they are not Ready, or their pool has left the description. */
    strays: PoolMember[];
    members: EtcdMember[];
    /** Whether etcd takes writes. With an external one, whether the API answers. */
    hasQuorum: boolean;
    /** Without the API, pools' members and the machines that leave are not known. */
    seesNodes: boolean;
}

export const hasBooted = ({ state }: Present) => state.boot === "done";
export const needsRepair = (machine: Present) => machine.down.length + machine.state.drift.length > 0;

const sorted = <T>(map: Record<string, T>) => Object.entries(map).sort(([a], [b]) => compareNames(a, b));

/** What is wrong with a machine that has booted. A kubelet counts as down while its Node is missing or not Ready. */
export function downOn(name: string, { down }: MachineState<unknown>, { nodes }: Observed<unknown>): string[] {
    return [...new Set([...down, ...(nodes && !nodes[name]?.ready ? ["kubelet"] : [])])];
}

function leaversOf(wanted: Wanted, observed: Observed): Leaver[] {
    const { machines, nodes = {}, members = [] } = observed;
    const peers = Object.values(wanted.nodes).map(({ etcdPeer }) => etcdPeer);
    const own = (name: string) => {
        const state = machines[name];
        return typeof state === "object" && state.position?.name === name ? state : undefined;
    };
    // Only what has run our files is ours to remove.
    const names = [
        ...Object.keys(nodes).filter((name) => nodes[name]?.position && nodes[name].pool === undefined),
        ...members.filter(({ peer }) => !peers.includes(peer)).map(({ name }) => name),
        ...Object.keys(machines).filter(own),
    ];
    return [...new Set(names)]
        .filter((name) => !Object.hasOwn(wanted.nodes, name))
        .sort(compareNames)
        .map((name) => {
            const [node, state, member] = [nodes[name], own(name), members.find((it) => it.name === name)];
            const role = member ? "controller" : ((state ?? node)?.position?.role ?? "worker");
            const reached = machines[name];
            const isBare = typeof reached === "object" && reached.boot === "bare";
            // A Node stays Ready for most of a minute after its kubelet has gone.
            // So does a lost controller's after `recover` or a restore, when etcd has let it go already.
            const isLost = role === "controller" && !state && members.some(({ healthy }) => healthy);
            const isAlive = member ? member.healthy : node?.ready === true && !isBare && !isLost;
            return {
                name,
                role,
                node,
                member,
                state,
                isBare,
                isAlive,
                ...(typeof reached === "string" && { reason: reached }),
            };
        });
}

export function surveyOf(wanted: Wanted, observed: Observed): Survey {
    const { machines, nodes, members = [] } = observed;
    const [present, unreachable]: [Present[], Survey["unreachable"]] = [[], []];
    for (const [name, { role, etcdPeer }] of sorted(wanted.nodes)) {
        const state = machines[name] ?? "It was not looked at.";
        if (typeof state === "string") {
            unreachable.push({ name, reason: state });
            continue;
        }
        const member = members.find(({ peer }) => peer === etcdPeer) ?? members.find((it) => it.name === name);
        const down = state.boot === "done" ? downOn(name, state, observed) : [];
        present.push({ name, role, state, node: nodes?.[name], member, down });
    }
    const pooled = sorted(nodes ?? {}).flatMap(([name, node]): PoolMember[] =>
        node.pool !== undefined && node.position && !Object.hasOwn(wanted.nodes, name)
            ? [{ name, pool: node.pool, node, position: node.position }]
            : [],
    );
    const isReachable = ({ pool, node }: PoolMember) => node.ready && wanted.pools.includes(pool);
    return {
        controllers: present.filter(({ role }) => role === "controller"),
        workers: present.filter(({ role }) => role === "worker"),
        unreachable,
        leavers: leaversOf(wanted, observed),
        poolMembers: pooled.filter(isReachable),
        strays: pooled.filter((member) => !isReachable(member)),
        members,
        seesNodes: nodes !== undefined,
        hasQuorum: wanted.goal.etcd === undefined ? nodes !== undefined : members.some(({ healthy }) => healthy),
    };
}
