// The order within one stage.
import { when } from "../data";
import { someNames } from "../pki/report";
import { minorDistance } from "../releases/versions";
import type { Expected, Forecast } from "./forecast";
import type { Step } from "./steps";
import { hasBooted, type Leaver, needsRepair, type Present, type Survey } from "./survey";
import type { Action, CheckAction, PlannerOptions, RemoveAction, ScriptAction, Wanted, Wave } from "./types";

/** A first boot disturbs nobody, so more of them go together than updates do. */
const joinsAtOnce = 20;

const verbs = {
    found: "Found the cluster on",
    join: "Join",
    repair: "Repair",
    update: "Update",
    retire: "Tidy up from",
};

export function batchesOf<T>(items: T[], size: number): T[][] {
    return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/** A bare machine whose earlier self the cluster still has. A member that never started is a place that is kept for it. */
const isRebuilt = ({ state, node, member }: Present) =>
    state.boot === "bare" && (node !== undefined || member?.started === true);

/** Plans one stage's waves, in the order in which its methods are called. */
export class WavePlanner {
    readonly waves: Wave[] = [];
    /** Set while the cluster has machines that a later wave takes out. */
    private holdsLeavers = false;

    constructor(
        private readonly forecast: Forecast,
        private readonly step: Step,
        private readonly wanted: Wanted,
        private readonly options: PlannerOptions,
    ) {}

    private readonly isNamed = ({ name, pool }: { name: string; pool?: string }) =>
        this.options.only?.includes(pool ?? name) ?? true;

    /** A worker that is further behind has stages of its own, and none goes back. */
    private readonly canFollow = ({ position }: Expected) =>
        !position || [0, 1].includes(minorDistance(position.kubernetes, this.step.kubernetes));

    private due(machines: Expected[]): Expected[] {
        return machines.filter((it) => this.isNamed(it) && this.canFollow(it) && this.forecast.isDue(it, this.step));
    }

    add(title: string, ...actions: Action[]): void {
        this.waves.push({ title, actions });
    }

    private run(machines: Expected[], atOnce: number, kind?: ScriptAction["kind"]): void {
        for (const batch of batchesOf(machines, atOnce)) {
            const actions = batch.map((machine) => ({
                ...this.forecast.run(machine, this.step, kind),
                ...(this.holdsLeavers && machine.role === "controller" && { retiresNothing: true }),
            }));
            const kinds = new Set(actions.map((action) => action.kind));
            const verb = verbs[kinds.size === 1 && actions[0] ? actions[0].kind : "update"];
            this.add(`${verb} ${someNames(batch.map(({ name }) => name))}`, ...actions);
        }
    }

    private remove(action: Omit<RemoveAction, "kind">): void {
        this.add(`${action.resets ? "Remove" : "Forget the lost"} ${action.machine}`, { kind: "remove", ...action });
    }

    private takeOut({ name, role, member, state, node, isAlive }: Leaver): void {
        const drains = isAlive && node?.ready === true;
        this.remove({ machine: name, role, drains, leavesEtcd: member !== undefined, resets: state !== undefined });
    }

    check(kind: CheckAction["kind"]): void {
        const { controllers, workers } = this.forecast;
        const settled = [...controllers, ...workers].filter(
            (it) => it.position && it.down.length === 0 && it.pool === undefined,
        );
        const pools = kind === "access" ? this.wanted.pools.filter((name) => this.isNamed({ name })) : [];
        const title =
            kind === "access" ? "Check health, and access with the new kubeconfig" : "Check that the repairs hold";
        this.add(title, { kind, machines: settled.map(({ name }) => name), pools });
    }

    /** None of the founders has a quorum alone. */
    found(): void {
        const founders = this.forecast.controllers.filter(({ name }) => this.wanted.founders.includes(name));
        this.run(founders, founders.length, "found");
        this.run(this.due(this.forecast.controllers), 1);
        this.updateWorkers();
    }

    updateControllers(): void {
        this.run(this.due(this.forecast.controllers), 1);
    }

    private updateRunning(workers: Expected[]): void {
        this.run(
            this.due(workers).filter(({ position }) => position),
            this.options.workersAtOnce ?? 1,
        );
    }

    /** New workers come first, so that a drain has room. */
    updateWorkers(): void {
        const joining = this.due(this.forecast.workers).filter(({ position }) => !position);
        this.run(joining, Math.max(joinsAtOnce, this.options.workersAtOnce ?? 1));
        this.updateRunning(this.forecast.workers);
    }

    private controllersOf(present: Present[]): Expected[] {
        return this.due(this.forecast.controllers.filter(({ name }) => present.some((it) => it.name === name)));
    }

    /** Members that are down come first: until they are back, etcd may not be able to spare another. */
    private repairMembers({ controllers }: Survey): void {
        const down = controllers.filter((it) => it.down.includes("etcd") && it.state.controller?.hasData);
        this.run(this.controllersOf(down), 1);
    }

    /** A script waits for its member to be healthy, which none is before enough of them are back. So they go together. */
    private restoreQuorum({ controllers }: Survey): void {
        const able = controllers.filter(
            (it) => this.step.etcd === undefined || it.state.controller?.hasData || it.member?.started === false,
        );
        // A member that runs lacks only its peers, unless nothing else explains the loss.
        const broken = able.filter(
            ({ state, down }) =>
                !state.inventory.programs.etcd || down.includes("certificates") || state.drift.length > 0,
        );
        const together = this.controllersOf(broken.length > 0 ? broken : able);
        this.run(together, Math.max(together.length, 1));
    }

    /** All that can be done while no API server answers. */
    revive(survey: Survey): void {
        this.holdsLeavers = true;
        if (survey.hasQuorum) {
            this.repairMembers(survey);
            this.run(
                this.controllersOf(survey.controllers.filter((it) => needsRepair(it) && it.state.controller?.hasData)),
                1,
            );
        } else {
            this.restoreQuorum(survey);
        }
        const repaired = this.waves
            .flatMap(({ actions }) => actions)
            .flatMap((action) => ("machine" in action ? [action.machine] : []));
        if (repaired.length > 0)
            this.add("Check that the repairs hold", { kind: "health", machines: repaired, pools: [] });
    }

    /** Brings a running cluster to the step: whole, healthy, and with the description's machines. */
    mend(survey: Survey): void {
        const { forecast, step, options } = this;
        const leavers = options.only ? [] : survey.leavers;
        const rebuilt = [...survey.controllers, ...survey.workers].filter(isRebuilt).filter(this.isNamed);
        const emptied = survey.controllers
            .filter((it) => hasBooted(it) && it.member && !it.state.controller?.hasData)
            .filter(this.isNamed);
        const wasSick = [...forecast.controllers, ...forecast.workers].some(({ down }) => down.length > 0);

        this.holdsLeavers = survey.leavers.length > 0;
        this.repairMembers(survey);
        // etcd takes in nobody while one of its members is down.
        for (const leaver of leavers.filter(({ isAlive }) => !isAlive)) this.takeOut(leaver);
        for (const { name, role, member } of [...rebuilt, ...emptied]) {
            this.remove({ machine: name, role, drains: false, leavesEtcd: member?.started === true, resets: false });
        }
        for (const { name, role } of survey.workers.filter((it) => it.needsReset && this.isNamed(it))) {
            const action = { machine: name, role, drains: false, leavesEtcd: false, resets: true };
            this.add(`Reset ${name}, which has missed a rotation`, { kind: "remove", ...action });
        }
        const staying = survey.leavers.filter((leaver) => leaver.isAlive || !leavers.includes(leaver));
        this.holdsLeavers = staying.length > 0;
        // Whoever has a place in etcd takes it before the next one asks for one.
        const placed = survey.controllers.filter((it) => !hasBooted(it) && it.member && !rebuilt.includes(it));
        this.run(this.controllersOf(placed), 1);
        this.run(this.controllersOf(survey.controllers.filter(({ down }) => down.length > 0)), 1);

        // A worker follows the controllers, so it can go before them only where they are at the step already.
        const areLevel = forecast.controllers.every((it) => !it.position || forecast.isAt(it, step));
        if (areLevel) this.updateRunning(forecast.workers.filter(({ down }) => down.length > 0));
        if (wasSick && this.waves.length > 0) this.check("health");
        this.run(
            this.due(forecast.controllers).filter(({ position }) => !position),
            1,
        );
        // Workers learn of new controllers before the ones that they know restart.
        const knowsAll = ({ state }: Present) =>
            survey.controllers.every(({ name }) => state.controller?.members.includes(name));
        if (areLevel && step.etcd !== undefined && !survey.controllers.filter(hasBooted).every(knowsAll)) {
            // Only a controller with a whole release of today's format can start a pool's Job.
            const startsJobs = survey.controllers.filter(hasBooted).every(({ state }) => state.digest !== undefined);
            this.updateRunning(forecast.workers.filter(({ pool }) => startsJobs || pool === undefined));
        }
        this.updateControllers();
        this.updateWorkers();
        if (options.only) return;

        for (const leaver of staying) this.takeOut(leaver);
        this.holdsLeavers = false;
        const ran = this.waves.flatMap(({ actions }) => actions).filter((action) => "drift" in action);
        const owes = ({ name }: Expected) =>
            ran.filter(({ machine }) => machine === name).at(-1)?.retiresNothing ??
            (survey.controllers.find((it) => it.name === name)?.state.controller?.retiring &&
                !ran.some(({ machine }) => machine === name));
        this.run(forecast.controllers.filter(owes), 1, "retire");
    }

    /** What has to be so before the cluster leaves `from` for this step. */
    prepare(from: Step): void {
        const { step, forecast, options } = this;
        const [first] = forecast.controllers;
        if (first && step.etcd !== undefined && minorDistance(from.kubernetes, step.kubernetes) > 0) {
            this.add(`Save a snapshot of etcd on ${first.name}`, { kind: "snapshot", machine: first.name });
        }
        const reaches = (root: "clusterCa" | "serviceAccountKey", phase: number) =>
            step.rotation[root] > from.rotation[root] && step.rotation[root] % 3 === phase;
        // A pod reads the CA when it starts, and holds a token for up to an hour.
        const roots = [
            ...when(reaches("clusterCa", 2), "clusterCa" as const),
            ...when(reaches("serviceAccountKey", 0), "serviceAccountKey" as const),
        ];
        if (roots.length === 0) return;
        const restarts = options.restartWorkloads === true;
        const title = `${restarts ? "Restart the pods that depend" : "Check that no pod depends"} on the old ${roots.join(" and ")}`;
        this.add(title, { kind: "workloads", roots, restarts });
    }
}
