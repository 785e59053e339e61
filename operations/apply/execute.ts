// Runs the waves of a plan, and nothing else but the updates of pools' members that have come since it was made.
import { minorDistance } from "../../core/releases/versions";
import { recordFields } from "../../core/planner/positions";
import type { Step } from "../../core/planner/steps";
import type { Action, CheckAction, Plan, ScriptAction, Wave } from "../../core/planner/types";
import { batchesOf } from "../../core/planner/waves";
import { type Assets, openAssets } from "../assets";
import type { Charts } from "../charts";
import { messageOf } from "../words";
import { type ActionResult, perform } from "./actions";
import type { Cluster } from "./cluster";
import type { ClusterLock } from "../cluster-lock";
import { observeNodes } from "./observe";
import { sweepPoolJobs } from "./pools";
import type { Renderer } from "./renderer";
import { ApplyError, type ApplyEvent } from "./types";

export interface Run {
    cluster: Cluster;
    renderer: Renderer;
    charts: Charts;
    lock: ClusterLock;
    assetDir: string;
    workersAtOnce: number;
    emit(event: ApplyEvent): void;
    signal?: AbortSignal;
}

async function runAction({ cluster, charts, emit, signal }: Run, assets: Assets, action: Action) {
    const [start, machine] = [Date.now(), "role" in action ? action.machine : ""];
    emit({ type: "started", action });
    cluster.occupied.add(machine);
    const report = (title: string) => emit({ type: "step", action, title });
    const result = await perform({ cluster, charts, assets, report, signal }, action).catch((error): ActionResult => ({
        outcome: "failed",
        reason: messageOf(error),
    }));
    cluster.occupied.delete(machine);
    if (result.outcome === "done" && "drift" in action && action.role === "controller") cluster.addController(machine);
    emit({ type: "finished", action, outcome: result.outcome, seconds: (Date.now() - start) / 1000 });
    return { action, ...result };
}

/** A failure lets the wave's other actions finish. */
async function runWave(run: Run, assets: Assets, wave: Wave): Promise<void> {
    run.signal?.throwIfAborted();
    await run.lock.hold();
    run.emit({ type: "wave", wave });
    const results = await Promise.all(wave.actions.map((action) => runAction(run, assets, action)));
    const failures = results.flatMap(({ reason, ...rest }) => (reason === undefined ? [] : [{ ...rest, reason }]));
    if (failures.length === 0) return;
    // Only a wait can be ended by the signal, and that is no failure.
    if (failures.every(({ action }) => !("drift" in action) && action.kind !== "chart")) run.signal?.throwIfAborted();
    throw new ApplyError(failures);
}

async function updateLateMembers(run: Run, assets: Assets, step: Step, { pools }: CheckAction): Promise<void> {
    const tried = new Set<string>();
    for (;;) {
        const late = Object.entries(await observeNodes(run.cluster)).flatMap(([machine, node]): ScriptAction[] => {
            const { pool, position, ready, digest } = node;
            if (pool === undefined || !pools.includes(pool) || !position || !ready || tried.has(machine)) return [];
            const { kubernetes = "" } = recordFields(position);
            // One that is further behind has stages of its own.
            const isDue =
                digest !== assets.record.machines?.[`pools/${pool}`]?.files &&
                minorDistance(kubernetes, step.kubernetes) < 2;
            return isDue
                ? [
                      {
                          kind: "update",
                          machine,
                          role: "worker",
                          pool,
                          drains: kubernetes !== step.kubernetes,
                          drift: [],
                          down: [],
                      },
                  ]
                : [];
        });
        if (late.length === 0) break;
        for (const actions of batchesOf(late, run.workersAtOnce)) {
            for (const { machine } of actions) tried.add(machine);
            await runWave(run, assets, {
                title: `Update ${actions.map(({ machine }) => machine).join(", ")}, which came meanwhile`,
                actions,
            });
        }
    }
    await sweepPoolJobs(await run.cluster.controller(), run.cluster.access);
}

export async function execute(run: Run, { stages }: Plan): Promise<void> {
    for (const [index, stage] of stages.entries()) {
        run.signal?.throwIfAborted();
        await run.lock.hold();
        run.emit({ type: "stage", stage, number: index + 1, count: stages.length });
        await run.renderer.render(stage.step);
        const assets = openAssets(run.assetDir);
        for (const wave of stage.waves) {
            const [first] = wave.actions;
            if (first?.kind === "access" && first.pools.length > 0)
                await updateLateMembers(run, assets, stage.step, first);
            await runWave(run, assets, wave);
        }
    }
}
