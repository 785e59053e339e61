import { someNames } from "../../../core/pki/report";
import type { Node } from "../types";
import { verdict, type Check } from "./levels";

/** The API cannot tell a machine that is off from one whose certificate has expired. */
function waysBack(declared: string[], nodes: Node[]): string[] {
    const silent = nodes.filter((node) => node.silent);
    const advise = (some: Node[], text: string) =>
        some.length > 0 ? [`${someNames(some.map(({ name }) => name))}: no word from the kubelet. ${text}`] : [];
    return [
        ...advise(
            silent.filter(({ name }) => declared.includes(name)),
            'If the machine is on, run "apply"; if it has missed a rotation, "reset" it first',
        ),
        ...advise(
            silent.filter(({ name, pool }) => pool !== undefined && !declared.includes(name)),
            "If the member is on and stays away, its certificate may have expired: delete its Node and reboot it. " +
                "If the CA or the pool's token has changed meanwhile, run the pool's new install.sh on it, or replace it",
        ),
    ];
}

export function judgeNodes(declared: string[], nodes: Node[]): Check {
    const registered = new Set(nodes.map(({ name }) => name));
    const absent = declared.filter((name) => !registered.has(name));
    const unready = nodes.filter((node) => !node.ready || node.networkUnavailable);
    const failing = [
        ...waysBack(declared, nodes),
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
