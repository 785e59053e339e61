import { toYaml } from "../../core/manifest";
import type { Problem } from "../../core/problems";
import { parseCidr } from "../../core/network/cidr";
import { completeSettings } from "../../core/releases/defaults";
import { maskText } from "../../core/settings/mask";
import type { ClusterDescription, Settings } from "../../core/settings/types";
import { compareNames } from "../../core/topology";
import { assign, isMap, pathText, refuse, valueAt, type Data, type Path } from "../data";
import { schemas } from "./document";
import { networkFields } from "./network";

const addressBook = "common-addresses";

function document(schema: string, name: string, data: Data, substitutions?: Data[]): string {
    const layeringDefinition = { abstract: false, layer: "site" };
    const metadata = {
        schema: "metadata/Document/v1",
        name,
        layeringDefinition,
        storagePolicy: "cleartext",
        substitutions,
    };
    return `---\n${toYaml({ schema, metadata, data })}`;
}

/** The arguments under `value` that are not `held`, each named as high up as is true. */
function notHeld(value: unknown, path: Path, held: Set<string>, partly: Set<string>): string[] {
    const name = pathText(path);
    if (value === undefined || held.has(name)) return [];
    if (!isMap(value) || !partly.has(name)) return [name];
    return Object.entries(value).flatMap(([key, item]) => notHeld(item, [...path, key], held, partly));
}

/** The first controller is genesis, and the others are masters. Returns the arguments that this holds. */
function writeControllers({ nodes = {} }: Partial<ClusterDescription>, addresses: Data): Path[] {
    const controllers = Object.entries(nodes)
        .filter(([, { role }]) => role === "controller")
        .sort(([a], [b]) => compareNames(a, b));
    const [genesis, ...masters] = controllers.map(([hostname, { address }]) => ({ hostname, ip: address }));
    if (genesis) Object.assign(addresses, { genesis, masters });
    return controllers.flatMap(([name]) => [
        ["nodes", name, "role"],
        ["nodes", name, "address"],
    ]);
}

/** Of the defaults that are written, only the two Service addresses follow from another argument. */
function defaultsFor({ serviceCidr }: Partial<ClusterDescription>): Settings {
    const range = serviceCidr?.split(",")[0]?.trim();
    if (range !== undefined && !parseCidr(range))
        refuse("serviceCidr", "must be an address range, such as 10.96.0.0/16");
    return completeSettings({ clusterName: "", apiServers: [], ...(range && { serviceCidr: range }) });
}

export function writeAirship(args: Partial<ClusterDescription>): { text: string; warnings: Problem[] } {
    const defaults = defaultsFor(args);
    const warnings: Problem[] = [];
    const [network, addresses, substitutions, held] = [{} as Data, {} as Data, [] as Data[], [] as Path[]];
    const hasEtcd = args.etcd?.clientPort !== undefined || args.etcd?.localProxyPort !== undefined;
    for (const { field, argument, address, required } of networkFields) {
        const path = argument.split(".");
        held.push(path);
        if (field.startsWith("etcd.") && !hasEtcd) continue;
        const none = field === "proxy.url" ? "" : undefined;
        const value = valueAt(args, path) ?? (required ? valueAt(defaults, path) : none);
        if (value === undefined) {
            if (required)
                warnings.push({
                    path: argument,
                    message: `It is not set, so ${field} is left out. Promenade demands that field.`,
                });
        } else if (address) {
            assign(addresses, address, value);
            substitutions.push({
                src: { schema: schemas.addresses, name: addressBook, path: `.${address}` },
                dest: { path: `.${field}` },
            });
        } else assign(network, field, value);
        if (field.endsWith("_cidr") && String(value).includes(":"))
            warnings.push({ path: argument, message: "Promenade takes only one IPv4 range here." });
    }
    if (args.networkIpAutodetectionMethod !== undefined && (args.cni ?? "calico") === "calico") {
        assign(addresses, "calico.ip_autodetection_method", args.networkIpAutodetectionMethod);
        held.push(["networkIpAutodetectionMethod"]);
    }
    held.push(...writeControllers(args, addresses));

    const partly = new Set(held.flatMap((path) => path.map((_, length) => pathText(path.slice(0, length)))));
    const lost = notHeld(args, [], new Set(held.map(pathText)), partly);
    if (lost.length > 0) {
        const list =
            lost.length > 40 ? `${lost.slice(0, 40).join(", ")} and ${lost.length - 40} more` : lost.join(", ");
        warnings.push({
            path: "",
            message: `Airship documents cannot hold these, so keep them in a cluster.yaml: ${list}.`,
        });
    }
    const url = args.proxy?.url ?? "";
    if (maskText(url) !== url)
        warnings.push({
            path: "proxy.url",
            message: "The documents hold its credentials in the clear. Keep them secret.",
        });
    return {
        text:
            document(schemas.network, "kubernetes-network", network, substitutions) +
            document(schemas.addresses, addressBook, addresses),
        warnings,
    };
}
