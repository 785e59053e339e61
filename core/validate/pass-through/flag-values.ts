// Whether a program has a flag, and takes its value.
import { listItems } from "../../static-pod/flags";
import { etcdKeepsV2Store } from "../../releases/versions";
import { printableKey } from "../../settings/mask";
import { gateJudge } from "./feature-gates";
import { flagTables, type ProgramName } from "./flag-tables";
import { flagFits, isCipherSuite, kinds, parseDuration, parseSwitch, tlsVersions, unknownCipher } from "./go-values";
import { admissionPlugins, controllerNames } from "./name-tables";
import { absence, entriesOf, type Reader, type Table, type Verdict, wordsOf } from "./table";

type Check = (value: string, reader: Reader) => Verdict;

const must =
    (expected: string, test: (value: string) => boolean): Check =>
    (value) =>
        test(value) ? undefined : { error: `must be ${expected}.` };

const oneOf = (words: string) =>
    must(`one of ${wordsOf(words).join(", ")}`, (value) => value === "" || wordsOf(words).includes(value));

/** An error if there is one, and otherwise all the warnings in one. */
function together(verdicts: [item: string, verdict: Verdict][]): Verdict {
    const texts = (level: string) =>
        verdicts.flatMap(([item, verdict]) =>
            verdict && level in verdict ? [`has ${printableKey(item)}, which ${Object.values(verdict).join()}`] : [],
        );
    const [errors, warnings] = [texts("error"), texts("warning")];
    if (errors.length > 0) return { error: errors.join(" It ") };
    return warnings.length > 0 ? { warning: warnings.join(" It ") } : undefined;
}

/** More than any program has names, so the rest need no look. */
const mostItems = 400;

const namesIn =
    (words: string, bare = (item: string) => item): Check =>
    (value, reader) => {
        const known = entriesOf({ any: words });
        const names = listItems(value.replace(/^"([^",]*)"$/, "$1"))
            .slice(0, mostItems)
            .map(bare)
            .filter(Boolean);
        return together(
            names.map((name) => {
                const warning = absence(known, name, reader);
                return [name, warning ? { warning } : undefined];
            }),
        );
    };

const featureGates: Check = (value, { name, version }) => {
    const judge = gateJudge(name, version);
    const verdicts: [string, Verdict][] = [];
    for (const item of listItems(value).slice(0, mostItems)) {
        const [, gate, state = ""] = /^(?:kube\s*:\s*)?([\w:-]+)\s*=\s*(\w+)$/.exec(item) ?? [];
        const on = parseSwitch(state);
        if (!gate || on === undefined) return { error: "must be like Name=true,Other=false, without quotes." };
        verdicts.push([gate, judge(gate, on)]);
    }
    return together(verdicts);
};

const ciphers: Check = (value) => (listItems(value).every(isCipherSuite) ? undefined : { warning: unknownCipher });

/** The first and last port of a range such as `30000-32767` or `30000+2767`. */
export function parsePortRange(text: string): [number, number] | undefined {
    const [, from, sign, to = from] = /^(\d+)(?:([-+])(\d+))?$/.exec(text.trim()) ?? [];
    const [first, last] = [Number(from), Number(to) + (sign === "+" ? Number(from) : 0)];
    return first <= last && last <= 65535 ? [first, last] : undefined;
}

const auditMode = oneOf("batch blocking blocking-strict");
const authorizers = wordsOf("Node RBAC Webhook ABAC AlwaysAllow AlwaysDeny");

const kubernetesChecks: Record<string, Check> = {
    "audit-log-format": oneOf("json legacy"),
    "audit-log-mode": auditMode,
    "audit-webhook-mode": auditMode,
    "authorization-mode": must(`a list of ${authorizers.join(", ")}`, (value) =>
        listItems(value).every((mode) => authorizers.includes(mode)),
    ),
    controllers: namesIn(controllerNames, (item) => item.replace(/^-|^\*$/, "")),
    "disable-admission-plugins": namesIn(admissionPlugins),
    "enable-admission-plugins": namesIn(admissionPlugins),
    "endpoint-reconciler-type": oneOf("lease master-count none"),
    "feature-gates": featureGates,
    "goaway-chance": must("from 0 to 0.02", (value) => Number(value) >= 0 && Number(value) <= 0.02),
    "leader-elect-resource-lock": oneOf("leases"),
    "logging-format": oneOf("text json"),
    "oidc-issuer-url": must("an https URL", (value) => value === "" || /^https:\/\/[^?#]+$/.test(value)),
    "runtime-config": must("like api/all=true,batch/v1=false, without quotes", (value) =>
        listItems(value).every((item) => /^[\w./-]+\s*(=\s*(\w*))?$/.test(item)),
    ),
    "service-account-max-token-expiration": must("1h or more", (value) => (parseDuration(value) || 3600) >= 3600),
    "service-node-port-range": must("like 30000-32767", (value) => value === "" || !!parsePortRange(value)),
    "storage-backend": oneOf("etcd3"),
    "tls-cipher-suites": ciphers,
    "tls-min-version": oneOf(tlsVersions),
};

const urls = must("URLs with a scheme and a port and no path, such as https://0.0.0.0:2379", (value) =>
    listItems(value).every((url) => /^(https?:\/\/[^/\s]*:\d+|unixs?:\/\/.+)$/.test(url)),
);

const etcdChecks: Record<string, Check> = {
    "auto-compaction-mode": oneOf("periodic revision"),
    "auto-compaction-retention": must(
        "a whole number, or a duration in h, m or s",
        (value) => /^\d*$/.test(value) || parseDuration(value) !== undefined,
    ),
    "cipher-suites": ciphers,
    "feature-gates": featureGates,
    "listen-client-http-urls": urls,
    "listen-client-urls": urls,
    "listen-metrics-urls": urls,
    "listen-peer-urls": urls,
    "log-format": oneOf("json console"),
    "log-level": (value, reader) => oneOf("debug info warn error dpanic panic fatal")(value.toLowerCase(), reader),
    "tls-max-version": oneOf("TLS1.2 TLS1.3"),
    "tls-min-version": oneOf("TLS1.2 TLS1.3"),
    "v2-deprecation": (value, { version }) =>
        value === "not-yet" && !etcdKeepsV2Store(version)
            ? { warning: `cannot be not-yet from 3.6 on, so etcd ${version} will not start. Remove it.` }
            : undefined,
};

/** A flag is one argument, and no shell stands between it and the program. */
function shellHabit(value: string): string | undefined {
    if (/\s--?[a-z]/.test(value)) return "has another flag in its value. Make each flag an item of the list.";
    if (/^(["']).*\1$/.test(value)) return "has quotes around its value, which reach the program. Take them out.";
    if (/\$[({A-Z]/.test(value)) return "names a variable, which nothing expands. Write its value out.";
    if (/\s\\$/.test(value)) return "ends in a backslash, which reaches the program. Take it out.";
    return undefined;
}

export interface GivenFlag {
    name: string;
    value: string;
    /** Whether it was written without `=`, which makes its value `true`. */
    bare: boolean;
}

export function flagJudge(program: ProgramName, version: string, gatesOf = version): (flag: GivenFlag) => Verdict {
    return tableJudge(program, flagTables[program], version, gatesOf);
}

export function tableJudge(
    program: string,
    tables: Table[],
    version: string,
    gatesOf = version,
): (flag: GivenFlag) => Verdict {
    const known = entriesOf(...tables);
    const checks = new Map(Object.entries(program === "etcd" ? etcdChecks : kubernetesChecks));
    const reader: Reader = { name: program, version, ifUnknown: "will not start" };
    return ({ name, value, bare }) => {
        const absent = absence(known, name, reader, "--");
        const kind = known.get(name)?.holds;
        if (absent || typeof kind !== "string") return { warning: absent ?? "" };
        const habit = bare && kind !== "switch" ? `has no value. Write it as --${name}=value.` : shellHabit(value);
        const verdict = flagFits(kind, value)
            ? checks.get(name)?.(value, name === "feature-gates" ? { ...reader, version: gatesOf } : reader)
            : { error: `must be ${kinds[kind].expected}.` };
        if (!habit) return verdict;
        return verdict && "error" in verdict ? { error: habit } : { warning: habit };
    };
}
