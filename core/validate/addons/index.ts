import { parseAddress, splitHostPort } from "../../network/addresses";
import { cidrContains, parseCidr } from "../../network/cidr";
import type { Findings } from "../../problems";
import type { Settings } from "../../settings/types";
import { checkCalico } from "./calico";
import { podMtu } from "../../addons/calico/network";
import { checkExtraManifests } from "./extra";
import { byFamily } from "../../addons/objects";

function isWithin(host: string, ranges: string[]): boolean {
    const address = parseAddress(host);
    return ranges.map(parseCidr).some((cidr) => cidr && address && cidrContains(cidr, address));
}

function checkUpstreams(settings: Settings, { errors, warnings }: Findings): void {
    const { upstreamServers } = settings.dns;
    if (upstreamServers.length > 15) {
        errors.push({
            path: "dns.upstreamServers",
            message: `has ${upstreamServers.length} servers, but CoreDNS takes at most 15; remove some`,
        });
    }
    if (settings.cni === "none" || settings.metadataExemptNamespaces.includes("kube-system")) return;
    upstreamServers.forEach((server, index) => {
        if (!isWithin(splitHostPort(server).host, settings.blockedMetadataCidrs)) return;
        warnings.push({
            path: `dns.upstreamServers[${index}]`,
            message:
                "lies in blockedMetadataCidrs, so CoreDNS cannot reach it; add kube-system to metadataExemptNamespaces",
        });
    });
}

function checkEtcdEndpoints({ etcdEndpoints }: Settings, { errors }: Findings): void {
    etcdEndpoints.forEach((address, index) => {
        if (!isWithin(address, ["127.0.0.0/8", "169.254.0.0/16", "::1/128", "fe80::/10"])) return;
        errors.push({
            path: `etcdEndpoints[${index}]`,
            message: "is loopback or link-local, which the API refuses behind a Service; give the node's address",
        });
    });
}

/** Linux turns IPv6 off on a link whose MTU is below 1280. */
function checkIpv6Mtu(settings: Settings, { errors }: Findings): void {
    const { ipv4, ipv6 } = byFamily(settings.podCidr);
    if (!ipv6 || settings.cni === "none" || settings.networkMtu === 0) return;
    // Unlike Calico, Cilium sends its tunnel through WireGuard.
    const tunnel = ipv4 ? 50 : 70;
    const ciliumOverhead =
        (settings.networkEncapsulation === "none" ? 0 : tunnel) + (settings.encryptPodTraffic ? 95 : 0);
    const mtu = settings.cni === "calico" ? podMtu(settings) : settings.networkMtu - ciliumOverhead;
    if (mtu >= 1280) return;
    errors.push({
        path: "networkMtu",
        message: `leaves pods ${mtu} bytes, but IPv6 needs 1280; it must be at least ${settings.networkMtu + 1280 - mtu}`,
    });
}

/** What only the add-ons know about the settings. */
export function checkAddons(settings: Settings, knows: (...paths: string[]) => boolean): Findings {
    const findings: Findings = { errors: [], warnings: [] };
    checkUpstreams(settings, findings);
    checkEtcdEndpoints(settings, findings);
    checkIpv6Mtu(settings, findings);
    if (settings.cni === "calico") checkCalico(settings, findings);
    checkExtraManifests(settings, findings, knows("extraManifests", "cni"));
    return findings;
}
