import type { Problem } from "../../core/problems";
import { printableKey } from "../../core/settings/mask";
import { oddCharacter, withCause } from "../../core/settings/slips";
import { nearest } from "../../core/settings/suggest";
import { Errors, isAbsent, isMap, textOf, within, type Located } from "../data";
import { Translation } from "../source";
import { textAt } from "./document";

interface Field {
    /** Its path in a KubernetesNetwork. */
    field: string;
    argument: string;
    /** Its path in the address book, for one that sites keep there. */
    address?: string;
    /** Promenade's schema demands it wherever its section is present. */
    required?: boolean;
}

const shared = (field: string, argument: string, required = false): Field => ({
    field,
    argument,
    address: field,
    required,
});

/** Every field of promenade/KubernetesNetwork/v1. Reading and writing both go by this table. */
export const networkFields: Field[] = [
    shared("dns.cluster_domain", "clusterDomainSuffix", true),
    shared("dns.service_ip", "dns.serviceIp", true),
    shared("dns.upstream_servers", "dns.upstreamServers"),
    { field: "dns.bootstrap_validation_checks", argument: "dns.validationChecks" },
    {
        field: "kubernetes.service_ip",
        argument: "apiServer.serviceIp",
        address: "kubernetes.api_service_ip",
        required: true,
    },
    shared("kubernetes.pod_cidr", "podCidr", true),
    shared("kubernetes.service_cidr", "serviceCidr", true),
    shared("kubernetes.apiserver_port", "apiServer.bindPort", true),
    shared("kubernetes.haproxy_port", "apiServer.localProxyPort", true),
    shared("etcd.container_port", "etcd.clientPort", true),
    shared("etcd.haproxy_port", "etcd.localProxyPort", true),
    { field: "hosts_entries", argument: "host.hostsEntries" },
    shared("ntp.servers", "host.ntpServers"),
    { field: "proxy.url", argument: "proxy.url", address: "proxy.http" },
    { field: "proxy.additional_no_proxy", argument: "proxy.noProxy", address: "proxy.no_proxy" },
];

const obsolete = "etcd.service_ip";
const known = [...networkFields.map(({ field }) => field), obsolete];
const sections = [...new Set(known.map((field) => field.replace(/\..*/, "")))];

function checkKeys(data: Located, warnings: Problem[]): void {
    const errors = new Errors();
    const unknown = (key: string, candidates: string[]) => {
        const meant = nearest(key, candidates);
        const remedy = meant ? `Did you mean ${meant}?` : "Remove it.";
        return withCause(`A KubernetesNetwork has no field ${printableKey(key)}. ${remedy}`, oddCharacter(key));
    };
    if (!isMap(data.value)) errors.add(data.place(), "A KubernetesNetwork's data must be a map.");
    for (const [section, content] of Object.entries(isMap(data.value) ? data.value : {})) {
        const at = within(data, section);
        if (!sections.includes(section)) errors.add(at.place(), unknown(section, sections));
        else if (section === "hosts_entries" || isAbsent(content)) continue;
        else if (!isMap(content)) errors.add(at.place(), `${section} must be a map.`);
        else {
            for (const key of Object.keys(content)) {
                const field = `${section}.${key}`;
                if (field === obsolete)
                    warnings.push({
                        path: at.place([key]),
                        message: `${field} is obsolete in Promenade too, and has no effect.`,
                    });
                else if (known.includes(field)) continue;
                else if (section === "proxy") warnings.push({ path: at.place([key]), message: unknown(field, known) });
                else errors.add(at.place([key]), unknown(field, known));
            }
        }
    }
    errors.throwIfAny();
}

/** Promenade lets an entry have more keys than it reads. */
function hostsEntries({ value, place }: Located, warnings: Problem[]): unknown {
    if (!Array.isArray(value)) return value;
    return value.map((entry: unknown, index) => {
        if (!isMap(entry)) return entry;
        const { ip, names, ...rest } = entry;
        if (Object.keys(rest).length > 0)
            warnings.push({ path: place([index]), message: "Only ip and names of a hosts entry have an effect." });
        return { ip, names };
    });
}

function warnOfChartNames({ value, place }: Located, warnings: Problem[]): void {
    for (const [index, name] of (Array.isArray(value) ? value : []).entries()) {
        if (!/^(calico|kubernetes)-etcd\.kube-system(\.|$)/.test(textOf(name))) continue;
        warnings.push({
            path: place([index]),
            message: `Only Airship's own charts serve ${textOf(name)}, so this check will fail. Remove it, or set dns.validationChecks in a later input.`,
        });
    }
}

/** The arguments in a rendered KubernetesNetwork, or in an address book that stands in for one. */
export function networkArguments(data: Located, kind: "network" | "addresses", warnings: Problem[]): Translation {
    if (kind === "network") checkKeys(data, warnings);
    const args = new Translation(data.place());
    const missing: string[] = [];
    for (const { field, argument, address, required } of networkFields) {
        const path = kind === "network" ? field : address;
        if (path === undefined) continue;
        const from = within(data, ...path.split("."));
        const section = within(data, path.replace(/\..*/, ""));
        if (isAbsent(from.value)) {
            if (required && !(field.startsWith("etcd.") && isAbsent(section.value))) missing.push(path);
        } else if (field === "hosts_entries") args.set(argument, from, hostsEntries(from, warnings));
        else if (field === "proxy.url") args.set(argument, from, from.value === "" ? null : from.value);
        else if (field === "proxy.additional_no_proxy")
            args.set(argument, from, Array.isArray(from.value) && from.value.length === 0 ? null : from.value);
        else args.set(argument, from);
        if (field === "dns.bootstrap_validation_checks") warnOfChartNames(from, warnings);
    }
    if (missing.length > 0)
        warnings.push({
            path: data.place(),
            message: `Promenade would demand ${missing.join(", ")}. The defaults apply here.`,
        });
    return args;
}

/** Promenade sends HTTPS through `proxy.http` too, which is easy to miss in an address book that names both. */
export function warnOfHttpsProxy(addresses: Located, warnings: Problem[]): void {
    const https = textAt(addresses, "proxy", "https");
    if (https && https !== textAt(addresses, "proxy", "http")) {
        warnings.push({
            path: addresses.place(["proxy", "https"]),
            message: "proxy.https has no effect, as in Promenade: proxy.http serves both.",
        });
    }
}
