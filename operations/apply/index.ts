import { setTimeout as sleep } from "node:timers/promises";
import { namesWithRole } from "../../core/access";
import { someNames } from "../../core/pki/report";
import type { Observed, Plan } from "../../core/planner/types";
import { formatProblem, type Problem } from "../../core/problems";
import { execute, type Run } from "./execute";
import { planFolder } from "./folder-plan";
import { ClusterLock } from "../cluster-lock";
import { observe } from "./observe";
import { emptyPlan, look, makePlan, withSession } from "./session";
import type { ApplyEvent, ApplyOptions, ApplyResult, FolderPlanOptions, PlanOptions } from "./types";

/** The plan has problems, so nothing of it was done. */
export class PlanError extends Error {
    constructor(readonly problems: Problem[]) {
        super(["The description cannot be applied:", ...problems.map((it) => `  - ${formatProblem(it)}`)].join("\n"));
        this.name = "PlanError";
    }
}

/** What `applyCluster` would do now. It issues no key and writes nothing. Throws `InvalidInputError` for bad options. */
export function planCluster(options: PlanOptions | FolderPlanOptions): Promise<Plan> {
    if (!("description" in options)) return planFolder(options);
    return withSession(options, async (session) => makePlan(session, await look(session)));
}

/** A run that was killed leaves scripts that finish or go back by themselves. A plan refuses one that outlasts this. */
async function lockWhenIdle({ cluster, lock, emit, signal }: Run, seen: Pick<Observed<unknown>, "machines">) {
    const deadline = Date.now() + 2 * cluster.access.timeoutSeconds * 1000;
    const names = [...namesWithRole(cluster.access, "controller"), ...namesWithRole(cluster.access, "worker")];
    for (let round = 0, { machines } = seen; Date.now() < deadline; round++) {
        await lock.hold();
        const busy = names.filter((name) => typeof machines[name] === "object" && machines[name].busy);
        if (busy.length === 0) return;
        if (round === 0) emit({ type: "note", text: `Waiting for the script that still runs on ${someNames(busy)}.` });
        await sleep(2000, undefined, { signal });
        ({ machines } = await observe(cluster, undefined, names));
    }
}

/** Makes the cluster what the description says. Throws `PlanError` before it changes anything, and `ApplyError` after. */
export function applyCluster(options: ApplyOptions): Promise<ApplyResult> {
    const { signal, workersAtOnce = 1, confirm = () => true } = options;
    const emit = (event: ApplyEvent) => options.onEvent?.(event);
    const note = (text: string) => emit({ type: "note", text });
    return withSession(options, async (session) => {
        const { cluster, renderer, charts, assetDir } = session;
        const lock = new ClusterLock(cluster, note);
        const run: Run = { cluster, renderer, charts, lock, assetDir, workersAtOnce, emit, signal };
        let plan: Plan = { stages: [], isPartial: true, isProvisional: false, problems: [], warnings: [] };
        const result = (outcome: ApplyResult["outcome"]) => ({ outcome, plan, assetDir });
        try {
            // A plan is carried out only if it was made under the lock. An empty one needs none.
            const sight = await look(session);
            const empty = await emptyPlan(session, sight);
            if (!empty) await lockWhenIdle(run, sight.observed);
            for (let round = 1; ; round++) {
                plan = empty ?? (await makePlan(session, await look(session)));
                emit({ type: "plan", plan });
                if (plan.problems.length > 0) throw new PlanError(plan.problems);
                if (plan.stages.length === 0)
                    return result(plan.isPartial ? "partial" : round === 1 ? "unchanged" : "applied");
                if (!(await confirm(plan))) return result("declined");
                await execute(run, plan);
                for (const warning of session.warnings.splice(0)) note(`warning: ${formatProblem(warning)}`);
                if (!plan.isProvisional || round > 1 || options.step)
                    return result(plan.isPartial ? "partial" : "applied");
            }
        } catch (error) {
            if (signal?.aborted && (error === signal.reason || (error as Error).name === "AbortError"))
                return result("stopped");
            throw error;
        } finally {
            await lock.release();
        }
    });
}
