import type { NodeRole, Taint } from "../arguments";
import type { Settings } from "./types";
import { controllersOf, splitFamilies } from "../topology";

/** What a boot file is for: one node, or any member of a pool. */
export interface Machine {
    kind: "node" | "pool";
    name: string;
    role: NodeRole;
    addresses: string[];
    labels: Record<string, string>;
    roles: string[];
    taints: Taint[];
}

export function nodeMachine(settings: Settings, name: string): Machine {
    const node = settings.nodes[name];
    if (!node) throw new Error(`The cluster has no node named ${name}.`);
    const { role, labels, taints } = node;
    const roles = role === "controller" ? [...new Set(["control-plane", ...node.roles])] : node.roles;
    return { kind: "node", name, role, addresses: splitFamilies(node.address), labels, roles, taints };
}

export function poolMachine(settings: Settings, name: string): Machine {
    const pool = settings.pools[name];
    if (!pool) throw new Error(`The cluster has no pool named ${name}.`);
    const { labels, roles, taints } = pool;
    return { kind: "pool", name, role: "worker", addresses: [], labels, roles, taints };
}

export function machinesOf(settings: Settings): Machine[] {
    return [
        ...Object.keys(settings.nodes)
            .sort()
            .map((name) => nodeMachine(settings, name)),
        ...Object.keys(settings.pools)
            .sort()
            .map((name) => poolMachine(settings, name)),
    ];
}

/** Whether a kubelet earns its certificate with a token. The others are issued one. */
export function joinsByToken(settings: Settings, role: NodeRole): boolean {
    return role === "worker" && settings.enableTlsBootstrap;
}

/** The reconciler comes with the controllers' boot files. */
export function hasReconciler(settings: Settings): boolean {
    return controllersOf(settings).some((controller) => controller.declared);
}

export function taintText({ key, value, effect }: Machine["taints"][number]): string {
    return `${key}${value ? `=${value}` : ""}:${effect}`;
}
