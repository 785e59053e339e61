import type { NodeRole, Taint } from "../arguments";
import { mergeSettings, overridesOf } from "./overrides";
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

/** Where the description has it. */
export const pathOf = ({ kind, name }: Pick<Machine, "kind" | "name">) => `${kind}s.${name}`;

const mergedByCluster = new WeakMap<Settings, Map<string, Settings>>();
const clusterByMerged = new WeakMap<Settings, Settings>();

/** The cluster's own settings, from those of any of its machines. What all machines must agree on is made from these. */
export function clusterSettings(settings: Settings): Settings {
    return clusterByMerged.get(settings) ?? settings;
}

/**
 * The settings with the machine's own `kubelet`, `runtime`, `host` and `bootFiles` merged over the cluster's. Machines
 * that set the same get the same object, and those that set nothing get the cluster's, so it can be the key of a cache.
 */
export function machineSettings(settings: Settings, { kind, name }: Pick<Machine, "kind" | "name">): Settings {
    const cluster = clusterSettings(settings);
    const own = overridesOf(cluster[`${kind}s`][name]);
    if (!own) return cluster;
    const made = mergedByCluster.get(cluster) ?? new Map<string, Settings>();
    const key = JSON.stringify(own);
    const merged = made.get(key) ?? mergeSettings(cluster, own);
    mergedByCluster.set(cluster, made.set(key, merged));
    clusterByMerged.set(merged, cluster);
    return merged;
}

/** The cluster's settings, and each other that a machine has, once. */
export function distinctSettings(settings: Settings): Settings[] {
    const of = (kind: Machine["kind"]) =>
        Object.keys(settings[`${kind}s`]).map((name) => machineSettings(settings, { kind, name }));
    return [...new Set([clusterSettings(settings), ...of("node"), ...of("pool")])];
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
