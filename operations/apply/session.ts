// What `plan` and `apply` share: a checked description, its state, its machines, and the making of a plan.
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { accessOf } from "../../core/access";
import { folderOf } from "../../core/changes/marks";
import { noRoots } from "../../core/pki/plan";
import { actionsOf, planWaves } from "../../core/planner";
import { withCharts } from "../../core/planner/charts";
import { checkOptions } from "../../core/planner/options";
import { phasesByState, withPositions } from "../../core/planner/positions";
import { publishingWarnings } from "../../core/planner/publishing";
import { stepKey, stepOf } from "../../core/planner/steps";
import type { Observed, Plan, Wanted } from "../../core/planner/types";
import { type Destination, destinationOf } from "../../core/planner/wanted";
import { type Findings, InvalidInputError, type Problem } from "../../core/problems";
import { machinesOf } from "../../core/settings/machine";
import type { Settings } from "../../core/settings/types";
import { checkArguments } from "../../core/validate";
import type { FolderRecord } from "../../storage/asset-copy";
import { readAssetRecord } from "../../storage/asset-folder";
import { Charts } from "../charts";
import { defaultAssetDir, defaultStateDir } from "../defaults";
import { preflight } from "../preflight";
import type { PreflightMachine } from "../preflight/request";
import { Fleet } from "../ssh/fleet";
import { Cluster } from "./cluster";
import { addDiffs } from "./diffs";
import { observe } from "./observe";
import { Renderer } from "./renderer";
import type { PlanOptions } from "./types";
import { tenantsOf } from "./workloads";

export interface Session {
    options: PlanOptions;
    settings: Settings;
    assetDir: string;
    cluster: Cluster;
    renderer: Renderer;
    charts: Charts;
    /** Those of the description and the state, until a plan takes them. */
    warnings: Problem[];
}

export async function withSession<T>(options: PlanOptions, work: (session: Session) => Promise<T>): Promise<T> {
    const { settings, errors, warnings: known } = checkArguments(options.description);
    const problems = [...errors, ...checkOptions(options)];
    if (!settings || problems.length > 0) throw new InvalidInputError(problems);
    const assetDir = path.resolve(options.assetDir ?? settings.assetDir ?? defaultAssetDir);
    const warnings = [...known];
    const renderer = await Renderer.open(
        { args: options.description, settings },
        { ...options, state: options.state ?? defaultStateDir, assetDir },
        known,
        {
            note: (text) => options.onEvent?.({ type: "note", text }),
            warn: (found) =>
                warnings.push(...found.map((it) => (typeof it === "string" ? { path: "", message: it } : it))),
        },
    );
    return Fleet.use(options.ssh ?? {}, (fleet) => {
        const cluster = new Cluster(accessOf(settings), fleet);
        const { access, departed = {} } = readAssetRecord<FolderRecord>(assetDir) ?? {};
        if (access?.clusterName === settings.clusterName) {
            cluster.departed = new Map(Object.entries(departed));
            for (const [name, { login }] of Object.entries(access.nodes))
                if (!Object.hasOwn(settings.nodes, name)) cluster.formerLogins.set(name, login);
        }
        return work({
            options,
            settings,
            assetDir,
            cluster,
            renderer,
            charts: new Charts(settings, cluster),
            warnings,
        });
    });
}

function isRendered({ settings, assetDir, renderer, cluster }: Session, wanted: Wanted): boolean {
    const { machines = {}, access } = readAssetRecord<FolderRecord>(assetDir) ?? {};
    return (
        renderer.step !== undefined &&
        stepKey(renderer.step) === stepKey(wanted.goal) &&
        isDeepStrictEqual(access, JSON.parse(JSON.stringify(cluster.access))) &&
        machinesOf(settings).every(
            (machine) => machines[folderOf(machine)]?.files === wanted.releaseAt(wanted.goal, machine).digest,
        )
    );
}

async function runPreflight(
    { cluster, options }: Session,
    wanted: Destination,
    { machines }: Observed,
    { stages }: Plan,
): Promise<Findings> {
    const changing = new Set(actionsOf(stages).flatMap((action) => ("drift" in action ? [action.machine] : [])));
    if (changing.size === 0) return { errors: [], warnings: [] };
    const reached = Object.keys(wanted.nodes).flatMap((name) => {
        const state = machines[name];
        return typeof state === "object" && (options.only?.includes(name) ?? true) ? [{ name, boot: state.boot }] : [];
    });
    const present = reached.map(async ({ name, boot }): Promise<PreflightMachine> => {
        return {
            name,
            connection: await cluster.connect(name),
            state: boot === "done" ? "running" : boot,
            changes: changing.has(name),
        };
    });
    const steps = stages.map(({ step }) => wanted.at(step).settings);
    return preflight({ access: cluster.access, steps, machines: await Promise.all(present) });
}

/** What preflight can tell without a plan: a machine that cannot be reached must not hide the others' problems. */
function fallbackPlan(wanted: Wanted, { machines }: Observed): Pick<Plan, "stages"> {
    const bare = Object.entries(wanted.nodes).filter(
        ([name]) => typeof machines[name] === "object" && machines[name].boot !== "done",
    );
    const actions = bare.map(([machine, { role }]) => ({
        kind: "join" as const,
        machine,
        role,
        drains: false,
        drift: [],
        down: [],
    }));
    return { stages: [{ title: "", step: wanted.goal, waves: [{ title: "", actions }] }] };
}

interface Sight {
    wanted: Destination;
    observed: Observed;
}

/** Asks the state and the machines, side by side. */
export async function look(session: Session): Promise<Sight> {
    const { options, settings, cluster, renderer } = session;
    const goal = stepOf(settings);
    const keyless = destinationOf(options.description, settings, {
        keys: { roots: noRoots(), leaves: {} },
        step: goal,
    });
    const pathsOf = (name: string) =>
        Object.hasOwn(settings.nodes, name) ? Object.keys(keyless.releaseAt(goal, { kind: "node", name }).files) : [];
    // The logins are under way before Pulumi's SDK is loaded, which holds up this thread.
    const [seen, held] = await Promise.all([observe(cluster, pathsOf), setImmediate().then(() => renderer.heldKeys())]);
    const destination = destinationOf(options.description, settings, held);
    return {
        wanted: { ...destination, isRendered: isRendered(session, destination) },
        observed: withPositions(seen, phasesByState(settings, held)),
    };
}

/** The plan, if there is nothing in it. */
export async function emptyPlan(session: Session, sight: Sight): Promise<Plan | undefined> {
    const isEmpty = ({ stages, problems }: Plan) => stages.length + problems.length === 0;
    if (!isEmpty(planWaves(sight.wanted, sight.observed, session.options))) return undefined;
    const plan = await makePlan({ ...session, warnings: [...session.warnings] }, sight);
    return isEmpty(plan) ? plan : undefined;
}

export async function makePlan(session: Session, { wanted, observed }: Sight): Promise<Plan> {
    const { options, settings, cluster } = session;
    let plan = planWaves(wanted, observed, options);
    if (actionsOf(plan.stages).some(({ kind }) => kind === "workloads")) {
        plan = planWaves(
            wanted,
            { ...observed, tokenPods: (await tenantsOf(cluster)).map(({ name }) => name) },
            options,
        );
    }
    const found = await runPreflight(session, wanted, observed, {
        ...plan,
        ...(plan.problems.length > 0 && fallbackPlan(wanted, observed)),
    });
    const charts = await session.charts.plan(observed.nodes !== undefined);
    plan = withCharts(plan, charts.waves, wanted.goal, options.only !== undefined);
    // Nothing stands in the way of bringing the API back, and without it the releases are not known.
    const problems = [...plan.problems, ...found.errors, ...(plan.isProvisional ? [] : charts.problems)];
    const warnings = [
        ...session.warnings.splice(0),
        ...plan.warnings,
        ...publishingWarnings(settings, plan.stages),
        ...found.warnings,
    ];
    if (problems.length > 0) return { ...plan, stages: [], problems, warnings };
    if (options.diff) await addDiffs(cluster, wanted, plan);
    return { ...plan, warnings };
}
