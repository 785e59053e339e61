import * as args from "../../arguments";
import { cidrHost, parseCidrs } from "../../network/cidr";
import { field, flag, list, map, oneOf, outputList, section, whole } from "../fields";
import * as net from "../network-values";
import { harmless, refused, restart, warning } from "../traits";
import * as value from "../values";

/** An address in the first of the Services' ranges. It is empty for a range that is too small, which a rule refuses. */
export function serviceHost(serviceCidr: string, offset: number): string {
    const [services] = parseCidrs(serviceCidr);
    return (services && cidrHost(services, offset)) ?? "";
}

export const dns = section({
    serviceIp: field(net.serviceAddress, {
        default: ({ settings }) => serviceHost(settings.serviceCidr, 10),
        change: refused("The Service and running pods keep the address."),
    }),
    upstreamServers: field(outputList(net.resolver), { default: [], change: restart("CoreDNS.") }),
    stubDomains: field(map(net.domain, outputList(net.resolver)), { default: {}, change: restart("CoreDNS.") }),
    replicas: field(whole(1, 1000), { change: restart("CoreDNS, if its pods must now share nodes, or no longer.") }),
    validationChecks: field(list(net.hostName), {
        default: ({ settings }) =>
            settings.cni === "none" ? [] : [`kubernetes.default.svc.${settings.clusterDomainSuffix}`],
        idle: ["noControllers"],
        change: harmless("It applies to the next run of a script."),
    }),
});

const proxyUsers = restart("The runtime and the control plane.");

export const proxy = section({
    url: field(net.proxyUrl, { settle: (url) => url || undefined, output: true, change: proxyUsers }),
    noProxy: field(outputList(net.noProxyEntry), { default: [], idle: ["noProxy"], change: proxyUsers }),
});

export const kubeProxy = section({
    enabled: field(flag, { default: true, change: warning("The earlier rules stay in the kernel.") }),
    mode: field(oneOf(args.KubeProxyMode), {
        default: "iptables",
        idle: ["noKubeProxy"],
        change: warning("NodePorts behave differently."),
    }),
    conntrackMaxPerCore: field(whole(0, 2 ** 31 - 1), {
        default: 32768,
        idle: ["noKubeProxy"],
        change: restart("kube-proxy."),
    }),
    extraConfig: field(value.yamlText("public"), { idle: ["noKubeProxy"], change: restart("kube-proxy.") }),
});
