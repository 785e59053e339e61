// The Helm releases that `charts` asks for, as `apply` and `ClusterAddons` both take them.
import { mergeConfig } from "../data";
import { readKubernetesMap } from "../kubernetes-yaml";
import type { Settings } from "../settings/types";
import { compareNames } from "../topology";
import { handsOver, networkRelease } from "./cilium/handover";
import { ciliumValues } from "./cilium/values";

export interface ChartLogin {
    username?: string;
    password?: string;
    caCert?: string;
}

export interface ChartRelease {
    name: string;
    namespace: string;
    origin: "folder" | "registry" | "repository";
    chart: string;
    version?: string;
    /** Without credentials. */
    repository?: string;
    /** The registry's or the repository's, with any port. */
    host?: string;
    /** Secret. */
    login: ChartLogin;
    /** The user's own, and all that Helm is given. Both are secret. */
    ownValues: Record<string, unknown>;
    values: Record<string, unknown>;
    /** It has taken the network plugin over, so uninstalling it would cut every pod off. */
    isNetwork: boolean;
}

/** A packaged chart on disk counts as a folder. */
export function originOf(chart: string): ChartRelease["origin"] {
    return /^(\.{1,2}(\/|$)|\/)/.test(chart) ? "folder" : chart.startsWith("oci://") ? "registry" : "repository";
}

/** Helm and Pulumi both hold numbers as JSON does. */
function asJson(map: Record<string, unknown>): Record<string, unknown> {
    const text = JSON.stringify(map, (_, value: unknown) => (typeof value === "bigint" ? Number(value) : value));
    return JSON.parse(text) as Record<string, unknown>;
}

/** A URL's own credentials win over those that `runtime.registries` has for its host. */
function sourceOf({ runtime }: Settings, { chart, repository }: Settings["charts"][string]) {
    const loginAt = (host: string): ChartLogin => {
        const { username, password, caCert } =
            (Object.hasOwn(runtime.registries, host) && runtime.registries[host]) || {};
        return { username, password, caCert };
    };
    if (originOf(chart) === "registry") {
        const [, , host = ""] = chart.split("/");
        return { host, login: loginAt(host) };
    }
    if (repository === undefined) return { login: {} };
    const { protocol, host, pathname, username, password } = new URL(repository);
    const own = username && { username: decodeURIComponent(username), password: decodeURIComponent(password) };
    // A registry's password is not sent in the clear.
    const known = protocol === "https:" ? loginAt(host) : {};
    return { repository: `${protocol}//${host}${pathname.replace(/\/$/, "")}`, host, login: { ...known, ...own } };
}

export function chartReleases(settings: Settings): ChartRelease[] {
    return Object.entries(settings.charts)
        .sort(([a], [b]) => compareNames(a, b))
        .map(([name, given]) => {
            const { chart, namespace } = given;
            const [origin, isNetwork] = [originOf(chart), handsOver(settings) && name === networkRelease];
            const version = given.version ?? (isNetwork && origin !== "folder" ? settings.cniVersion : undefined);
            const ownValues = asJson(readKubernetesMap(given.values ?? "").map);
            const values = isNetwork ? mergeConfig(ciliumValues(settings), ownValues) : ownValues;
            return {
                name,
                namespace,
                origin,
                chart,
                version,
                ...sourceOf(settings, given),
                ownValues,
                values,
                isNetwork,
            };
        });
}

/** Whether nodes may be of no use until a chart has come: it may bring the pod network, or the cloud controller. */
export function nodesAwaitCharts({ charts, cni, cloudProvider }: Settings): boolean {
    return Object.keys(charts).length > 0 && (cni === "none" || cloudProvider === "external");
}
