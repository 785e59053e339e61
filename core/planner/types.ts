// What the planner takes, and what it gives. All but `Wanted.releaseAt` is plain data, and none of it is secret.
import type { NodeRole } from "../arguments";
import type { KmsState } from "../pki/kms";
import type { Root } from "../pki/types";
import type { Problem } from "../problems";
import type { Step, Versions } from "./steps";

/** Digests of what a machine has. */
export interface Inventory {
    /** By path. */
    files: Record<string, string>;
    /** By name, of static pods and of downloaded programs. */
    programs: Record<string, string>;
}

/** What one machine is given at one step. */
export interface Release extends Inventory {
    digest: string;
    /** By program, the paths whose change restarts it. */
    reads: Record<string, string[]>;
    /** By pod, the digest by which the first format knew the same one. */
    formerly: Record<string, string>;
}

export interface Wanted {
    goal: Step;
    nodes: Record<string, { role: NodeRole; etcdPeer?: string }>;
    pools: string[];
    /** The controllers that may begin a cluster. */
    founders: string[];
    releaseAt(step: Step, machine: { kind: "node" | "pool"; name: string }): Release;
    /** Why the description cannot be rendered at a step. */
    problemsAt(step: Step): Problem[];
    /** Whether the state and the asset folder hold the goal already. */
    isRendered: boolean;
}

/** What a machine's record says. */
export interface Position extends Versions {
    name: string;
    role: NodeRole;
    etcdPeer?: string;
    /** A root is missing if the machine has none, and null if the state does not hold the keys that it has. */
    rotation: Partial<Record<Root, number | null>>;
    /** A controller's. */
    kms?: KmsState;
}

/** A machine, as it is seen over SSH. */
export interface MachineState<Place = Position> {
    /** `begun` is a first boot that has not finished. */
    boot: "bare" | "begun" | "done";
    position?: Place;
    /** Of its current release, once every step of that has run. */
    digest?: string;
    /** A script runs now, or the machine is taking a change back. */
    busy: boolean;
    inventory: Inventory;
    /** The paths that differ from its own release. */
    drift: string[];
    /** The programs that do not run, or are not healthy, and `certificates` if one has expired. */
    down: string[];
    /** A controller's. `members` are those that its files list, and `retiring` means that it has yet to remove what they no longer do. */
    controller?: {
        hasData: boolean;
        members: string[];
        retiring: boolean;
        since: number;
        /** Set while its member reports that etcd has reached its quota. */
        fullEtcd?: "leader" | "follower";
    };
}

/** A Node of the cluster's API. */
export interface NodeState<Place = Position> {
    /** Also if it lacks only its pod network. */
    ready: boolean;
    position?: Place;
    digest?: string;
    pool?: string;
    address?: string;
}

export interface EtcdMember {
    name: string;
    peer: string;
    started: boolean;
    learner: boolean;
    healthy: boolean;
}

export interface Observed<Place = Position> {
    /** Those of the description, and those that have left it. A text says why one cannot be reached. */
    machines: Record<string, MachineState<Place> | string>;
    /** Unset if no API server answers. */
    nodes?: Record<string, NodeState<Place>>;
    /** Unset if no member answers. */
    members?: EtcdMember[];
    /** Users' running pods that hold a token, as `namespace/name`. Unset where no rotation asks for them. */
    tokenPods?: string[];
}

export interface PlannerOptions {
    /** Nodes and pools. Only the first stage is planned, and only for them. */
    only?: string[];
    /** Plans the first stage, and no more. */
    step?: boolean;
    /** Default: 1. */
    workersAtOnce?: number;
    /** Restarts users' pods where a rotation needs it. */
    restartWorkloads?: boolean;
    /** Releases of Kubernetes or etcd to pass through, in place of ours for their minors. */
    via?: string[];
}

/** One run of a machine's script. */
export interface ScriptAction {
    kind: "found" | "join" | "repair" | "update" | "retire";
    machine: string;
    role: NodeRole;
    /** Set for a pool's member, which is reached by a Job. */
    pool?: string;
    /** Unset where only the machine knows. */
    writes?: string[];
    removes?: string[];
    restarts?: string[];
    drains: boolean;
    /** Of the files and static pods that it writes, with secrets masked. Set only on request. */
    diff?: string;
    /** What a repair mends. */
    drift: string[];
    down: string[];
    /** The script leaves in the cluster what its files no longer list, because a later wave takes that out with care. */
    retiresNothing?: boolean;
}

/** Takes a machine, or what is left of one, out of the cluster. */
export interface RemoveAction {
    kind: "remove";
    machine: string;
    role: NodeRole;
    drains: boolean;
    leavesEtcd: boolean;
    resets: boolean;
}

export interface SnapshotAction {
    kind: "snapshot";
    machine: string;
}

/** `defragment` drops etcd's history and gives one member's unused space back. `disarm` lets etcd take writes again. */
export interface SpaceAction {
    kind: "defragment" | "disarm";
    machine: string;
}

/** Goes on only once no user's pod still depends on the old key of these roots. */
export interface WorkloadsAction {
    kind: "workloads";
    roots: Root[];
    restarts: boolean;
}

/** Waits until these machines are healthy. `access` also brings late members of `pools` along, and tries the new kubeconfig. */
export interface CheckAction {
    kind: "health" | "access";
    machines: string[];
    pools: string[];
}

/** Helm's work on one release. */
export interface ChartAction {
    kind: "chart";
    change: "install" | "upgrade" | "uninstall";
    name: string;
    namespace: string;
    /** As in `charts`. Unset for an uninstall. */
    chart?: string;
    version?: string;
    /** The chart's version in the cluster. */
    from?: string;
    /** The reasons for an upgrade. `status` means that the last revision has failed, or was cut short. */
    differs: ("chart" | "values" | "status")[];
}

export type Action =
    ScriptAction | ChartAction | RemoveAction | SnapshotAction | SpaceAction | WorkloadsAction | CheckAction;

/** Its actions run together, and the next wave waits for all of them. */
export interface Wave {
    title: string;
    actions: Action[];
}

/** The description is rendered at one step, and those files go to the machines. */
export interface Stage {
    title: string;
    step: Step;
    waves: Wave[];
}

export interface Plan {
    /** None if there is nothing to do, or a problem. */
    stages: Stage[];
    /** Whether `only` or `step` leaves work for a later run. */
    isPartial: boolean;
    /** It only brings the API back. The rest is planned once that can say what the cluster has. */
    isProvisional: boolean;
    /** Why it cannot be applied. */
    problems: Problem[];
    warnings: Problem[];
}
