// Whether a quorum may be rebuilt around one controller. Plain data in, and no side effect.
import { nodePaths, ports } from "../../core/layout";
import { recordFields } from "../../core/planner/positions";
import type { MachineState } from "../../core/planner/types";
import type { Problem } from "../../core/problems";
import type { Reach } from "./lease";

/** What the survivor's own files and member say. */
export interface Survivor {
    /** By name, the host of each controller that either of them lists. */
    hosts: Record<string, string>;
    /** Whether its member has a quorum together with others, or is all that its files list. */
    hasQuorum: boolean;
    isLearner: boolean;
    reach?: Reach;
    /** In KiB: the size of its data, and the room for a copy. */
    needs: number;
    free: number;
}

/** A controller that the survivor would leave behind. */
export interface Other {
    name: string;
    /** A text says why it cannot be logged in to. */
    state: MachineState<string> | string;
    /** Its ports that take a connection, each with the machine that found so. */
    open: { port: number; witness: string }[];
}

const about = (name: string, message: string): Problem => ({ path: `nodes.${name}`, message });

/** `authorities` are the fingerprints of the cluster's CAs, where they are known. */
export function machineProblem(name: string, state: Other["state"], authorities?: string[]): Problem | undefined {
    if (typeof state === "string") return about(name, state);
    const record = recordFields(state.position ?? "");
    if (record.name !== undefined && record.name !== name)
        return about(name, `is the machine that runs as ${record.name}. Check its address and ssh.`);
    if (state.boot !== "done" || !state.controller?.hasData)
        return about(name, "has no data of etcd. Name a controller that has, or restore a backup.");
    if (authorities && !record.clusterCa?.split(",").some((key) => authorities.includes(key)))
        return about(name, "has none of this folder's CAs, so it may be another cluster's. Use that cluster's folder.");
    if (state.busy) return about(name, "is in the middle of a change. Wait for its script to end.");
    if (!state.down.includes("certificates")) return undefined;
    const remedy =
        "Run up, and then its install.sh, which puts new ones in place before it fails for lack of a quorum.";
    return about(name, `has certificates that have expired. ${remedy}`);
}

export function survivorProblem(name: string, { hasQuorum, isLearner, needs, free }: Survivor): Problem | undefined {
    if (hasQuorum) return about(name, "has a quorum, so there is nothing to recover. Run apply for the rest.");
    if (isLearner) return about(name, "is a learner of etcd, which cannot lead. Name another, or restore a backup.");
    if (needs < free) return undefined;
    const [wanted, left] = [Math.ceil(needs / 1024), Math.floor(free / 1024)];
    return about(name, `needs ${wanted} MiB beside ${nodePaths.etcdData} for a copy, and has ${left}. Make room.`);
}

/** A member that still has data may hold writes that the survivor lacks, and may be in a quorum that goes on. */
export function otherProblem({ name, state, open }: Other): Problem | undefined {
    const remedy = "If it is beyond repair, power it off first.";
    if (typeof state === "object" && state.controller?.hasData)
        return about(name, `is not gone: it still has its data, and apply starts a member that has stopped. ${remedy}`);
    const sign = open.find(({ port }) => port === ports.etcdPeer || typeof state === "string");
    return sign && about(name, `is not gone: ${sign.witness} reaches its port ${sign.port}. Mend it. ${remedy}`);
}
