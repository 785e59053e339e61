// Members of a pool have no SSH. A controller updates each in place, through a Job: see agent/visits/pool-update.sh.
import { randomBytes } from "node:crypto";
import { type Access, accessTo } from "../../core/access";
import { visitScript } from "../../core/boot/visit";
import { InvalidInputError, type Problem } from "../../core/problems";
import { jobLabel, jobPrefix, updateVariables } from "../../core/rollout/pool-job";
import type { Variables } from "../../core/shell";
import type { Connection } from "../ssh/connection";
import { parseScript } from "../status/folder";

/** A member's Node has it, with the pool's name. The reconciler sets it, and no kubelet can. */

type Controller = Pick<Connection, "script" | "login">;

export interface PoolMemberOptions {
    /** A controller that runs this version's files, and whose API server is up. */
    via: Controller;
    access: Access;
    pool: string;
    /** The Node's name. */
    node: string;
    /** The pool's `install.sh`. */
    script: string;
    /** Flags for the script, other than `--reset`. Default: none. */
    args?: string[];
    /** Each line of the script's output, and a line for each wait. */
    onLine?: (line: string) => void;
}

export interface PoolMemberOutcome {
    /** The script's exit status. */
    status: number;
    /** All that it printed. */
    output: string;
}

/** The script did not run, or its end is not known. The message has the reason, and the remedy. */
export class PoolUpdateError extends Error {}

function checkUpdate({ pool, script, args = [] }: PoolMemberOptions): Problem[] {
    const { role, name } = parseScript(script).record;
    const problems: Problem[] = [];
    // Whoever may read kube-system's Secrets sees the script, and so does the member.
    if (role !== "worker" || name !== pool) {
        const message = `is not the install.sh of the pool ${pool}. Only that goes through the cluster; send any other over SSH`;
        problems.push({ path: "script", message });
    }
    if (args.includes("--reset")) {
        problems.push({ path: "args", message: "has --reset, which ends the pod that reports. Replace the machine" });
    }
    return problems;
}

/** Gives `onFact` each line of the visit, as its first word and the rest. */
async function visit(
    via: Controller,
    access: Access,
    command: string,
    variables: Variables,
    onFact: (kind: string, text: string) => void,
): Promise<void> {
    const all = { WORK: access.paths.work, JOB_LABEL: jobLabel, ...variables };
    const onLine = (line: string) => {
        const [kind = "", ...rest] = line.split(" ");
        onFact(kind, rest.join(" "));
    };
    const script = visitScript(["common.sh", "api.sh", "pool-update.sh"], all, command);
    const { status, stderr } = await via.script(script, { onLine });
    if (status === 0) return;
    const [last = `exit status ${status}`, before] = stderr.split(/\r?\n/).filter(Boolean).reverse();
    if (status === 255) {
        throw new PoolUpdateError(
            `Lost the connection to ${via.login.host}: ${last}. An update that has started goes on. Run this again.`,
        );
    }
    throw new PoolUpdateError(last.startsWith("The API") && before ? `${last} kubectl said: ${before}` : last);
}

/**
 * Runs a pool's `install.sh` on one member, after any earlier Job on it has ended. Gives `"gone"` if the Node leaves the
 * cluster meanwhile, or has left. Rejects with a `PoolUpdateError` if the Node is of another pool or stays unready.
 */
export async function updatePoolMember(options: PoolMemberOptions): Promise<PoolMemberOutcome | "gone"> {
    const problems = checkUpdate(options);
    if (problems.length > 0) throw new InvalidInputError(problems);
    const { via, access, pool, node, script, args: flags = [], onLine } = options;
    const { timeoutSeconds, pauseImage: image } = accessTo(access, { pool });
    const job = { name: jobPrefix + randomBytes(6).toString("hex"), node, image, script, flags, timeoutSeconds };
    const variables = updateVariables(pool, job);
    let output = "";
    let outcome: PoolMemberOutcome | "gone" | undefined;
    await visit(via, access, "update_pool_member", variables, (kind, text) => {
        if (kind === "log") output += `${text}\n`;
        if (kind === "log" || kind === "note") onLine?.(text);
        if (kind === "status") outcome = { status: Number(text), output };
        if (kind === "gone") outcome = "gone";
    });
    if (outcome === undefined) throw new PoolUpdateError(`${via.login.host} gave no result for ${node}.`);
    return outcome;
}

/**
 * Removes the Jobs and Secrets that interrupted runs have left, without waiting for their TTL. Jobs that are at work stay,
 * and `running` names their Nodes. Call it while no `updatePoolMember` is under way.
 */
export async function sweepPoolJobs(
    via: Controller,
    access: Access,
): Promise<{ removed: string[]; running: string[] }> {
    const found = { removed: [] as string[], running: [] as string[] };
    await visit(via, access, "sweep_jobs", {}, (kind, text) => {
        if (kind === "removed" || kind === "running") found[kind].push(text);
    });
    return found;
}
