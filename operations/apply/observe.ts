// Asks the machines and the cluster's API what runs.
import { type VisitModule, visitScript } from "../../core/boot/visit";
import { nodePaths } from "../../core/layout";
import { recordFields } from "../../core/planner/positions";
import type { EtcdMember, MachineState, NodeState, Observed } from "../../core/planner/types";
import { lastWords } from "../ssh/output";
import { LoginError } from "../ssh/connection";
import type { Cluster } from "./cluster";
import { accessTo } from "../../core/access";

const modules: VisitModule[] = [
    "common.sh",
    "release.sh",
    "control-plane.sh",
    "etcd.sh",
    "quorum.sh",
    "addon-changes.sh",
    "renewed.sh",
    "observe.sh",
];

interface Report {
    state: MachineState<string>;
    /** As its own member knows them. */
    members: (EtcdMember & { id: string })[];
}

/** Reads the output of agent/visits/observe.sh. */
function readReport(text: string): Report | undefined {
    const lines = text.split("\n");
    const all = (word: string) =>
        lines.filter((line) => line.startsWith(`${word} `)).map((line) => line.slice(word.length + 1));
    const pairs = (word: string) => all(word).map((line) => line.split(/ +(.*)/s, 2) as [string, string]);
    const [one, has] = [(word: string) => all(word).at(0), (word: string) => all(word).length > 0];
    if (!has("end")) return undefined;
    const modes = new Map(pairs("mode").map(([mode, path]) => [path, mode]));
    const files = pairs("file").map(([digest, path]) => [path, `${modes.get(path)}:${digest}`]);
    const controller = {
        hasData: has("data"),
        members: all("lists"),
        retiring: has("retiring"),
        since: Number(one("since")),
        ...(has("full") && { fullEtcd: one("full") as "leader" | "follower" }),
    };
    return {
        state: {
            boot: (one("boot") ?? "bare") as MachineState["boot"],
            position: one("record"),
            digest: one("digest"),
            busy: has("busy"),
            inventory: { files: Object.fromEntries(files), programs: Object.fromEntries(pairs("program")) },
            drift: all("drift"),
            down: all("down"),
            ...(has("since") && { controller }),
        },
        members: all("member").map((line) => {
            const [id = "", name = "", peer = "", ...flags] = line.split(" ");
            const [started = false, learner = false, healthy = false] = flags.map((flag) => flag === "yes");
            return { id, name, peer, started, learner, healthy };
        }),
    };
}

/** A text says why there is no report. `paths` are the files to take digests of. */
async function visit(cluster: Cluster, name: string, paths: string[]): Promise<Report | string> {
    const { paths: places, cri, etcd } = accessTo(cluster.access, { node: name });
    const variables = {
        ...{ WORK: places.work, PKI: places.certificates, CRI: cri, WANTED_PATHS: paths },
        ...{ ETCD_FOLDER: nodePaths.etcdData, ETCD_PORT: etcd?.clientPort ?? "" },
    };
    try {
        const connection = await cluster.connect(name);
        const outcome = await connection.script(visitScript(modules, variables, "observe_machine"), {
            timeoutSeconds: 120,
        });
        return readReport(outcome.stdout) ?? `It did not say what it runs: ${lastWords(outcome)}.`;
    } catch (error) {
        if (error instanceof LoginError) return error.message;
        throw error;
    }
}

interface NodeObject {
    metadata: { name: string; annotations?: Record<string, string>; labels?: Record<string, string> };
    status?: {
        conditions?: { type: string; status: string; message?: string }[];
        addresses?: { type: string; address: string }[];
    };
}

function nodeState({ metadata: { name, annotations = {}, labels = {} }, status }: NodeObject): NodeState<string> {
    const ready = status?.conditions?.find(({ type }) => type === "Ready");
    const record = annotations["cluster-bootstrap/record"];
    // The record of a pool's member has the pool's name. A kubelet cannot set the label, so that one wins.
    const recorded = record && recordFields(record).name;
    return {
        ready:
            ready?.status === "True" || (ready?.status === "False" && /NetworkReady=false/.test(ready.message ?? "")),
        position: record,
        digest: annotations["cluster-bootstrap/files"],
        pool: labels["node-restriction.kubernetes.io/pool"] ?? (recorded === name ? undefined : recorded),
        address: status?.addresses?.find(({ type }) => type === "InternalIP")?.address,
    };
}

export async function observeNodes(cluster: Cluster): Promise<Record<string, NodeState<string>>> {
    const nodes = await cluster.list<NodeObject>("/api/v1/nodes");
    return Object.fromEntries(nodes.map((node) => [node.metadata.name, nodeState(node)]));
}

const healthyIn = ({ members }: Report) => members.filter(({ healthy }) => healthy).length;

/** `pathsOf` gives the files that a machine is to have. `names` limits the look to some machines. */
export async function observe(
    cluster: Cluster,
    pathsOf: (name: string) => string[] = () => [],
    names?: string[],
): Promise<Observed<string>> {
    const { access, formerLogins } = cluster;
    const reports = new Map<string, Report | string>();
    const visitAll = (some: string[]) =>
        Promise.all(some.map(async (name) => reports.set(name, await visit(cluster, name, pathsOf(name)))));
    await visitAll(names ?? [...Object.keys(access.nodes), ...formerLogins.keys()]);

    // The largest healthy cluster is the real one: a controller that has founded a stray sees only itself.
    const controllers = [...reports]
        .flatMap(([name, report]) =>
            typeof report === "object" && report.state.controller && access.nodes[name] ? [{ name, ...report }] : [],
        )
        .sort((a, b) => healthyIn(b) - healthyIn(a) || b.members.length - a.members.length);
    const members = controllers[0]?.members ?? [];
    for (const { state, members: own } of controllers) {
        const isApart = own.length > 0 && !own.some(({ id }) => members.some((it) => it.id === id));
        if (isApart) state.down = [...new Set([...state.down, "etcd", "kube-apiserver"])];
    }
    const serving = controllers.filter(({ state }) => state.boot === "done" && !state.down.includes("kube-apiserver"));
    cluster.useControllers(serving.map(({ name }) => name));
    const nodes = serving.length > 0 ? await observeNodes(cluster).catch(() => undefined) : undefined;

    const leavers = Object.entries(names ? {} : (nodes ?? {})).filter(
        ([name, node]) => node.position && node.pool === undefined && !reports.has(name),
    );
    for (const [name, { address = name }] of leavers)
        formerLogins.set(name, cluster.departed.get(name) ?? { host: address, ...access.ssh });
    await visitAll(leavers.map(([name]) => name));

    const machines = [...reports].map(([name, report]) => {
        if (typeof report === "string") return [name, report];
        // A node reports its files to the API as its very last step.
        const isReported = !nodes || nodes[name]?.digest === report.state.digest;
        return [name, { ...report.state, digest: isReported ? report.state.digest : undefined }];
    });
    return { machines: Object.fromEntries(machines), nodes, members: members.length > 0 ? members : undefined };
}
