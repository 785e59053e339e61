// A plan from an asset folder alone. The planner gives the order, and each machine's own script the details.
import { namesWithRole } from "../../core/access";
import { peerUrl } from "../../core/etcd/member";
import { actionsOf, planWaves } from "../../core/planner";
import { checkOptions } from "../../core/planner/options";
import { phasesByRecord, withPositions } from "../../core/planner/positions";
import { describeMove, stepKey, stepOf } from "../../core/planner/steps";
import type { Plan, ScriptAction, Wanted } from "../../core/planner/types";
import { InvalidInputError } from "../../core/problems";
import { type Assets, openAssets } from "../assets";
import { Fleet } from "../ssh/fleet";
import { authorityWarningsIn } from "../status/authorities";
import { parseScript } from "../status/folder";
import { Cluster } from "./cluster";
import { observe } from "./observe";
import type { FolderPlanOptions } from "./types";

function wantedOf({ record, access }: Assets): Wanted {
    const goal = stepOf(record.cluster);
    const peers = new Map(record.controllers.map((it) => [it.name, it.etcdHost && peerUrl(it)]));
    const nodes = Object.entries(access.nodes).map(([name, { role }]) => [name, { role, etcdPeer: peers.get(name) }]);
    const empty = { files: {}, programs: {}, reads: {}, formerly: {} };
    return {
        goal,
        nodes: Object.fromEntries(nodes),
        pools: access.pools,
        founders: access.etcd ? record.cluster.etcd.founders : namesWithRole(access, "controller"),
        releaseAt: (_, { kind, name }) => ({ ...empty, digest: record.machines?.[`${kind}s/${name}`]?.files ?? "" }),
        problemsAt(step) {
            const message = `is ahead of what the cluster can take now (${describeMove(step, goal)}). Render the step before, and bring every machine there.`;
            return stepKey(step) === stepKey(goal) ? [] : [{ path: "assetDir", message }];
        },
        isRendered: true,
    };
}

/** Reads the output of `install.sh --plan`. */
export function detailsIn(text: string): Required<Pick<ScriptAction, "writes" | "removes" | "restarts">> {
    const after = (pattern: RegExp) => [...text.matchAll(pattern)].map(([, rest = ""]) => rest);
    const restarts = after(/^ *\d+\. (?:Restarting|Stopping) ((?!the ).*)$/gm).flatMap((names) => names.split(", "));
    if (/^ *\d+\. Updating the load balancer$/m.test(text)) restarts.push("haproxy");
    return { writes: after(/^Writes (.*)$/gm), removes: after(/^Removes (.*)$/gm), restarts: restarts.sort() };
}

/** A script may refuse until the waves before it have run. Its details then stay unknown. */
async function detail(cluster: Cluster, assets: Assets, action: ScriptAction): Promise<void> {
    const { machine, kind, pool } = action;
    Object.assign(action, { writes: undefined, removes: undefined, restarts: undefined });
    if (pool !== undefined || !["update", "repair"].includes(kind)) return;
    const script = assets.read(`nodes/${machine}/install.sh`);
    const { status, stdout } = await (await cluster.connect(machine)).script(script, { args: ["--plan"] });
    if (status === 0) Object.assign(action, detailsIn(stdout));
}

export async function planFolder({ assetDir, ssh = {}, only, workersAtOnce }: FolderPlanOptions): Promise<Plan> {
    const problems = checkOptions({ only, workersAtOnce });
    if (problems.length > 0) throw new InvalidInputError(problems);
    const assets = openAssets(assetDir);
    const wanted = wantedOf(assets);
    const [controller] = namesWithRole(assets.access, "controller");
    const record = controller === undefined ? {} : parseScript(assets.read(`nodes/${controller}/install.sh`)).record;
    return Fleet.use(ssh, async (fleet) => {
        const cluster = new Cluster(assets.access, fleet);
        const observed = withPositions(await observe(cluster), phasesByRecord(record, wanted.goal));
        const plan = planWaves(wanted, observed, { only, workersAtOnce });
        await Promise.all(actionsOf(plan.stages).map((action) => "drift" in action && detail(cluster, assets, action)));
        return { ...plan, warnings: [...authorityWarningsIn(assetDir, new Date()), ...plan.warnings] };
    });
}
