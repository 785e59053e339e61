// `calico.felix`, `calico.ipPool` and `calico.bgp`: against upstream's fields, and beside our other settings.
import { calicoKinds } from "../../addons/calico/kinds";
import { detectionMethod, usesBgp } from "../../addons/calico/network";
import { parseObjects } from "../../addons/parse";
import { departures } from "../../addons/shapes";
import { isLoopback, isUnicast, parseAddress } from "../../network/addresses";
import { cidrContains, enclosingCidr, familiesOf, parseCidrs } from "../../network/cidr";
import { nearest } from "../../settings/suggest";
import type { Settings } from "../../settings/types";
import { splitFamilies } from "../../topology";
import { listOf } from "../pass-through/fields";
import type { Review } from "../review";
import { refuseRepeats, type Rule } from "../rules/rule";
import { felixExpectation } from "./felix-values";

/** Judges each field by itself, and gives those that pass. `owners` has the arguments that decide some of them. */
function soundFields(
    settings: Settings,
    review: Review,
    [key, kind]: ["felix" | "ipPool", string],
    owners: Record<string, string>,
): Map<string, unknown> {
    const known = calicoKinds.find((it) => it.kind === kind)?.spec.fields ?? {};
    const sound = new Map<string, unknown>();
    for (const [field, value] of Object.entries(settings.calico[key])) {
        const path = `calico.${key}.${field}`;
        const shape = Object.hasOwn(known, field) ? known[field] : undefined;
        if (!shape) {
            const meant = nearest(field, Object.keys(known));
            const remedy = meant
                ? `did you mean ${meant}?`
                : "check its name. For a newer field, also give calico.crds";
            // The user's own definitions have the last word.
            review[settings.calico.crds ? "warn" : "error"](path, `is no field of Calico's ${kind}: ${remedy}`);
        } else if (owners[field]) review.error(path, `follows from ${owners[field]}: remove it`);
        else {
            const faults = [...departures(shape, value, field)].map(({ message }) => message);
            for (const fault of faults)
                review.error(path, fault.startsWith(`${field} `) ? fault.slice(field.length + 1) : fault);
            if (faults.length === 0) sound.set(field, value);
        }
    }
    return sound;
}

const ownedBy = (owner: string, fields: string) => Object.fromEntries(fields.split(" ").map((field) => [field, owner]));

const felix: Rule = (settings, review) => {
    const fields = soundFields(settings, review, ["felix", "FelixConfiguration"], {
        ...ownedBy("networkMtu", "ipipMTU vxlanMTU vxlanMTUV6 wireguardMTU wireguardMTUV6"),
        ...ownedBy("networkEncapsulation", "ipipEnabled vxlanEnabled"),
        ...ownedBy("encryptPodTraffic", "wireguardEnabled wireguardEnabledV6"),
        ...ownedBy("the probes of calico-node", "healthEnabled healthHost healthPort"),
        ipv6Support: "podCidr",
        usageReportingEnabled: "enableReporting",
        ...(settings.failsafeInboundHostPorts && { failsafeInboundHostPorts: "failsafeInboundHostPorts" }),
    });
    for (const [field, value] of fields) {
        const expected = felixExpectation(field, value);
        if (expected) review.error(`calico.felix.${field}`, `must be ${expected}`);
    }
    if (fields.has("routeTableRange") && fields.has("routeTableRanges")) {
        review.error("calico.felix.routeTableRange", "cannot stand beside routeTableRanges: keep only that");
    }
    if (fields.get("bpfEnabled") === true && settings.kubeProxy.enabled) {
        review.warn(
            "calico.felix.bpfEnabled",
            "makes Felix serve Services, as kube-proxy does: set kubeProxy.enabled to false",
        );
    }
};

const ipPool: Rule = (settings, review) => {
    const { networkEncapsulation: encapsulation } = settings;
    const fields = soundFields(settings, review, ["ipPool", "IPPool"], {
        cidr: "podCidr",
        blockSize: "nodeCidrMaskSizeIpv4 and nodeCidrMaskSizeIpv6",
    });
    const refuse = (field: string, message: string) => review.error(`calico.ipPool.${field}`, message);
    const uses = listOf(fields.get("allowedUses"));
    const needed = ["Workload", ...(encapsulation !== "none" || settings.encryptPodTraffic ? ["Tunnel"] : [])];
    if (fields.has("allowedUses") && (needed.some((use) => !uses.includes(use)) || uses.includes("LoadBalancer"))) {
        refuse(
            "allowedUses",
            `must have ${needed.join(" and ")}, and a pool for LoadBalancer belongs in extraManifests`,
        );
    }
    for (const [field, value] of [
        ["disabled", true],
        ["assignmentMode", "Manual"],
    ] as const) {
        if (fields.get(field) !== value) continue;
        review.warn(`calico.ipPool.${field}`, "leaves new pods without an address, unless you have another IPPool");
    }
    if (!review.knows("networkEncapsulation", "podCidr")) return;
    for (const tunnel of ["ipip", "vxlan"]) {
        const mode = fields.get(`${tunnel}Mode`);
        if (mode === undefined || (mode !== "Never") === (tunnel === encapsulation)) continue;
        refuse(`${tunnel}Mode`, `contradicts networkEncapsulation, which is "${encapsulation}": change that instead`);
    }
    if (fields.get("disableBGPExport") === true && usesBgp(settings)) {
        refuse("disableBGPExport", 'keeps the nodes from learning each other\'s pods: remove it, or use "vxlan"');
    }
};

function checkPeers(settings: Settings, review: Review): void {
    const { calico, podCidr, serviceCidr, apiServer } = settings;
    const addresses = (calico.bgp?.peers ?? []).map(({ address }, index): [string, string] => [
        `calico.bgp.peers[${index}].address`,
        address,
    ]);
    refuseRepeats(review, addresses, "list each peer once, with a nodeSelector for all its nodes");
    for (const [path, text] of addresses) {
        const address = parseAddress(text);
        if (!address) continue;
        const inside = Object.entries({ podCidr, serviceCidr }).find(
            ([name, ranges]) => review.knows(name) && parseCidrs(ranges).some((range) => cidrContains(range, address)),
        );
        if (!isUnicast(address) || isLoopback(text) || text === apiServer.virtualIp) {
            review.error(path, "is not the address of one other machine: give the router's");
        } else if (inside) review.error(path, `lies in ${inside[0]}: give the router's address on the nodes' network`);
        else if (review.knows("podCidr") && !familiesOf(podCidr).includes(address.family)) {
            review.error(
                path,
                `is IPv${address.family}, but Calico peers only in the families of podCidr: give such an address`,
            );
        }
    }
}

const bgp: Rule = (settings, review) => {
    const given = settings.calico.bgp;
    if (!given) return;
    checkPeers(settings, review);
    if (!usesBgp(settings) && review.knows("networkEncapsulation", "podCidr")) {
        review.error(
            given.peers.length > 0 ? "calico.bgp.peers" : "calico.bgp",
            'needs BGP, which Calico does not run with VXLAN: set networkEncapsulation to "none", or to "ipip" for IPv4',
        );
    }
    if (given.mesh || given.peers.length > 0 || !review.knows("calico.bgp.peers", "extraManifests")) return;
    const own = Object.values(settings.extraManifests).flatMap((text) => parseObjects(text).objects);
    if (own.some(({ kind }) => kind === "BGPPeer")) return;
    review.error("calico.bgp.mesh", "is false and there is no peer, so no node learns the others' pods: add peers");
};

function matchesInterface(patterns: string, name: string): boolean | undefined {
    try {
        return new RegExp(patterns.split(/\s*,\s*/).join("|")).test(name);
    } catch {
        return undefined;
    }
}

/** Calico would move a node's tunnels and sessions to an address that leaves it with the next failover. */
const virtualIp: Rule = (settings, review) => {
    const { apiServer, apiServers, podCidr } = settings;
    const { virtualIpInterface: device } = apiServer;
    const address = parseAddress(apiServer.virtualIp ?? "");
    const path = "networkIpAutodetectionMethod";
    if (!address || !review.knows("apiServer.virtualIp", "podCidr", path)) return;
    if (!familiesOf(podCidr).includes(address.family)) return;
    const method = detectionMethod(settings, address.family);
    const [, name, value = ""] = /^([^=]*)=?(.*)$/.exec(method ?? "") ?? [];
    const isSafe = {
        "kubernetes-internal-ip": true,
        "can-reach": parseAddress(value)?.text !== address.text && !apiServers.includes(value),
        cidr: splitFamilies(value)
            .map(enclosingCidr)
            .every((range) => !range || !cidrContains(range, address)),
        interface: device !== undefined && matchesInterface(value, device) === false,
        "skip-interface": device !== undefined && matchesInterface(value, device) === true,
    }[name ?? ""];
    if (isSafe) return;
    const remedy = method
        ? 'use "kubernetes-internal-ip", or "can-reach=" with a router\'s address'
        : `give every node an IPv${address.family} address, or use "can-reach=" with a router's IPv${address.family} address`;
    const other = name?.endsWith("interface")
        ? ". If it is on another interface, set apiServer.virtualIpInterface"
        : "";
    review.error(path, `lets Calico take apiServer.virtualIp for a controller's own address: ${remedy}${other}`);
};

export const calicoRules: Rule[] = [felix, ipPool, bgp, virtualIp].map(
    (rule) => (settings, review, given) => (settings.cni === "calico" ? rule(settings, review, given) : undefined),
);
