import { canonicalHost, familyOf, isUnicast, parseAddress } from "../../network/addresses";
import { cidrContains, formatCidr, parseCidrs } from "../../network/cidr";
import { vrrpHost } from "../../node/virtual-ip";
import { machineSettings } from "../../settings/machine";
import { controllersOf, splitFamilies } from "../../topology";
import { indexed, type Rule } from "./rule";

const path = "apiServer.virtualIp";
const unreachable = parseCidrs("0.0.0.0/8,127.0.0.0/8,169.254.0.0/16,240.0.0.0/4,::/127,fe80::/10");

const address: Rule = (settings, review) => {
    const parsed = parseAddress(settings.apiServer.virtualIp ?? "");
    if (!parsed || !review.knows(path)) return;
    const remedy = "choose a free address on the controllers' network";
    if (!isUnicast(parsed) || unreachable.some((range) => cidrContains(range, parsed))) {
        return review.error(path, `is no address that another machine can dial: ${remedy}`);
    }
    for (const argument of ["podCidr", "serviceCidr"] as const) {
        const range = parseCidrs(settings[argument]).find((it) => cidrContains(it, parsed));
        if (range && review.knows(argument))
            review.error(path, `is inside ${argument}, ${formatCidr(range)}: ${remedy}`);
    }
    const networks = settings.nodeCidrs.flatMap(parseCidrs);
    if (review.knows("nodeCidrs") && networks.length > 0 && !networks.some((range) => cidrContains(range, parsed))) {
        review.warn(path, `is outside nodeCidrs, so machines may not find its holder: ${remedy}`);
    }
};

/** Each of these has to lead to one and the same machine, always. */
const ownAddresses: Rule = ({ apiServer: { virtualIp }, nodes, etcdServers }, review) => {
    if (virtualIp === undefined || !review.knows(path)) return;
    const hosts = Object.entries(nodes).flatMap(([name, { address, ssh }]) => [
        ...splitFamilies(address).map((host) => [`nodes.${name}.address`, host] as const),
        [`nodes.${name}.ssh.host`, ssh?.host ?? ""] as const,
    ]);
    for (const [at, host] of [...hosts, ...indexed("etcdServers", etcdServers)]) {
        if (canonicalHost(host) !== virtualIp) continue;
        review.error(at, `is ${path}, which moves between the controllers: give the machine's own address`);
    }
};

const controllers: Rule = (settings, review) => {
    const { virtualIp } = settings.apiServer;
    if (virtualIp === undefined || !review.knows(path) || !review.knowsNodeRoles) return;
    const family = familyOf(virtualIp);
    const declared = controllersOf(settings).filter(({ declared }) => declared);
    if (declared.length === 0) {
        review.warn(
            path,
            "only goes into the API's certificate, since nodes has no controller to run keepalived: add them, or keep the address yourself and move it to apiServersIps",
        );
    }
    for (const controller of declared.filter((it) => it.addresses.length > 0 && !vrrpHost(it, virtualIp))) {
        review.error(
            `nodes.${controller.name}.address`,
            `has no IPv${family} address, from which to announce ${path}: add one, or choose a virtual IP in its family`,
        );
    }
    const without = declared.find(({ name }) => machineSettings(settings, { kind: "node", name }).host.disableIpv6);
    if (family === 6 && without) {
        review.error(path, `is an IPv6 address, but host.disableIpv6 is true for ${without.name}: change one of them`);
    }
};

const port: Rule = ({ apiServer: { virtualIp, bindPort }, apiServers, externalApiserverPort }, review) => {
    if (apiServers[0] !== virtualIp || externalApiserverPort === bindPort) return;
    if (!review.knows(path, "apiServers", "apiServer.bindPort", "externalApiserverPort")) return;
    review.error(
        "externalApiserverPort",
        `is ${externalApiserverPort}, but the virtual IP forwards no port, and the API listens on ${bindPort}: make it equal to apiServer.bindPort`,
    );
};

export const virtualIpRules = [address, ownAddresses, controllers, port];
