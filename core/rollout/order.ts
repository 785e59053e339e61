// A program sees no machine. So the planner is asked about two assumed clusters, and its waves become dependencies.
import { stepOf } from "../changes/steps";
import { planWaves } from "../planner";
import type { MachineState, NodeState, Observed, Plan, Position, ScriptAction, Wanted } from "../planner/types";
import { foundersOf } from "../planner/wanted";
import type { Problem } from "../problems";
import type { Settings } from "../settings/types";

/** A node's run, and the nodes whose runs it waits for. */
export interface Turn {
    node: string;
    after: string[];
}

export interface RolloutOrder {
    /** The controllers, as they join a new cluster. The `founders` come first. */
    boots: string[];
    founders: string[];
    /** Each comes after those that it waits for. */
    runs: Turn[];
    /** One after another, once the runs of `last` have ended. */
    pools: string[];
    last: string[];
    /** Why the planner could not found this cluster. It may run all the same. */
    warnings: Problem[];
}

/** Stands for a controller that the description lacks, and that has founded the cluster. No node has such a name. */
const outsider = "(outsider)";
const nothing = { files: {}, programs: {} };

/** The order depends on no file, so none is rendered. */
function wantedOf(settings: Settings, nodes: Wanted["nodes"], founders: string[]): Wanted {
    return {
        goal: stepOf(settings),
        nodes,
        pools: Object.keys(settings.pools),
        founders,
        releaseAt: () => ({ ...nothing, digest: "new", reads: {}, formerly: {} }),
        problemsAt: () => [],
        isRendered: true,
    };
}

function allBare({ nodes }: Wanted): Observed {
    const bare: MachineState = { boot: "bare", busy: false, inventory: nothing, drift: [], down: [] };
    return { machines: Object.fromEntries(Object.keys(nodes).map((name) => [name, bare])) };
}

/** Every machine is healthy, and has older files unless it is skipped. Each pool has one member. */
function allOutdated({ goal, nodes, pools }: Wanted, skipped: Set<string>): Observed {
    const controllers = Object.keys(nodes).filter((name) => nodes[name]?.role === "controller");
    const digestOf = (name: string) => (skipped.has(name) ? "new" : "old");
    const machines: Record<string, MachineState> = {};
    const registered: Record<string, NodeState> = {};
    for (const [name, { role }] of Object.entries(nodes)) {
        const position: Position = { ...goal, name, role };
        const controller =
            role === "controller" ? { hasData: true, members: controllers, retiring: false, since: 0 } : undefined;
        const digest = digestOf(name);
        machines[name] = {
            boot: "done",
            position,
            digest,
            busy: false,
            inventory: nothing,
            drift: [],
            down: [],
            controller,
        };
        registered[name] = { ready: true, position, digest };
    }
    for (const pool of pools) {
        const position: Position = { ...goal, name: pool, role: "worker" };
        registered[`${pool} member`] = { ready: true, position, digest: digestOf(pool), pool };
    }
    const members = controllers.map((name) => ({ name, peer: name, started: true, learner: false, healthy: true }));
    return { machines, nodes: registered, members };
}

function scriptWaves({ stages, problems }: Plan): ScriptAction[][] {
    if (problems[0]) throw new Error(`The planner refuses the rollout's assumed cluster: ${problems[0].message}`);
    const waves = stages.flatMap((stage) => stage.waves);
    return waves.map(({ actions }) => actions.filter((action) => "drift" in action));
}

/**
 * A run waits for the one at its place in the wave before, or for all of a narrower wave. No more run together than a
 * wave has, and dependencies do not grow with the square of its width.
 */
function turnsOf(waves: string[][]): Turn[] {
    return waves.flatMap((wave, index) => {
        const before = waves[index - 1] ?? [];
        return wave.map((node, place) => ({
            node,
            after: before.length < wave.length ? before : before.slice(place, place + 1),
        }));
    });
}

export function rolloutOrder(settings: Settings, skip: readonly string[], workersAtOnce: number): RolloutOrder {
    const skipped = new Set([...skip, outsider]);
    const withRole = (wanted: string): Wanted["nodes"] =>
        Object.fromEntries(
            Object.entries(settings.nodes).flatMap(([name, { role }]) => (role === wanted ? [[name, { role }]] : [])),
        );
    const described = wantedOf(settings, withRole("controller"), foundersOf(settings));
    const { problems } = planWaves(described, allBare(described));
    const founded =
        problems.length === 0
            ? described
            : wantedOf(settings, { ...described.nodes, [outsider]: { role: "controller" } }, [outsider]);
    const boots = scriptWaves(planWaves(founded, allBare(founded)))
        .flat()
        .filter(({ machine }) => !skipped.has(machine));

    const whole = { ...founded, nodes: { ...founded.nodes, ...withRole("worker") } };
    const updates = scriptWaves(planWaves(whole, allOutdated(whole, skipped), { workersAtOnce }));
    const runs = turnsOf(
        updates
            .map((wave) => wave.filter(({ pool }) => pool === undefined).map(({ machine }) => machine))
            .filter((wave) => wave.length > 0),
    );
    const awaited = new Set(runs.flatMap(({ after }) => after));
    return {
        boots: boots.map(({ machine }) => machine),
        founders: boots.filter(({ kind }) => kind === "found").map(({ machine }) => machine),
        runs,
        pools: updates.flat().flatMap(({ pool }) => pool ?? []),
        last: runs.map(({ node }) => node).filter((node) => !awaited.has(node)),
        warnings: problems.map(({ path, message }) => ({
            path,
            message: `ClusterRollout can change this cluster if it runs, but cannot found it. For bare machines, the planner says that ${path} ${message}`,
        })),
    };
}
