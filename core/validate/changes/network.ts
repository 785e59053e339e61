import { ipPools } from "../../addons/calico/network";
import { byFamily } from "../../addons/objects";
import { cidrContains, parseCidrs } from "../../network/cidr";
import { splitFamilies } from "../../topology";
import { compareVersions } from "../../releases/versions";
import { type Fact, type Facts, flagOr, kubeletField, type Sources } from "./fact";
import type { ClusterRecord } from "./record";

type Family = "ipv4" | "ipv6";

const manager = "controllerManager.extraFlags";
const maskArguments = { ipv4: "nodeCidrMaskSizeIpv4", ipv6: "nodeCidrMaskSizeIpv6" } as const;
const rejoin = "drain, delete and join every node again";

function poolField({ settings }: Sources, family: Family, field: "cidr" | "blockSize"): string {
    const pools = settings.cni === "calico" ? ipPools(settings) : [];
    const pool = pools.find(({ metadata }) => metadata.name === `default-${family}-ippool`);
    return String((pool?.spec as Record<string, unknown> | undefined)?.[field] ?? "");
}

const poolRange = ({ cni, podCidr }: ClusterRecord, family: Family) =>
    cni === "calico" ? (byFamily(podCidr)[family] ?? "") : "";

const fixedInPool = (what: string) => (before: string, after: string) =>
    before !== "" && after !== "" && `Calico's IPPool keeps its ${what}, and every controller's script would time out`;

function familyFacts(family: Family, defaultBlock: string): Facts {
    const argument = maskArguments[family];
    return {
        [`${family}PoolRange`]: {
            arguments: ["podCidr"],
            read: (sources) => poolField(sources, family, "cidr"),
            refusal: fixedInPool("range"),
            presumed: (record) => poolRange(record, family),
        },
        [`${family}PoolBlock`]: {
            arguments: [argument, "podCidr"],
            read: (sources) => poolField(sources, family, "blockSize"),
            refusal: fixedInPool("block size"),
            presumed: (record) => poolRange(record, family) && defaultBlock,
        },
        [`${family}NodeMask`]: {
            arguments: [argument, "podCidr", manager],
            read(sources) {
                if (!byFamily(sources.settings.podCidr)[family]) return "";
                const forAny = flagOr(sources, manager, "node-cidr-mask-size");
                const ours = String(sources.settings[argument]);
                return forAny.from ? forAny : flagOr(sources, manager, `node-cidr-mask-size-${family}`, ours);
            },
            warning: (before, after) =>
                before !== "" && after !== "" && `Each Node keeps the share of the pods' range that it has: ${rejoin}`,
        },
    };
}

function covers(after: string, before: string): boolean {
    const ranges = parseCidrs(after);
    return parseCidrs(before).every((old) =>
        ranges.some((range) => range.prefix <= old.prefix && cidrContains(range, old)),
    );
}

const podRanges = ({ settings }: Sources) => splitFamilies(settings.podCidr).join(",");

/** A fact of the network plugin, which says nothing while there is none that it applies to. */
function ofPlugin(argument: string, read: (sources: Sources) => string | false, warning: string): Fact {
    return {
        arguments: [argument, "cni"],
        read: (sources) => read(sources) || "",
        warning: (before, after) => before !== "" && after !== "" && warning,
    };
}

export const networkFacts: Facts = {
    ...familyFacts("ipv4", "24"),
    ...familyFacts("ipv6", "122"),
    podRanges: {
        arguments: ["podCidr"],
        read: podRanges,
        warning: () => `Each Node keeps its share of the earlier range: ${rejoin}`,
        presumed: ({ podCidr }) => splitFamilies(podCidr).join(","),
    },
    allocatedRanges: {
        arguments: [manager, "podCidr"],
        // With podCidr alone the other facts speak. So this is the flag's value, if it departs from the argument.
        read(sources) {
            const given = flagOr(sources, manager, "cluster-cidr");
            return given.from && !covers(given.value, podRanges(sources)) ? given : "";
        },
        refusal: (_, after) =>
            after !== "" && "the controller manager exits when a Node's share lies outside that range",
        warning: () => `The controller manager exits while a Node's share lies outside podCidr: ${rejoin}`,
    },
    kubeletDomain: {
        arguments: ["kubelet.extraConfig"],
        read(sources) {
            const field = kubeletField(sources, "clusterDomain", sources.settings.clusterDomainSuffix);
            return field.from ? field : "";
        },
        refusal: (_, after) => after !== "" && "pods would search another domain than cluster DNS serves",
        warning: () => "Running pods keep the earlier search domain: restart them",
    },
    kubeletResolvers: {
        arguments: ["kubelet.extraConfig", "serviceCidr"],
        read(sources) {
            const field = kubeletField(sources, "clusterDNS", sources.settings.dns.serviceIp);
            return field.from ? field : "";
        },
        warning: () => "Running pods keep the earlier resolver: keep it answering until they have restarted",
    },
    cni: {
        arguments: ["cni"],
        read: ({ settings }) => settings.cni,
        warning: () =>
            "Pods lose their network until they restart: remove the old plugin's files from each node and reboot it",
        presumed: ({ cni }) => cni,
    },
    cniRelease: {
        arguments: ["cniVersion"],
        read: ({ settings: { cni, cniVersion } }) => (cni === "none" ? "" : `${cni} ${cniVersion}`),
        warning(before, after) {
            const [[oldPlugin, from = ""], [plugin, to = ""]] = [before.split(" "), after.split(" ")];
            return (
                plugin === oldPlugin &&
                compareVersions(to, from) < 0 &&
                "If the newer release has run, read its notes on going back first"
            );
        },
    },
    encapsulation: ofPlugin(
        "networkEncapsulation",
        ({ settings }) => settings.cni === "calico" && settings.networkEncapsulation,
        "Connections between pods break while nodes switch, and firewalls must let the new tunnel pass. " +
            "Unless it is set, it follows podCidr: set the earlier value to keep it",
    ),
    nativeRouting: ofPlugin(
        "networkEncapsulation",
        ({ settings }) => settings.cni === "cilium" && (settings.networkEncapsulation === "none" ? "none" : "vxlan"),
        "Connections between pods break while nodes switch, and firewalls must let the new traffic pass: restart the pods",
    ),
    bgpNumber: ofPlugin(
        "calico.bgp.asNumber",
        ({ settings }) => settings.cni === "calico" && String(settings.calico.bgp?.asNumber ?? 64512),
        "Every BGP session starts again, and routes are missing meanwhile: have the routers expect the new number",
    ),
    bgpMesh: ofPlugin(
        "calico.bgp.mesh",
        ({ settings }) => settings.cni === "calico" && String(settings.calico.bgp?.mesh ?? true),
        "Routes between nodes change hands: before the mesh goes, see that every node has a session with a peer",
    ),
    addressDetection: ofPlugin(
        "networkIpAutodetectionMethod",
        ({ settings }) => settings.cni === "calico" && settings.networkIpAutodetectionMethod,
        "A host with two interfaces may move its tunnels to the other. " +
            "Unless it is set, it follows pools and the nodes' addresses: set the earlier value to keep it",
    ),
    mtu: ofPlugin(
        "networkMtu",
        ({ settings }) => settings.cni !== "none" && String(settings.networkMtu),
        "Running pods keep their MTU: restart them",
    ),
    podEncryption: ofPlugin(
        "encryptPodTraffic",
        ({ settings }) => settings.cni !== "none" && String(settings.encryptPodTraffic),
        "Running pods keep their MTU, and firewalls must let WireGuard pass: restart the pods",
    ),
    kubeProxy: {
        arguments: ["kubeProxy.enabled"],
        read: ({ settings }) => settings.kubeProxy.enabled,
        warning: () => "Connections to Services break, and the earlier rules stay in the kernel: reboot each node",
    },
    kubeProxyMode: {
        arguments: ["kubeProxy.mode"],
        read: ({ settings: { kubeProxy } }) => (kubeProxy.enabled ? kubeProxy.mode : ""),
        warning: (before, after) =>
            before !== "" &&
            after !== "" &&
            "Only iptables serves NodePorts on loopback and opens them in the host's firewall: check what relies on that",
    },
};
