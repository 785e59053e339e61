// Tries a running cluster with real pods.
import { randomBytes } from "node:crypto";
import path from "node:path";
import type { Target } from "../../api/client";
import { type Kubeconfig, targetOf } from "../../api/kubeconfig";
import type { Access } from "../../core/access";
import { InvalidInputError, type Problem } from "../../core/problems";
import { openAssets } from "../assets";
import { readYaml } from "../status/disk";
import { messageOf } from "../words";
import { removeNamespace } from "./cleanup";
import { checkDns, checkPodNetwork, checkServices } from "./network";
import { checkNodes } from "./nodes";
import { checkExec, checkLogs, startPods } from "./pods";
import { type Finding, Session } from "./session";

const checkNames = ["api", "nodes", "pods", "logs", "exec", "pod-network", "services", "dns", "cleanup"] as const;

export interface VerifyCheck extends Finding {
    name: (typeof checkNames)[number];
    /** A check is skipped only after another has failed, or after an interruption. */
    status: "ok" | "failed" | "skipped";
}

export interface VerifyReport {
    /** Every check ran and passed. */
    ok: boolean;
    checks: VerifyCheck[];
}

export interface VerifyOptions {
    /** The folder that `apply`, `up` or a program writes. */
    assetDir: string;
    /** A file whose user has a certificate or a token. Default: the folder's `auth/kubeconfig`. */
    kubeconfig?: string;
    /** How long each check goes on trying. Default: 60. */
    timeoutSeconds?: number;
    /** Called with each check as it ends. */
    onCheck?: (check: VerifyCheck) => void;
    /** Skips the remaining checks. The namespace is still removed. */
    signal?: AbortSignal;
}

function readTarget(file: string): Target {
    const [config] = readYaml<Kubeconfig>(file);
    if (!config) throw new Error(`${file} is missing or empty.`);
    return targetOf(config, file);
}

function readInput({ assetDir, kubeconfig, timeoutSeconds = 60 }: VerifyOptions) {
    const problems: Problem[] = [];
    function attempt<T>(option: string, read: () => T): T | undefined {
        try {
            return read();
        } catch (error) {
            const own = [{ path: option, message: messageOf(error) }];
            problems.push(...(error instanceof InvalidInputError ? error.problems : own));
            return undefined;
        }
    }
    const access = attempt("assetDir", () => openAssets(assetDir).access);
    const file = kubeconfig ?? (access && path.join(assetDir, "auth", "kubeconfig"));
    const target = file === undefined ? undefined : attempt("kubeconfig", () => readTarget(file));
    if (!(timeoutSeconds >= 1 && timeoutSeconds <= 3600)) {
        problems.push({ path: "timeout", message: "must be a number of seconds from 1 to 3600." });
    }
    if (!access || !target || problems.length > 0) throw new InvalidInputError(problems);
    return { access, target, timeoutSeconds };
}

async function checkApi(session: Session): Promise<Finding> {
    const remedy = "Check the kubeconfig and the way to its server. `status` tells more about the control plane.";
    const problems = await session.json("/api/v1/namespaces/default").then(
        () => [],
        (error) => [messageOf(error)],
    );
    return { message: session.target.server, problems, remedy };
}

type Note = <F extends Finding>(name: VerifyCheck["name"], finding: F) => F;

/** Gives the reason for leaving out the checks that it does not note. */
async function runChecks(session: Session, access: Access, note: Note, beforeCreating: () => void): Promise<string> {
    if (note("api", await checkApi(session)).problems.length > 0) return "needs the API";
    const { places } = note("nodes", await checkNodes(session, access));
    if (places.length === 0) return "needs a node that is ready";
    beforeCreating();
    const { probes } = note("pods", await startPods(session, places, access.pauseImage));
    if (probes.length === 0) return "needs a pod that is ready";
    note("logs", await checkLogs(session, probes));
    const { callers } = note("exec", await checkExec(session, probes));
    if (callers.length === 0) return "needs exec";
    if (probes.length < 2) return "needs two pods that are ready";
    note("pod-network", await checkPodNetwork(session, callers, probes));
    note("services", await checkServices(session, callers, probes));
    note("dns", await checkDns(session, callers, access.clusterDomain));
    return "";
}

/**
 * Runs pods in a namespace of their own, and removes it whatever happens. What is wrong with the cluster is in the
 * report: only bad input rejects, with an `InvalidInputError`.
 */
export async function verifyCluster(options: VerifyOptions): Promise<VerifyReport> {
    const { access, target, timeoutSeconds } = readInput(options);
    const namespace = `cluster-bootstrap-verify-${randomBytes(4).toString("hex")}`;
    const session = new Session(target, namespace, timeoutSeconds, options.signal);
    const checks: VerifyCheck[] = [];
    function add(check: VerifyCheck) {
        checks.push(check);
        options.onCheck?.(check);
    }
    const skip = (name: VerifyCheck["name"], message: string) =>
        add({ name, status: "skipped", message, problems: [] });
    const note: Note = (name, finding) => {
        const { message, problems, remedy } = finding;
        const failed = problems.length > 0;
        add({ name, status: failed ? "failed" : "ok", message, problems, ...(failed && { remedy }) });
        return finding;
    };

    let mayHaveCreated = false;
    try {
        const reason = await runChecks(session, access, note, () => (mayHaveCreated = true)).catch((error) => {
            if (!options.signal?.aborted) throw error;
            return "interrupted";
        });
        for (const name of checkNames.slice(checks.length, -1)) skip(name, reason);
    } finally {
        if (mayHaveCreated) note("cleanup", await removeNamespace(session));
        else skip("cleanup", "nothing was made");
    }
    return { ok: checks.every(({ status }) => status === "ok"), checks };
}
