// Addresses that are well formed, but that no other machine can dial.
import { isLoopback, parseAddress } from "../../network/addresses";
import { cidrContains, parseCidrs } from "../../network/cidr";
import { splitFamilies } from "../../topology";
import { indexed, type Rule } from "./rule";

const linkLocal = parseCidrs("169.254.0.0/16,fe80::/10");
const unroutable = parseCidrs("0.0.0.0/8,255.0.0.0/8");

function unusableKind(host: string): string | undefined {
    if (isLoopback(host) || /^localhost\.localdomain$|\.localhost$/.test(host)) return "a loopback address";
    const address = parseAddress(host);
    if (address && linkLocal.some((range) => cidrContains(range, address))) return "a link-local address";
    return address && unroutable.some((range) => cidrContains(range, address)) ? "a reserved address" : undefined;
}

const machines: Rule = ({ nodes, etcd, etcdServers }, review) => {
    const flag = (path: string, host: string, effect: string) => {
        const kind = unusableKind(host);
        if (kind) review.warn(path, `is ${kind}, ${effect}: give the machine's address on the nodes' network`);
    };
    for (const [name, { role, address }] of Object.entries(nodes)) {
        const effect = role === "controller" ? "the API server cannot publish" : "the kubelet cannot register";
        for (const host of splitFamilies(address)) flag(`nodes.${name}.address`, host, `which ${effect}`);
    }
    if (etcd.mode !== "stacked" || etcdServers.length < 2) return;
    for (const [path, host] of indexed("etcdServers", etcdServers)) flag(path, host, "which no other member reaches");
};

function isPattern(text: string): boolean {
    try {
        return !!new RegExp(text.replace(/^\(\?[a-zU]+\)/, ""));
    } catch {
        return false;
    }
}

const autodetection: Rule = ({ cni, networkIpAutodetectionMethod }, review) => {
    const [, method, value = ""] = /^([a-z-]+)=(.*)$/.exec(networkIpAutodetectionMethod) ?? [];
    const warn = (message: string) => review.warn("networkIpAutodetectionMethod", message);
    if (cni !== "calico" || !method) return;
    const items = value.split(",").map((item) => item.trim());
    if (/["']/.test(value)) warn("has quotes in its value, which reach Calico: take them out");
    else if (method.endsWith("interface") && !items.every(isPattern)) {
        warn('takes regular expressions, and Calico cannot read this one: write it like "interface=eth.*"');
    } else if (method === "can-reach" && isLoopback(value)) {
        warn("names loopback, which is on no interface that Calico can use: name a host on the nodes' network");
    }
};

export const addressRules = [machines, autodetection];
