import { when } from "../data";
import { nodePaths } from "../layout";
import { proxyEnvironment } from "../proxy";
import type { Settings } from "../settings/types";
import { flag } from "../shell";
import { splitFamilies } from "../topology";
import { type NodeFile, optional, privateFile, publicFile } from "./files";
import { kubeletConfiguration } from "../kubelet/configuration";
import type { Module, Part } from "./part";

/** Read by the runtime's unit and by the node script, whose downloads and package manager inherit it. */
export const proxyFile = `${nodePaths.config}/proxy.env`;

/** With `protectKernelDefaults`, the kubelet refuses to start on other values instead of setting these itself. */
const kubeletKernelValues = {
    "vm.overcommit_memory": "1",
    "vm.panic_on_oom": "0",
    "kernel.panic": "10",
    "kernel.panic_on_oops": "1",
    "kernel.keys.root_maxkeys": "1000000",
    "kernel.keys.root_maxbytes": "25000000",
};

const ipv6Forwarding = "net.ipv6.conf.all.forwarding";

/** The interfaces that each CNI makes. NetworkManager would take their addresses and routes away. */
const cniInterfaces: Partial<Record<Settings["cni"], string[]>> = {
    calico: ["cali*", "tunl*", "vxlan*.calico", "wireguard.cali", "wg-v6.cali"],
    cilium: ["cilium_*", "lxc*"],
};

function networkManagerFile(interfaces: string[]): NodeFile {
    const devices = interfaces.map((name) => `interface-name:${name}`).join(";");
    return publicFile("/etc/NetworkManager/conf.d/kubernetes.conf", `[keyfile]\nunmanaged-devices+=${devices}`);
}

function sysctls(settings: Settings): Record<string, string> {
    const { podCidr, host } = settings;
    const ipv6 = splitFamilies(podCidr).some((range) => range.includes(":"));
    return {
        "net.ipv4.ip_forward": "1",
        "net.bridge.bridge-nf-call-iptables": "1",
        ...(ipv6 && { [ipv6Forwarding]: "1", "net.bridge.bridge-nf-call-ip6tables": "1" }),
        ...(host.disableIpv6 && { "net.ipv6.conf.all.disable_ipv6": "1", "net.ipv6.conf.default.disable_ipv6": "1" }),
        ...(kubeletConfiguration(settings).protectKernelDefaults === true && kubeletKernelValues),
        ...host.sysctls,
    };
}

/** Single quotes mean the same to systemd and to bash. In a URL, a quote has another spelling. */
function environmentFile(variables: Record<string, string>): string {
    return Object.entries(variables)
        .map(([name, value]) => `${name}='${value.replaceAll("'", "%27")}'`)
        .join("\n");
}

export function kernelModulesOf({ encryptPodTraffic, host }: Settings): string[] {
    return [...new Set(["overlay", "br_netfilter", ...when(encryptPodTraffic, "wireguard"), ...host.kernelModules])];
}

export function hostPart(settings: Settings): Part {
    const { hostsEntries, ntpServers, resolvConf } = settings.host;
    const kernel = sysctls(settings);
    const forwardsIpv6 = kernel[ipv6Forwarding] === "1";
    const kernelSettings = [
        ...when(forwardsIpv6, "# 89-kubernetes.conf sets accept_ra where an interface needs it."),
        ...Object.entries(kernel).map(([key, value]) => `${key} = ${value}`),
    ];
    const unmanaged = cniInterfaces[settings.cni];
    const timesyncd = `[Time]\nNTP=${ntpServers.join(" ")}`;
    return {
        files: [
            publicFile("/etc/modules-load.d/kubernetes.conf", kernelModulesOf(settings).join("\n")),
            publicFile("/etc/sysctl.d/90-kubernetes.conf", kernelSettings.join("\n")),
            ...(unmanaged ? [optional(networkManagerFile(unmanaged))] : []),
            ...when(
                ntpServers.length,
                optional(publicFile("/etc/systemd/timesyncd.conf.d/kubernetes.conf", timesyncd)),
            ),
            ...when(settings.proxy.url, optional(privateFile(proxyFile, environmentFile(proxyEnvironment(settings))))),
        ],
        variables: {
            HOSTS: hostsEntries.map(({ ip, names }) => [ip, ...names].join(" ")).join("\n"),
            UNUSED_BLOCKS: [
                ...when(hostsEntries.length === 0, "/etc/hosts", "/etc/cloud/templates/hosts.*.tmpl"),
                ...when(ntpServers.length === 0, "/etc/chrony/chrony.conf", "/etc/chrony.conf"),
            ].join(" "),
            CHRONY: ntpServers.map((server) => `server ${server} iburst`).join("\n"),
            FORWARDS_IPV6: flag(forwardsIpv6),
            RESOLV_CONF: resolvConf ?? "",
            HAS_PROXY: flag(settings.proxy.url),
        },
        modules: [
            "host.sh",
            ...when<Module>(hostsEntries.length + ntpServers.length, "blocks.sh"),
            ...when<Module>(ntpServers.length, "time.sh"),
            ...when<Module>(forwardsIpv6, "ipv6.sh"),
        ],
    };
}
