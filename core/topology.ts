import type { EtcdMode, NodeRole } from "./arguments";
import { isIP } from "./network/addresses";
import type { Settings } from "./settings/types";

/** A machine that runs the control plane. */
export interface Controller {
    name: string;
    /** Its name or its addresses, the primary one first. */
    addresses: string[];
    /** Where its etcd member is reached. Unset with external etcd. */
    etcdHost?: string;
    /** False for one that only `etcdServers` implies: it has certificates and static pods, but no boot files. */
    declared: boolean;
}

/** Written out, because a default in the schema needs it, and `Settings` follows from the schema. */
export interface TopologySettings {
    nodes: Record<string, { role: NodeRole; address?: string }>;
    etcdServers: string[];
    etcd: { mode: EtcdMode };
}

/** Splits a dual-stack value, which is one or two items with a comma. */
export function splitFamilies(value: string | undefined): string[] {
    return value ? value.split(",").map((part) => part.trim()) : [];
}

export function hostPort(host: string, port: number): string {
    return isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`;
}

export function httpsUrl(host: string, port: number): string {
    return `https://${hostPort(host, port)}`;
}

/** Orders `cp-2` before `cp-10`, whatever the locale. */
export function compareNames(a: string, b: string): number {
    const padded = (name: string) => name.replace(/\d+/g, (digits) => digits.padStart(20, "0")) + ` ${name}`;
    return a === b ? 0 : padded(a) < padded(b) ? -1 : 1;
}

/**
 * The controllers, ordered by name. Without any in `nodes`, each of `etcdServers` implies one, and an external etcd
 * implies a single one. The names never depend on an address, because they name Pulumi resources.
 */
export function controllersOf(settings: TopologySettings): Controller[] {
    const stacked = settings.etcd.mode === "stacked";
    const declared = Object.entries(settings.nodes)
        .filter(([, node]) => node.role === "controller")
        .sort(([a], [b]) => compareNames(a, b))
        .map(([name, node]) => ({ name, addresses: splitFamilies(node.address), declared: true }));
    if (declared.length === 0) {
        if (!stacked) return [{ name: "controller-1", addresses: [], declared: false }];
        return settings.etcdServers.map((host, index) => ({
            name: `controller-${index + 1}`,
            addresses: [host],
            etcdHost: host,
            declared: false,
        }));
    }
    if (!stacked) return declared;

    // An entry of etcdServers that names a controller is that controller's. The rest pair up in order.
    const named = declared.map(({ name, addresses }) =>
        settings.etcdServers.find((host) => addresses.includes(host) || host === name || host.startsWith(`${name}.`)),
    );
    const spare = settings.etcdServers.filter((host) => !named.includes(host));
    return declared.map((controller, index) => ({
        ...controller,
        etcdHost: named[index] ?? spare.shift() ?? controller.addresses[0],
    }));
}

/** Every name and address under which the API is reached from outside the pods' network. */
export function apiNames({ apiServers, apiServersExternal, apiServersIps, apiServer }: Settings): string[] {
    const { virtualIp } = apiServer;
    return [...apiServers, ...apiServersExternal, ...apiServersIps, ...(virtualIp === undefined ? [] : [virtualIp])];
}

/** The `server` output: the API's URL inside the cluster's network. */
export function serverUrl(settings: Settings): string {
    return httpsUrl(settings.apiServers[0] ?? "", settings.externalApiserverPort);
}

/** The `serverAdmin` output: the API's URL for people. */
export function adminServerUrl(settings: Settings): string {
    return httpsUrl(settings.apiServersExternal[0] ?? settings.apiServers[0] ?? "", settings.externalApiserverPort);
}

/** Where the kubelet, kube-proxy and host-network pods dial the API: the node-local balancer if there is one. */
export function nodeApiEndpoint(settings: Settings): { host: string; port: number } {
    const { localProxyPort } = settings.apiServer;
    return localProxyPort === undefined
        ? { host: settings.apiServers[0] ?? "", port: settings.externalApiserverPort }
        : { host: "127.0.0.1", port: localProxyPort };
}

/** The client URLs of etcd's members. */
export function etcdClientUrls(settings: Settings): string[] {
    if (settings.etcd.mode === "external") return settings.etcd.endpoints;
    return controllersOf(settings).map(({ etcdHost = "" }) => httpsUrl(etcdHost, settings.etcd.clientPort));
}
