// From wanted and observed state to waves. It keeps no progress: whatever has happened, the machines tell.
import { someNames } from "../pki/report";
import type { Problem } from "../problems";
import { compareVersions, minorDistance, minorOf } from "../releases/versions";
import { Forecast } from "./forecast";
import { fullEtcdStage } from "./full-etcd";
import { baseOf, controllerPositions, levelOf } from "./level";
import { obstaclesOf } from "./obstacles";
import { withOverslept } from "./overslept";
import { describeMove, nextKubernetes, type Step, stepKey, stepsBetween } from "./steps";
import { hasBooted, type Survey, surveyOf } from "./survey";
import type { Action, Observed, Plan, PlannerOptions, Stage, Wanted } from "./types";
import { WavePlanner } from "./waves";

export const actionsOf = (stages: Stage[]): Action[] =>
    stages.flatMap(({ waves }) => waves).flatMap(({ actions }) => actions);

/** The steps that bring along the workers that are more than a minor behind. */
function catchUpSteps({ workers }: Forecast, base: Step, via: string[]): Step[] {
    const [lowest = base.kubernetes] = workers
        .flatMap(({ position }) => position?.kubernetes ?? [])
        .sort(compareVersions);
    const steps: Step[] = [];
    for (let kubernetes = lowest; minorDistance(kubernetes, base.kubernetes) > 0; steps.push({ ...base, kubernetes })) {
        kubernetes = nextKubernetes(kubernetes, base.kubernetes, via);
    }
    return steps;
}

/** Whether the cluster needs more than other files before it may take a step. */
function needsMending(survey: Survey, forecast: Forecast, base: Step): boolean {
    const isWhole = [...forecast.controllers, ...forecast.workers].every(
        (machine) => forecast.isAt(machine, base) && machine.drift.length + machine.down.length === 0,
    );
    // A controller's last steps, such as the add-ons of its minor, may not have run.
    const hasFinished = survey.controllers.every(
        ({ state }) => state.digest !== undefined && !state.controller?.retiring,
    );
    // A new patch of etcd may be the floor for its next minor.
    const sameEtcd = new Set(controllerPositions(survey).map(({ etcd }) => etcd)).size === 1;
    return !isWhole || !hasFinished || !sameEtcd || survey.leavers.length > 0;
}

function stagesOf(survey: Survey, wanted: Wanted, options: PlannerOptions): Stage[] {
    const { goal } = wanted;
    const { via = [] } = options;
    const forecast = new Forecast(survey, wanted);
    const stages: Stage[] = [];
    function stage(
        title: string,
        step: Step,
        fill: (planner: WavePlanner) => void,
        checks: "access" | "health" = "access",
    ) {
        const planner = new WavePlanner(forecast, step, wanted, options);
        fill(planner);
        if (!planner.waves.some(({ actions }) => actions.some((action) => "role" in action))) return;
        planner.check(checks);
        stages.push({ title, step, waves: planner.waves });
    }

    if (!survey.controllers.some(hasBooted)) {
        stage("Found the cluster", goal, (planner) => planner.found());
        return stages;
    }
    const base = baseOf(survey, goal);
    const steps = stepsBetween(base, goal, via);
    let from = levelOf(controllerPositions(survey), goal);
    if (steps.length === 0 || needsMending(survey, forecast, base)) {
        const title =
            steps.length > 0
                ? "Make the cluster whole"
                : describeMove(from, base) || "Bring the machines to the description";
        stage(title, base, (planner) => planner.mend(survey));
        from = base;
    }
    for (const step of options.only ? [] : catchUpSteps(forecast, base, via)) {
        const checks = step.kubernetes === base.kubernetes ? "access" : "health";
        stage(
            `Workers that are behind, to Kubernetes ${step.kubernetes}`,
            step,
            (planner) => planner.updateWorkers(),
            checks,
        );
    }
    for (const step of steps) {
        // Machines that are not named may be behind, and nobody takes a step while they are.
        if (options.only && ![...forecast.controllers, ...forecast.workers].every((it) => forecast.isAt(it, from)))
            break;
        const before = from;
        stage(describeMove(from, step), step, (planner) => {
            planner.prepare(before);
            planner.updateControllers();
            planner.updateWorkers();
        });
        from = step;
    }
    return stages;
}

/** With `only`, a worker must not get ahead of a controller that is not named. */
function orderProblems([stage]: Stage[], survey: Survey, wanted: Wanted, only: string[]): Problem[] {
    const movesWorker = stage && actionsOf([stage]).some((action) => "role" in action && action.role === "worker");
    if (!movesWorker) return [];
    const behind = new Forecast(survey, wanted).controllers.filter(
        ({ name, position }) =>
            !only.includes(name) &&
            position &&
            (minorOf(position.kubernetes) !== minorOf(stage.step.kubernetes) ||
                position.rotation.clusterCa !== stage.step.rotation.clusterCa),
    );
    const message = `workers follow the controllers, so name ${someNames(behind.map(({ name }) => name))} too, or first.`;
    return behind.length > 0 ? [{ path: "only", message }] : [];
}

function warningsOf(
    stages: Stage[],
    wanted: Wanted,
    observed: Observed,
    { via = [], restartWorkloads }: PlannerOptions,
): Problem[] {
    const passed = stages.flatMap(({ step }) => [step.kubernetes, step.etcd]);
    const warnings = via
        .filter((version) => !passed.includes(version))
        .map((version) => ({
            path: "via",
            message: `the plan does not pass through ${version}, so it has no effect.`,
        }));
    const { tokenPods = [] } = observed;
    const gated = stages.find((stage) => actionsOf([stage]).some(({ kind }) => kind === "workloads"));
    if (gated && !restartWorkloads && tokenPods.length > 0) {
        const message = `the run stops before "${gated.title}" unless these pods have started again by then: ${someNames(tokenPods)}. --restart-workloads does that for you.`;
        warnings.push({ path: "pki.rotation", message });
    }
    if (!gated && restartWorkloads)
        warnings.push({ path: "restartWorkloads", message: "no step of this plan needs a pod restarted, so none is." });
    if (wanted.pools.length > 0 && stages.length > 1) {
        const message =
            "each stage gives the pools new user data. A machine that boots from an earlier one may not be able to join: hand the last one to your autoscaler.";
        warnings.push({ path: "pools", message });
    }
    return warnings;
}

export function planWaves(wanted: Wanted, observed: Observed, options: PlannerOptions = {}): Plan {
    const seen = surveyOf(wanted, observed);
    const survey = withOverslept(seen, baseOf(seen, wanted.goal));
    const { errors, warnings } = obstaclesOf(survey, wanted, baseOf(survey, wanted.goal), options);
    const blocked = (problems: Problem[]): Plan => ({
        stages: [],
        isPartial: false,
        isProvisional: false,
        problems,
        warnings,
    });
    if (errors.length > 0) return blocked(errors);

    const { only, step } = options;
    const base = baseOf(survey, wanted.goal);
    const unfit = [
        ...(needsMending(survey, new Forecast(survey, wanted), base) ? [base] : []),
        ...stepsBetween(base, wanted.goal, options.via),
    ]
        .map((each) => wanted.problemsAt(each))
        .find((problems) => problems.length > 0);
    if (unfit) return blocked(unfit);

    const room = fullEtcdStage(survey, base);
    if (room && only)
        return blocked([
            { path: "only", message: "etcd is full, and making room takes every controller. Leave it out." },
        ]);
    if (room) return { stages: [room], isPartial: true, isProvisional: true, problems: [], warnings };

    if (!survey.seesNodes && survey.controllers.some(hasBooted)) {
        const planner = new WavePlanner(new Forecast(survey, wanted), base, wanted, options);
        planner.revive(survey);
        const message =
            "no API server answers, and no controller that may be repaired shows a cause. See journalctl -u kubelet on them.";
        if (planner.waves.length === 0) return blocked([{ path: "nodes", message }]);
        const stages = [{ title: "Bring the API back", step: base, waves: planner.waves }];
        return { stages, isPartial: true, isProvisional: true, problems: [], warnings };
    }
    const whole = stagesOf(survey, wanted, { ...options, only: undefined });
    const stages = (only ? stagesOf(survey, wanted, options) : whole).slice(0, only || step ? 1 : undefined);
    const problems = [
        ...stages.flatMap((stage) => wanted.problemsAt(stage.step)),
        ...(only ? orderProblems(stages, survey, wanted, only) : []),
    ];
    if (problems.length > 0) return blocked(problems);

    const isPartial = actionsOf(stages).length < actionsOf(whole).length;
    const last = stages.at(-1);
    if (!isPartial && (last ? stepKey(last.step) !== stepKey(wanted.goal) : !wanted.isRendered)) {
        stages.push({ title: "Bring the state and the asset folder up to date", step: wanted.goal, waves: [] });
    }
    return {
        stages,
        isPartial,
        isProvisional: false,
        problems: [],
        warnings: [...warnings, ...warningsOf(isPartial ? whole : stages, wanted, observed, options)],
    };
}
