import { isIP } from "node:net";
import { isDeepStrictEqual } from "node:util";
import type { Problem } from "../../core/problems";
import { maskText } from "../../core/settings/mask";
import { Errors, isAbsent, type Data, type Located } from "../data";
import { Translation, type Source } from "../source";
import { backupIn } from "./backup";
import { TaskservRecord } from "./record";

type Read<T> = (record: TaskservRecord, field: string) => T | undefined;

const text: Read<string> = (record, field) => record.text(field);
const list: Read<string[]> = (record, field) => record.list(field);
const release: Read<string> = (record, field) => record.text(field)?.replace(/^v/, "");
const path: Read<string> = (record, field) => record.text(field)?.replace(/(?<=.)\/$/, "");

/** Fields that are one argument each, for the whole cluster. */
const clusterFields: [field: string, argument: string, read: Read<unknown>][] = [
    ["cluster_name", "clusterName", text],
    ["version", "kubernetesVersion", release],
    ["cni", "cni", text],
    ["cni_version", "cniVersion", release],
    ["pod_net", "podCidr", text],
    ["service_net", "serviceCidr", text],
    ["dns_domain", "clusterDomainSuffix", text],
    ["bind_port", "apiServer.bindPort", text],
    ["auth_mode", "apiServer.authorizationModes", list],
    ["cri", "runtime.cri", text],
    ["runtime_default", "runtime.default", text],
    ["runtimes", "runtime.enabled", list],
    ["pull_policy", "runtime.pullPolicy", text],
    ["timeout_cp", "host.startupTimeoutSeconds", (record, field) => record.seconds(field)],
    ["admin_user", "host.adminUser", text],
    ["sysctl.disable_ipv6", "host.disableIpv6", (record, field) => record.flag(field)],
    ["etcd_mode", "etcd.mode", (record, field) => record.choice(field, ["stacked", "external"])],
    ["etcd_prefix", "etcd.prefix", text],
    ["certs_dir", "paths.certificates", path],
    ["work_path", "paths.work", path],
    ["install_log_path", "paths.log", path],
];

const externalEtcdFields: typeof clusterFields = [
    ["etcd_endpoints", "etcd.endpoints", (record, field) => record.urls(field)],
    ["etcd_ca_path", "etcd.credentials.caFile", path],
    ["etcd_cert_path", "etcd.credentials.certFile", path],
    ["etcd_key_path", "etcd.credentials.keyFile", path],
];

/** The records of one cluster. */
class Cluster {
    readonly errors = new Errors();
    readonly args: Translation;

    constructor(
        readonly records: TaskservRecord[],
        place: string,
    ) {
        this.args = new Translation(place);
    }

    /** The value that all the records with this field share. */
    agreed<T>(field: string, read: Read<T>): Located<T> | undefined {
        // Only the order of authorizers means something.
        const comparable = (value: T) => (Array.isArray(value) && field !== "auth_mode" ? value.toSorted() : value);
        const shown = (value: T) => maskText(JSON.stringify(value));
        let first: Located<T> | undefined;
        for (const record of this.records) {
            const value = this.errors.attempt(() => read(record, field));
            if (value === undefined) continue;
            const { place } = record.at(field);
            first ??= { value, place };
            if (!isDeepStrictEqual(comparable(value), comparable(first.value))) {
                this.errors.add(
                    place(),
                    `${field} is ${shown(value)} here, but ${shown(first.value)} at ${first.place()}. One cluster's records must agree.`,
                );
            }
        }
        return first;
    }

    /** For lists that may differ from node to node, such as each node's own names. */
    united(field: string): Located<string[]> | undefined {
        const first = this.records.find((record) => record.has(field));
        const items = this.records.flatMap((record) => this.errors.attempt(() => record.list(field)) ?? []);
        return first && { value: [...new Set(items)], place: () => first.at(field).place() };
    }

    map(fields: typeof clusterFields): void {
        for (const [field, argument, read] of fields) {
            const found = this.agreed(field, read);
            if (found) this.args.set(argument, found);
        }
    }
}

function taintsOf(record: TaskservRecord, role: string): Data[] | undefined {
    const tainted = record.flag("taint_node");
    if (role === "worker") {
        if (tainted)
            record.warn(
                "taint_node",
                "taint_node has no effect on a worker, as it names no key. Set nodes.NAME.taints.",
            );
        return undefined;
    }
    if (tainted === false) return [];
    const effect = record.text("taints_effect");
    return effect === undefined || effect === "NoSchedule"
        ? undefined
        : [{ key: "node-role.kubernetes.io/control-plane", effect }];
}

function mapNodes({ records, args, errors }: Cluster): Map<string, Data> {
    const nodes = new Map<string, Data>();
    const owners = new Map<string, TaskservRecord>();
    for (const record of records) {
        errors.attempt(() => {
            const name = record.text("hostname");
            if (name === undefined) {
                const orphan = ["ip", "mode", "node_roles", "taint_node", "taints_effect"].find((field) =>
                    record.has(field),
                );
                return orphan && record.warn(orphan, "This record has no hostname, so it adds no node.");
            }
            const mode =
                record.choice("mode", ["controlplane", "worker"]) ??
                record.fail("mode", "is needed to tell what this node is: controlplane or worker.");
            const role = mode === "worker" ? "worker" : "controller";
            const node = {
                role,
                address: record.text("ip"),
                roles: record.list("node_roles"),
                taints: taintsOf(record, role),
            };
            const twin = owners.get(name);
            if (twin && !isDeepStrictEqual(nodes.get(name), node)) {
                record.fail(
                    "hostname",
                    `is ${name} at ${twin.at("hostname").place()} too, with other settings. Each node has one record.`,
                );
            }
            owners.set(name, record);
            nodes.set(name, node);
            const fields: Record<string, string> = { address: "ip", roles: "node_roles", taints: "taints_effect" };
            args.setMember(
                "nodes",
                name,
                { value: node, place: ([key = ""] = []) => record.at(fields[key] ?? "hostname").place() },
                node,
            );
        });
    }
    return nodes;
}

/** A bare host name resolves only where someone has seen to it, so nodes dial the address if there is one. */
function mapApiAddresses(cluster: Cluster, nodes: Map<string, Data>): void {
    const [name, ip, sans] = [
        cluster.agreed("cp_name", text),
        cluster.agreed("cp_ip", text),
        cluster.united("cert_sans"),
    ];
    const address = ip?.value ?? (nodes.get(name?.value ?? "")?.address as string | undefined);
    const firstController = [...nodes.values()].find(({ role }) => role === "controller")?.address as
        string | undefined;
    const dialled = name?.value.includes(".") ? name.value : (address ?? name?.value ?? firstController);
    const all = [...new Set([dialled, name?.value, ip?.value, ...(sans?.value ?? [])])].filter(
        (host) => host !== undefined,
    );
    const [addresses, wildcards] = [
        all.filter((host) => isIP(host) && host !== dialled),
        all.filter((host) => host.startsWith("*.")),
    ];
    const place = name ?? ip ?? sans ?? { value: undefined, place: () => cluster.args.place() };
    const from = { value: undefined, place: () => place.place() };
    if (dialled) {
        cluster.args.set(
            "apiServers",
            from,
            all.filter((host) => !addresses.includes(host) && !wildcards.includes(host)),
        );
        if (wildcards.length > 0) cluster.args.set("apiServersExternal", from, [dialled, ...wildcards]);
    } else if (sans)
        cluster.records
            .find((record) => record.has("cert_sans"))
            ?.warn(
                "cert_sans",
                "Without cp_name or cp_ip, only the addresses in cert_sans are taken. Put the names in apiServers.",
            );
    if (addresses.length > 0) cluster.args.set("apiServersIps", from, addresses);
}

function mapEtcd(cluster: Cluster): void {
    const mode = (cluster.args.value.etcd as Data | undefined)?.mode;
    if (mode === "external" || (isAbsent(mode) && cluster.records.some((record) => record.has("etcd_endpoints"))))
        return cluster.map(externalEtcdFields);
    for (const [field] of externalEtcdFields) {
        cluster.records.find((record) => record.has(field))?.warn(field, `${field} has no effect, as etcd is stacked.`);
    }
}

/** The arguments that the records of a cluster's nodes give. */
export function taskservSource(located: Located<Data>[], slips: Problem[]): Source {
    const warnings: Problem[] = [];
    const cluster = new Cluster(
        located.map((record) => new TaskservRecord(record, warnings)),
        located[0]?.place() ?? "",
    );
    cluster.map(clusterFields);
    mapEtcd(cluster);
    mapApiAddresses(cluster, mapNodes(cluster));
    const phases = cluster.united("skip_phases");
    if (phases) cluster.args.set("kubeadm.skipPhases", phases);
    if (phases?.value.includes("addon/kube-proxy")) cluster.args.set("kubeProxy.enabled", phases, false);
    const backup = cluster.agreed("concerns", (record, field) =>
        record.has(field) ? backupIn(record.at(field), warnings) : undefined,
    );
    cluster.errors.throwIfAny();
    for (const record of cluster.records) record.warnOfTheRest();

    // Every record repeats the cluster's fields, and one warning will do for them all.
    const distinct = new Map(warnings.toReversed().map((warning) => [warning.message, warning]));
    return {
        args: cluster.args,
        warnings: [...slips, ...warnings.filter((warning) => distinct.get(warning.message) === warning)],
        complete(merged, later) {
            if (!backup) return undefined;
            if (merged.etcd?.backup?.recipient !== undefined)
                return { value: { etcd: { backup: backup.value } }, place: () => backup.place() };
            const asked = JSON.stringify(backup.value);
            later.push({
                path: backup.place(),
                message: `No backups are taken until a later input sets etcd.backup.recipient, the key to encrypt them to. Then ${asked} applies.`,
            });
            return undefined;
        },
    };
}
