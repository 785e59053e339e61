/** A program's flags by name, without dashes. A flag has several values only if the program takes it several times. */
export type Flags = Map<string, string[]>;

/** Our flags. One whose value is unset is left out. */
export type OwnFlags = Record<string, string | number | boolean | string[] | undefined>;

/** Flags that are given once for each value. */
const repeatable = new Set([
    "oidc-required-claim",
    "service-account-issuer",
    "service-account-key-file",
    "tls-sni-cert-key",
]);

/** Lists of `key=value`, which merge key by key. */
const keyed = new Set(["feature-gates", "runtime-config", "emulated-version", "vmodule"]);

/** Lists that a program adds up when it is given several. */
const lists = new Set([
    "api-audiences",
    "authorization-mode",
    "controllers",
    "cors-allowed-origins",
    "disable-admission-plugins",
    "disabled-metrics",
    "enable-admission-plugins",
    "etcd-servers",
    "etcd-servers-overrides",
    "kubelet-preferred-address-types",
    "oidc-signing-algs",
    "requestheader-allowed-names",
    "requestheader-extra-headers-prefix",
    "requestheader-group-headers",
    "requestheader-uid-headers",
    "requestheader-username-headers",
    "tls-cipher-suites",
    "watch-cache-sizes",
]);

/** Lists where the user's items join ours, so that adding a plugin never takes NodeRestriction away. */
const additive = new Set(["feature-gates", "enable-admission-plugins"]);

export function takesSeveral(name: string): boolean {
    return repeatable.has(name) || keyed.has(name) || lists.has(name);
}

/** A bare `--name` means `--name=true`. Kubernetes reads `_` in a name as `-`. */
export function parseFlag(text: string): { name: string; value: string } | undefined {
    const match = /^--?([a-z][a-z0-9_-]*)(?:=([^\0]*))?$/.exec(text);
    return match?.[1] ? { name: match[1].replaceAll("_", "-"), value: match[2] ?? "true" } : undefined;
}

export function listItems(...values: (string | undefined)[]): string[] {
    return values.flatMap((value = "") => value.split(",").map((item) => item.trim())).filter((item) => item !== "");
}

function combine(name: string, values: string[]): string[] {
    if (repeatable.has(name)) return [...new Set(values)];
    if (!takesSeveral(name)) return values.slice(-1);
    const key = (item: string) => (keyed.has(name) ? item.split("=")[0] : item);
    return [[...new Map(listItems(values.join(",")).map((item) => [key(item), item])).values()].join(",")];
}

/** The user's flags. The checks refuse those that cannot be read. */
export function parseFlags(texts: string[]): Flags {
    const given: Flags = new Map();
    for (const { name, value } of texts.flatMap((text) => parseFlag(text) ?? [])) {
        const values = given.get(name) ?? [];
        given.set(name, values);
        values.push(value);
    }
    return new Map([...given].map(([name, values]) => [name, combine(name, values)]));
}

/** Our flags in order of name, each replaced by the user's of that name, and then the user's others. */
export function mergeFlags(own: OwnFlags, extra: Flags): Flags {
    const flags: Flags = new Map();
    for (const name of Object.keys(own).sort()) {
        const value = own[name];
        if (value !== undefined) flags.set(name, [value].flat().map(String));
    }
    for (const [name, values] of extra) {
        flags.set(name, additive.has(name) ? combine(name, [...(flags.get(name) ?? []), ...values]) : values);
    }
    return flags;
}

export function flagValue(flags: Flags, name: string): string | undefined {
    return flags.get(name)?.at(-1);
}

/** Whether a switch is given and off, in any of Go's spellings. */
export function isOff(flags: Flags, name: string): boolean {
    return /^(0|f|false)$/i.test(flagValue(flags, name) ?? "");
}

export function formatFlags(flags: Flags): string[] {
    return [...flags].flatMap(([name, values]) => values.map((value) => `--${name}=${value}`));
}

/** Forward secrecy and authenticated encryption only, in spellings that etcd 3.4 also knows. */
export const cipherSuites = ["ECDSA", "RSA"]
    .flatMap((key) =>
        ["AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305"].map(
            (cipher) => `TLS_ECDHE_${key}_WITH_${cipher}`,
        ),
    )
    .join(",");

/** What all three programs of Kubernetes get. */
export const servingFlags: OwnFlags = {
    profiling: false,
    "tls-cipher-suites": cipherSuites,
    "tls-min-version": "VersionTLS12",
};
