import fs from "node:fs";
import path from "node:path";
import { compareNames } from "../../core/topology";
import { messageOf } from "../terminal";
import { listAll, readIfThere, type Get, type Target } from "./client";
import { verdict, type Check } from "./levels";

interface Item {
    metadata: { name: string; labels?: Record<string, string>; annotations?: Record<string, string> };
    status?: { conditions?: { type: string; status: string }[] };
}

function summary({ metadata: { name, labels, annotations }, status }: Item) {
    return {
        name,
        ready: status?.conditions?.some((condition) => condition.type === "Ready" && condition.status === "True"),
        pool: labels?.["node-restriction.kubernetes.io/pool"],
        files: annotations?.["cluster-bootstrap/files"],
        dns: annotations?.["cluster-bootstrap/dns"],
    };
}

type Node = ReturnType<typeof summary>;

/** The digest in the script of each node or pool that the folder has. */
function digests(assetDir: string, kind: "nodes" | "pools"): Map<string, string | undefined> {
    const folder = path.join(assetDir, kind);
    const found = new Map<string, string | undefined>();
    for (const name of fs.existsSync(folder) ? fs.readdirSync(folder).sort(compareNames) : []) {
        const script = readIfThere(path.join(folder, name, "install.sh"));
        if (script !== undefined) found.set(name, /^DIGEST=['"]?([^'"\s]+)/m.exec(script)?.[1]);
    }
    return found;
}

function readiness(nodes: Node[], declared: string[]): Check {
    const registered = new Set(nodes.map(({ name }) => name));
    const absent = declared.filter((name) => !registered.has(name));
    const unready = nodes.filter(({ ready }) => !ready);
    const failing = [
        ...unready.map(({ name }) => `${name}: not ready`),
        ...absent.map((name) => `${name}: has not joined`),
    ];
    const ready = nodes.length - unready.length;
    const status = ready === 0 ? "critical" : failing.length > 0 ? "warning" : "ok";
    return verdict("nodes", status, `${ready} of ${nodes.length + absent.length} ready`, failing);
}

function dns(nodes: Node[]): Check {
    // A controller that is down cannot keep its report fresh.
    const reports = nodes.filter((node) => node.ready && node.dns !== undefined);
    if (reports.length === 0) return verdict("dns", "skipped", "no ready controller reports a check");
    const failed = reports.filter((node) => node.dns !== "ok");
    const failing = failed.flatMap(({ name, dns = "" }) =>
        dns.split(",").map((host) => `${host}: no answer on ${name}`),
    );
    const message = `every name resolves on ${reports.length - failed.length} of ${reports.length} controllers`;
    return verdict("dns", failed.length > 0 ? "warning" : "ok", message, failing);
}

function files(nodes: Node[], byNode: Map<string, string | undefined>, byPool: Map<string, string | undefined>): Check {
    if (!nodes.some((node) => node.files !== undefined))
        return verdict("files", "skipped", "no node was set up by a boot file");
    const ours = nodes.flatMap((node) => {
        const [scripts, key] = byNode.has(node.name) ? [byNode, node.name] : [byPool, node.pool ?? ""];
        return scripts.has(key) || node.files !== undefined ? [{ ...node, wanted: scripts.get(key) }] : [];
    });
    const old = ours.filter((node) => node.wanted === undefined || node.files !== node.wanted);
    const failing = old.map(({ name, wanted }) =>
        wanted === undefined
            ? `${name}: the folder has no script for it`
            : `${name}: runs old files; run its install.sh again`,
    );
    const message = `${ours.length - old.length} of ${ours.length} nodes run the folder's files`;
    return verdict("files", old.length > 0 ? "warning" : "ok", message, failing);
}

export const nodeChecks = ["nodes", "dns", "files"];

export async function checkNodes(get: Get, api: Target, assetDir: string): Promise<Check[]> {
    let nodes: Node[];
    try {
        nodes = await listAll(get, api, "/api/v1/nodes", summary);
    } catch (error) {
        return nodeChecks.map((name) => verdict(name, "unknown", `nodes cannot be listed: ${messageOf(error)}`));
    }
    const byNode = digests(assetDir, "nodes");
    return [readiness(nodes, [...byNode.keys()]), dns(nodes), files(nodes, byNode, digests(assetDir, "pools"))];
}

/** Finds what a balancer hides: one dead API server among three, or a scheduler that keeps failing. */
export async function checkStaticPods(get: Get, api: Target): Promise<Check> {
    const name = "control-plane";
    try {
        const resource = "/api/v1/namespaces/kube-system/pods?labelSelector=tier%3Dcontrol-plane";
        const pods = await listAll(get, api, resource, summary);
        if (pods.length === 0) return verdict(name, "skipped", "no kubelet reports a static pod");
        const failing = pods.flatMap((pod) => (pod.ready ? [] : [`${pod.name}: not ready`]));
        const message = `${pods.length - failing.length} of ${pods.length} static pods ready`;
        return verdict(name, failing.length > 0 ? "warning" : "ok", message, failing);
    } catch (error) {
        return verdict(name, "unknown", `pods cannot be listed: ${messageOf(error)}`);
    }
}
