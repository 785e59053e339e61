import type { ClusterDescription } from "../core/settings/types";
import { isMap, type Data } from "./data";

/** The paths in `T` that hold a `Kind`, with `*` for any name or index. */
type PathsOf<T, Kind> = T extends Kind
    ? ""
    : T extends (infer Item)[]
      ? `.*${PathsOf<Item, Kind>}`
      : T extends object
        ? { [K in keyof T & string]-?: `.${string extends K ? "*" : K}${PathsOf<NonNullable<T[K]>, Kind>}` }[keyof T &
              string]
        : never;

type Kinds = Record<PathsOf<ClusterDescription, number>, "number"> &
    Record<PathsOf<ClusterDescription, boolean>, "boolean">;

/** Every argument that is not text. The compiler keeps this complete. */
const kinds: Record<string, "number" | "boolean"> = {
    ".networkMtu": "number",
    ".certsValidityPeriodHours": "number",
    ".externalApiserverPort": "number",
    ".failsafeInboundHostPorts.*.port": "number",
    ".nodeCidrMaskSizeIpv4": "number",
    ".nodeCidrMaskSizeIpv6": "number",
    ".nodes.*.tokenGeneration": "number",
    ".pools.*.tokenGeneration": "number",
    ".pki.caValidityHours": "number",
    ".pki.earlyRenewalHours": "number",
    ".pki.rotation.clusterCa.generation": "number",
    ".pki.rotation.etcdCa.generation": "number",
    ".pki.rotation.frontProxyCa.generation": "number",
    ".pki.rotation.serviceAccountKey.generation": "number",
    ".pki.rotation.encryptionKey.generation": "number",
    ".etcd.clientPort": "number",
    ".etcd.localProxyPort": "number",
    ".etcd.backup.keep": "number",
    ".apiServer.bindPort": "number",
    ".apiServer.localProxyPort": "number",
    ".kubeProxy.conntrackMaxPerCore": "number",
    ".host.startupTimeoutSeconds": "number",
    ".joining.tokenLifetimeHours": "number",
    ".joining.tokenGeneration": "number",
    ".bootFiles.maxBytes": "number",
    ".enableReporting": "boolean",
    ".enableAggregation": "boolean",
    ".disableSelfHostedKubelet": "boolean",
    ".ignoreX509CnCheck": "boolean",
    ".enableTlsBootstrap": "boolean",
    ".encryptPodTraffic": "boolean",
    ".pki.protect": "boolean",
    ".kubeProxy.enabled": "boolean",
    ".kubelet.servingCertificates": "boolean",
    ".host.disableIpv6": "boolean",
    ".bootFiles.gzip": "boolean",
    ".bootFiles.addons": "boolean",
    ".kubeadm.enabled": "boolean",
} satisfies Kinds;

/** Unset for anything but a decimal number. A leading zero is octal to some programs, so it does not count. */
export function toNumber(value: unknown): number | undefined {
    if (typeof value === "number") return value;
    return typeof value === "string" && /^[-+]?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(value)
        ? Number(value)
        : undefined;
}

/** Takes the spellings of YAML 1.1 and of Terraform. */
export function toBoolean(value: unknown): boolean | undefined {
    if (typeof value === "object" || value === undefined) return undefined;
    if (/^(true|yes|on|1)$/i.test(String(value))) return true;
    return /^(false|no|off|0)$/i.test(String(value)) ? false : undefined;
}

/** What a key with nothing after it means, where naming it says something. Elsewhere it counts as left out. */
function emptyValue(path: string): unknown {
    if (path === ".nodes.*" || path === ".pools.*") return {};
    return /^\.(nodes|pools)\.\*\.labels\./.test(path) ? "" : undefined;
}

function conformAt(value: unknown, path: string): unknown {
    if (value === undefined) return emptyValue(path);
    if (value === null) return null;
    if (Array.isArray(value)) return value.map((item) => conformAt(item, `${path}.*`));
    if (isMap(value)) {
        const byName = path === ".nodes" || path === ".pools";
        const entries = Object.entries(value).map(([key, item]) => [
            key,
            conformAt(item, `${path}.${byName ? "*" : key}`),
        ]);
        return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
    }
    if (kinds[path] === undefined) return String(value);
    return (kinds[path] === "number" ? toNumber(value) : toBoolean(value)) ?? value;
}

/**
 * Gives each plain value the type of its argument: `"1450"` for a number, `123456` for a token. A value that does not
 * convert stays as it is, for validation to report.
 */
export function conform(args: Data): Data {
    return conformAt(args, "") as Data;
}
