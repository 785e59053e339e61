import type { Node } from "../types";
import { verdict, type Check } from "./levels";

export function judgeNodes(declared: string[], nodes: Node[]): Check {
    const registered = new Set(nodes.map(({ name }) => name));
    const absent = declared.filter((name) => !registered.has(name));
    const unready = nodes.filter((node) => !node.ready || node.networkUnavailable);
    const failing = [
        ...unready.map(({ name, ready }) => `${name}: ${ready ? "its pod network is unavailable" : "not ready"}`),
        ...absent.map((name) => `${name}: has not joined`),
    ];
    const ready = nodes.length - unready.length;
    const status = ready === 0 ? "critical" : failing.length > 0 ? "warning" : "ok";
    return verdict("nodes", status, `${ready} of ${nodes.length + absent.length} ready`, failing);
}

export function judgeDns(nodes: Node[]): Check {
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
