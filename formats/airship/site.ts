import { parseAddress } from "../../core/network/addresses";
import { cidrContains, enclosingCidr } from "../../core/network/cidr";
import type { Problem } from "../../core/problems";
import type { ClusterDescription } from "../../core/settings/types";
import { isAbsent, isMap, textOf, valueAt, within, type Located, type Path } from "../data";
import { Translation } from "../source";
import { strayKeys } from "../stray";
import { itemsAt, schemas, textAt, type AirshipDocument } from "./document";

/** What a site says about its cluster beyond the network. */
export interface SiteFacts {
    definition?: AirshipDocument;
    addresses?: Located;
    /** The `hostname` and `ip` of the first controller. */
    genesis?: Located;
    /** The concrete documents of a schema. */
    documentsOf(schema: string): AirshipDocument[];
}

function holds(cidr: string | undefined, host: string): boolean {
    const [range, address] = [enclosingCidr(cidr ?? ""), parseAddress(host)];
    return range !== undefined && address !== undefined && cidrContains(range, address);
}

/** Drydock gives a machine an address on each of several networks. Kubernetes runs on the one that genesis is on. */
function machineAddress(site: SiteFacts, hostname: string, genesisIp: string): Located | undefined {
    const machine = site.documentsOf(schemas.machine).find(({ name }) => name === hostname);
    if (!machine) return undefined;
    const networks = site.documentsOf(schemas.machineNetwork).map((network) => textAt(network.data, "cidr"));
    const cidr = networks.find((cidr) => holds(cidr, genesisIp));
    // Rendering a machine would need its passphrases, and sites write addresses out.
    return itemsAt(machine.data, "addressing")
        .map((entry) => within(entry, "address"))
        .find(({ value }) => holds(cidr, textOf(value)));
}

function controllersIn(site: SiteFacts, warnings: Problem[]): Map<string, { entry: Located; address?: Located }> {
    const list = site.addresses && within(site.addresses, "masters");
    const masters = list && Array.isArray(list.value) ? itemsAt(list) : [];
    if (list && !isAbsent(list.value) && !Array.isArray(list.value))
        warnings.push({
            path: list.place(),
            message: "masters has no effect, as it is not a list. Start each with a dash.",
        });
    const genesisIp = (site.genesis && textAt(site.genesis, "ip")) ?? "";
    const controllers = new Map<string, { entry: Located; address?: Located }>();
    for (const entry of site.genesis ? [site.genesis, ...masters] : masters) {
        const name = textAt(entry, "hostname");
        if (!name) {
            const message = "This entry has no hostname, so it adds no controller. Write `hostname: NAME`.";
            warnings.push({ path: entry.place(), message });
        } else if (entry !== site.genesis && !textAt(entry, "ip") && isMap(entry.value)) {
            warnings.push(...strayKeys(entry, "an entry of masters", ["hostname", "ip"]));
        }
        const twin = name && controllers.get(name);
        if (twin && twin.entry !== site.genesis)
            warnings.push({
                path: entry.place(),
                message: `${name} is also at ${twin.entry.place()}, and counts once.`,
            });
        if (!name || twin) continue;
        controllers.set(name, {
            entry,
            address: textAt(entry, "ip") ? within(entry, "ip") : machineAddress(site, name, genesisIp),
        });
    }
    return controllers;
}

/** Whether the other inputs describe a control plane of their own, rather than amend the site's. */
function hasOtherControlPlane({ nodes, etcdServers }: Partial<ClusterDescription>, names: string[]): boolean {
    if (names.some((name) => valueAt(nodes, [name]) !== undefined)) return false;
    return etcdServers !== undefined || Object.values(nodes ?? {}).some((node) => node?.role === "controller");
}

function withoutAddress(site: SiteFacts, name: string): string {
    const cause = site.documentsOf(schemas.machine).some((machine) => machine.name === name)
        ? "The site has its machine on another network than genesis"
        : "The site has no machine for it";
    return (
        `${name} is a controller, and etcd counts it towards its quorum. ${cause}, and gives ${name} no address. ` +
        `If it exists, its name must resolve on every node, or set nodes.${name}.address in a later input. ` +
        `If not, leave it out there with \`nodes: {${name}: null}\`, or the cluster may never start.`
    );
}

/** The name, controllers and API address that a site implies, for whatever the other inputs leave open. */
export function siteArguments(
    site: SiteFacts,
    merged: Partial<ClusterDescription>,
    warnings: Problem[],
    isRemoved: (path: Path) => boolean,
): Translation {
    const args = new Translation(site.addresses?.place() ?? "");
    if (site.definition) args.set("clusterName", within(site.definition.source, "metadata", "name"));
    if (
        site.addresses &&
        (merged.cni ?? "calico") === "calico" &&
        textAt(site.addresses, "calico", "ip_autodetection_method")
    ) {
        args.set("networkIpAutodetectionMethod", within(site.addresses, "calico", "ip_autodetection_method"));
    }

    const controllers = controllersIn(site, warnings);
    const first = [...controllers].find(([name]) => !isRemoved(["nodes", name])) ?? [...controllers][0];
    if (!first) return args;
    if (hasOtherControlPlane(merged, [...controllers.keys()])) {
        const message = `Another input describes the control plane, so the site's controllers are left out: ${[...controllers.keys()].join(", ")}.`;
        warnings.push({ path: first[1].entry.place(), message });
        return args;
    }
    for (const [name, { entry, address }] of controllers) {
        args.setMember("nodes", name, address ?? entry, { role: "controller", address: address?.value ?? name });
        if (!address && valueAt(merged.nodes, [name, "address"]) === undefined && !isRemoved(["nodes", name]))
            warnings.push({ path: entry.place(), message: withoutAddress(site, name) });
    }
    if (merged.apiServers === undefined) {
        const [name, { entry, address }] = first;
        const host = valueAt(merged.nodes, [name, "address"]) ?? address?.value ?? name;
        args.set("apiServers", address ?? entry, [textOf(host).split(",")[0]]);
        warnings.push({
            path: entry.place(),
            message: `Airship names no address for the API, so kubeconfigs use ${name}'s. For a balancer, set apiServers in a later input.`,
        });
    }
    return args;
}

const advice: Record<string, string> = {
    clusterName: "`clusterName: NAME`",
    apiServers: "`apiServers: [NAME_OR_ADDRESS]`",
    etcdServers: "`nodes: {NAME: {role: controller, address: ADDRESS}}`",
};

export function adviseOnSite(argument: string): string | undefined {
    const line = valueAt(advice, [argument === "nodes" ? "etcdServers" : argument]);
    return line
        ? `These Airship documents do not say: add a second input, such as a cluster.yaml with ${line}.`
        : undefined;
}
