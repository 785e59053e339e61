// Which nodes there are, and which of them get a pod.
import type { Access } from "../../core/access";
import { compareNames } from "../../core/topology";
import { count } from "../words";
import type { Place } from "./objects";
import type { Finding, Session } from "./session";

export interface NodeObject {
    metadata: { name: string };
    status?: {
        conditions?: { type: string; status: string; message?: string }[];
        nodeInfo?: { architecture?: string; operatingSystem?: string };
    };
}

/** Every pod calls every other, so the work grows with the square of this. */
const mostPods = 8;

const readiness = ({ status }: NodeObject) => status?.conditions?.find(({ type }) => type === "Ready");
const isReady = (node: NodeObject) => readiness(node)?.status === "True";

async function listNodes(session: Session): Promise<NodeObject[]> {
    const nodes: NodeObject[] = [];
    let next = "";
    do {
        const resource = `/api/v1/nodes?limit=500&continue=${encodeURIComponent(next)}`;
        const page = await session.json<{ items: NodeObject[]; metadata: { continue?: string } }>(resource);
        nodes.push(...page.items);
        next = page.metadata.continue ?? "";
    } while (next);
    return nodes.sort((a, b) => compareNames(a.metadata.name, b.metadata.name));
}

function problemsOf(nodes: NodeObject[], access: Pick<Access, "nodes">): string[] {
    const registered = new Set(nodes.map(({ metadata }) => metadata.name));
    const missing = Object.keys(access.nodes).filter((name) => !registered.has(name));
    const unready = nodes.filter((node) => !isReady(node));
    return [
        ...missing.map((name) => `${name} has not registered.`),
        ...unready.map((node) => `${node.metadata.name} is not ready: ${readiness(node)?.message ?? "no report"}`),
    ];
}

/** Controllers, workers and pools' members take turns, so that a large cluster's sample has each. A lone node gets two. */
function placesAmong(nodes: NodeObject[], access: Pick<Access, "nodes">): Place[] {
    const usable = nodes.filter((node) => isReady(node) && node.status?.nodeInfo?.operatingSystem !== "windows");
    const kinds = ["controller", "worker", undefined].map((role) =>
        usable.filter(({ metadata }) => access.nodes[metadata.name]?.role === role),
    );
    const inTurns = Array.from({ length: mostPods }, (_, turn) => kinds.flatMap((kind) => kind[turn] ?? [])).flat();
    const places = inTurns
        .slice(0, mostPods)
        .map(({ metadata, status }) => ({ node: metadata.name, architecture: status?.nodeInfo?.architecture ?? "" }));
    return places.length === 1 ? [...places, ...places] : places;
}

export async function checkNodes(session: Session, access: Access): Promise<Finding & { places: Place[] }> {
    let nodes: NodeObject[] | undefined;
    const failures = await session.failuresOf([
        async () => {
            nodes = await listNodes(session);
            if (nodes.length === 0) throw new Error("No node has registered.");
            const problems = problemsOf(nodes, access);
            if (problems.length > 0) throw new Error(problems.join("\n"));
        },
    ]);
    return {
        message: `${nodes?.filter(isReady).length ?? 0} of ${count(nodes?.length ?? 0, "node")} ready`,
        problems: failures.flatMap((failure) => failure.split("\n")),
        remedy: "See journalctl -u kubelet on those nodes. A node is not ready until the pod network runs on it.",
        places: placesAmong(nodes ?? [], access),
    };
}
