import { addressBits, parseAddress, splitHostPort, urlHost } from "../../network/addresses";
import { cidrContains, cidrHost, cidrSize, cidrsOverlap, familiesOf, formatCidr, parseCidrs } from "../../network/cidr";
import { splitFamilies } from "../../topology";
import type { Review } from "../review";
import type { Settings } from "../../settings/types";
import { indexed, type Rule } from "./rule";

const reserved = parseCidrs("0.0.0.0/8,127.0.0.0/8,169.254.0.0/16,224.0.0.0/4,::/127,fe80::/10,ff00::/8");

function knownRanges(review: Review, items: [path: string, text: string][]) {
    return items.flatMap(([path, text]) =>
        review.knows(path) ? parseCidrs(text).map((cidr) => ({ path, cidr })) : [],
    );
}

function clusterRanges({ podCidr, serviceCidr }: Settings, review: Review) {
    return knownRanges(review, [
        ["podCidr", podCidr],
        ["serviceCidr", serviceCidr],
    ]);
}

const overlaps: Rule = (settings, review) => {
    const own = clusterRanges(settings, review);
    const machines = knownRanges(review, indexed("nodeCidrs", settings.nodeCidrs));
    const blocked = knownRanges(review, indexed("blockedMetadataCidrs", settings.blockedMetadataCidrs));
    for (const [index, { path, cidr }] of own.entries()) {
        const special = reserved.find((range) => cidrsOverlap(range, cidr));
        if (special) {
            review.error(path, `${formatCidr(cidr)} overlaps the reserved ${formatCidr(special)}: use a private range`);
        }
        for (const other of [...own.slice(0, index), ...machines].filter((range) => cidrsOverlap(range.cidr, cidr))) {
            review.error(
                path,
                `${formatCidr(cidr)} overlaps ${other.path}, ${formatCidr(other.cidr)}: pods, Services and machines each need a range of their own`,
            );
        }
        for (const other of blocked.filter((range) => cidrsOverlap(range.cidr, cidr))) {
            review.warn(other.path, `overlaps ${path}, so it blocks traffic inside the cluster too: narrow it`);
        }
    }
};

/** Every argument that names a machine. */
function machineHosts(settings: Settings): [path: string, host: string][] {
    return [
        ...indexed("apiServers", settings.apiServers),
        ...indexed("etcdServers", settings.etcdServers),
        ...indexed("etcdEndpoints", settings.etcdEndpoints),
        ...indexed("etcd.endpoints", settings.etcd.endpoints.map(urlHost)),
        ...Object.entries(settings.nodes).flatMap(([name, { address }]) =>
            splitFamilies(address).map((host): [string, string] => [`nodes.${name}.address`, host]),
        ),
    ];
}

const machineAddresses: Rule = (settings, review) => {
    const own = clusterRanges(settings, review);
    const nodeRanges = review.knows("nodeCidrs") ? settings.nodeCidrs.flatMap(parseCidrs) : [];
    const outside: string[] = [];
    for (const [path, host] of machineHosts(settings)) {
        const address = parseAddress(host);
        if (!address || !review.knows(path)) continue;
        const range = own.find(({ cidr }) => cidrContains(cidr, address));
        if (range) {
            review.error(
                path,
                `${host} is inside ${range.path}, ${formatCidr(range.cidr)}: move that range off the machines' network`,
            );
        }
        if (address.family === 6 && settings.host.disableIpv6) {
            review.error(path, "is an IPv6 address, but host.disableIpv6 is true: change one of them");
        }
        if (
            path.startsWith("nodes.") &&
            nodeRanges.length > 0 &&
            !nodeRanges.some((cidr) => cidrContains(cidr, address))
        ) {
            outside.push(path);
        }
    }
    if (outside.length > 0) {
        const others = outside.length > 1 ? ` and ${outside.length - 1} more` : "";
        review.warn("nodeCidrs", `does not cover ${outside[0]}${others}: add the missing range`);
    }
};

const podRoom: Rule = (settings, review) => {
    const nodes = Object.keys(settings.nodes).length;
    const pools = Object.keys(settings.pools).length;
    for (const { cidr } of knownRanges(review, [["podCidr", settings.podCidr]])) {
        const maskPath = `nodeCidrMaskSizeIpv${cidr.family}` as const;
        if (!review.knows(maskPath)) continue;
        const mask = settings[maskPath];
        const room = 2 ** (mask - cidr.prefix);
        const range = formatCidr(cidr);
        const remedy = `widen the range or raise ${maskPath}`;
        if (room < 1) {
            review.error("podCidr", `${range} is smaller than one node's share, a /${mask}: ${remedy}`);
        } else if (cidr.family === 6 && room > 2 ** 16) {
            review.error(
                "podCidr",
                `the controller manager cannot split ${range} into more than 65536 shares of /${mask}: use a /${mask - 16} or narrower, or lower ${maskPath}`,
            );
        } else if (room < nodes + pools) {
            const wanted = pools > 0 ? `${nodes} and the members of pools` : nodes;
            review.error(
                "podCidr",
                `${range} has a /${mask} for only ${room} of the nodes, which are ${wanted}: ${remedy}`,
            );
        }
    }
};

const serviceAddresses: Rule = ({ serviceCidr, apiServer, dns }, review, given) => {
    const ranges = knownRanges(review, [["serviceCidr", serviceCidr]]).map(({ cidr }) => cidr);
    for (const cidr of ranges) {
        const bits = addressBits[cidr.family];
        // CoreDNS takes the tenth address, unless it is given another.
        const least = cidr === ranges[0] && given.dns?.serviceIp === undefined && review.knows("dns.serviceIp") ? 4 : 2;
        if (bits - cidr.prefix < least || bits - cidr.prefix > 20) {
            const why =
                bits - cidr.prefix > 20
                    ? "has more than the 20 host bits that every supported release allocates from"
                    : "has no room for the API and cluster DNS";
            review.error("serviceCidr", `${formatCidr(cidr)} ${why}: use a prefix from /${bits - 20} to /${bits - 4}`);
            return;
        }
    }
    const [primary] = ranges;
    if (!primary) return;
    const first = cidrHost(primary, 1);
    if (apiServer.serviceIp !== first) {
        review.error(
            "apiServer.serviceIp",
            `must be ${first}, the first host of serviceCidr, which Kubernetes always takes: correct or remove it`,
        );
    }
    const address = parseAddress(dns.serviceIp);
    const last = cidrSize(primary) - (primary.family === 4 ? 2 : 1);
    const taken = [primary.text, first, primary.block.broadcast];
    if (!address || !cidrContains(primary, address) || taken.includes(address.text)) {
        review.error(
            "dns.serviceIp",
            `must be in serviceCidr and not the API's: choose from ${cidrHost(primary, 2)} to ${cidrHost(primary, last)}`,
        );
    }
    for (const [path, server] of indexed("dns.upstreamServers", dns.upstreamServers)) {
        if (
            address &&
            review.knows("dns.serviceIp") &&
            parseAddress(splitHostPort(server).host)?.text === address.text
        ) {
            review.error(path, "is CoreDNS's own address, so it would ask itself: name a resolver outside the cluster");
        }
    }
};

const families: Rule = (settings, review) => {
    const { cni, host, networkEncapsulation } = settings;
    const [pods, services] = [familiesOf(settings.podCidr), familiesOf(settings.serviceCidr)];
    if (review.knows("podCidr", "serviceCidr")) {
        for (const family of services.filter((family) => !pods.includes(family))) {
            review.error(
                "serviceCidr",
                `has an IPv${family} range, but podCidr has none, so no pod could serve it: give both the same families`,
            );
        }
    }
    for (const { path } of clusterRanges(settings, review).filter(({ cidr }) => cidr.family === 6)) {
        if (host.disableIpv6)
            review.error("host.disableIpv6", `is true, but ${path} has an IPv6 range: change one of them`);
    }
    if (review.knows("podCidr", "cni") && pods.includes(6) && cni === "calico" && networkEncapsulation === "ipip") {
        review.error("networkEncapsulation", 'IP-in-IP cannot carry the IPv6 range of podCidr: use "vxlan" or "none"');
    }
    if (!review.knows("serviceCidr")) return;
    for (const [name, { role, address }] of Object.entries(settings.nodes)) {
        if (role !== "controller") continue;
        const found = splitFamilies(address).flatMap((part) => parseAddress(part)?.family ?? []);
        if (found.length > 0 && !found.some((family) => family === services[0])) {
            review.error(
                `nodes.${name}.address`,
                `is IPv${found[0]}, but the API server needs an address in the family of the first range of serviceCidr, IPv${services[0]}: change one of them`,
            );
        }
    }
};

const serviceProxy: Rule = ({ cni, kubeProxy }, review) => {
    if (kubeProxy.enabled || !review.knows("cni")) return;
    if (cni === "calico") {
        review.error(
            "kubeProxy.enabled",
            'is false, so with Calico nothing would serve Services: turn it on, or set cni to "cilium"',
        );
    } else if (cni === "none") {
        review.warn(
            "kubeProxy.enabled",
            "is false, so your own network plugin has to serve Services: turn it on unless it does",
        );
    }
};

export const rangeRules = [serviceProxy, overlaps, machineAddresses, podRoom, serviceAddresses, families];
