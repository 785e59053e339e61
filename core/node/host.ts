import { when } from "../data";
import { nodePaths } from "../layout";
import { proxyEnvironment } from "../proxy";
import type { Settings } from "../settings/types";
import { splitFamilies } from "../topology";
import { optional, privateFile, publicFile } from "./files";
import { later, type Part } from "./part";

/** Read by the runtime's unit and by the node script, whose downloads and package manager inherit it. */
export const proxyFile = `${nodePaths.config}/proxy.env`;

function sysctls({ podCidr, host }: Settings): Record<string, string> {
    const ipv6 = splitFamilies(podCidr).some((range) => range.includes(":"));
    return {
        "net.ipv4.ip_forward": "1",
        "net.bridge.bridge-nf-call-iptables": "1",
        ...(ipv6 && { "net.ipv6.conf.all.forwarding": "1", "net.bridge.bridge-nf-call-ip6tables": "1" }),
        ...(host.disableIpv6 && { "net.ipv6.conf.all.disable_ipv6": "1", "net.ipv6.conf.default.disable_ipv6": "1" }),
        ...host.sysctls,
    };
}

/** Single quotes mean the same to systemd and to bash. In a URL, a quote has another spelling. */
function environmentFile(variables: Record<string, string>): string {
    return Object.entries(variables)
        .map(([name, value]) => `${name}='${value.replaceAll("'", "%27")}'`)
        .join("\n");
}

export function hostPart(settings: Settings): Part {
    const { hostsEntries, kernelModules, ntpServers, resolvConf } = settings.host;
    const modules = ["overlay", "br_netfilter", ...when(settings.encryptPodTraffic, "wireguard"), ...kernelModules];
    const kernelSettings = Object.entries(sysctls(settings)).map(([key, value]) => `${key} = ${value}`);
    const timesyncd = `[Time]\nNTP=${ntpServers.join(" ")}`;
    return {
        files: [
            publicFile("/etc/modules-load.d/kubernetes.conf", [...new Set(modules)].join("\n")),
            publicFile("/etc/sysctl.d/90-kubernetes.conf", kernelSettings.join("\n")),
            ...when(
                ntpServers.length,
                optional(publicFile("/etc/systemd/timesyncd.conf.d/kubernetes.conf", timesyncd)),
            ),
            ...when(settings.proxy.url, optional(privateFile(proxyFile, environmentFile(proxyEnvironment(settings))))),
        ],
        variables: {
            HOSTS: hostsEntries.map(({ ip, names }) => [ip, ...names].join(" ")).join("\n"),
            UNUSED_BLOCKS: [
                ...when(hostsEntries.length === 0, "/etc/hosts"),
                ...when(ntpServers.length === 0, "/etc/chrony/chrony.conf", "/etc/chrony.conf"),
            ].join(" "),
            CHRONY: ntpServers.map((server) => `server ${server} iburst`).join("\n"),
        },
        steps: [
            ...later("clear_blocks"),
            ...when(hostsEntries.length, "set_hosts" as const),
            "set_kernel",
            ...when(resolvConf === undefined, "link_resolver" as const),
            ...when(ntpServers.length, "set_time_servers" as const),
            "await_clock",
            ...when(settings.proxy.url, "use_proxy" as const),
        ],
    };
}
