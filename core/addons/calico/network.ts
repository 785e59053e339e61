import { when } from "../../data";
import type { KubernetesObject } from "../../manifest";
import { familyOf } from "../../network/addresses";
import type { Settings } from "../../settings/types";
import { splitFamilies } from "../../topology";
import { byFamily } from "../objects";
import { calicoGroup } from "./kinds";
import { familiesOf } from "../../network/cidr";

/** The shortest prefixes that Calico takes for a block, which is what it hands a node at a time. */
export const largestBlock = { ipv4: 20, ipv6: 116 };
export const defaultIpv6Block = 122;

/** VXLAN needs no BGP, and so no BGP port between nodes. */
export function usesBgp(settings: Settings): boolean {
    return settings.networkEncapsulation !== "vxlan";
}

/** A packet goes through the tunnel or through WireGuard, never both, so the largest overhead counts. At 0, Calico decides. */
export function podMtu({ podCidr, networkMtu, networkEncapsulation, encryptPodTraffic }: Settings): number {
    const { ipv4, ipv6 } = byFamily(podCidr);
    if (networkMtu === 0) return 0;
    const overheads = [
        ...when(ipv4, { ipip: 20, vxlan: 50, none: 0 }[networkEncapsulation], ...when(encryptPodTraffic, 60)),
        ...when(ipv6, networkEncapsulation === "none" ? 0 : 70, ...when(encryptPodTraffic, 80)),
    ];
    return networkMtu - Math.max(0, ...overheads);
}

/** How a node finds its address of one family. Unset when the user's method cannot find that family's. */
export function detectionMethod(settings: Settings, family: number): string | undefined {
    const method = settings.networkIpAutodetectionMethod;
    const [name, value = ""] = method.split("=");
    const lacksFamily = (items: string[]) =>
        items.length > 0 && items.every((item) => ![0, family].includes(familyOf(item)));
    if (name === "kubernetes-internal-ip") {
        const nodes = Object.values(settings.nodes);
        // A virtual IP makes this the default also where kubelets find their own address, which is of one family.
        const findsOwn = Object.keys(settings.pools).length > 0 || nodes.some((node) => !node.address);
        if (settings.apiServer.virtualIp && findsOwn && familiesOf(settings.serviceCidr)[0] !== family)
            return undefined;
        return nodes.some((node) => lacksFamily(splitFamilies(node.address))) ? undefined : method;
    }
    if (name === "can-reach" || name === "cidr") return lacksFamily(splitFamilies(value)) ? undefined : method;
    return method;
}

export function calicoObject(
    kind: string,
    name: string,
    spec: object,
    labels?: Record<string, string>,
): KubernetesObject {
    return { apiVersion: `${calicoGroup}/v1`, kind, metadata: { name, ...(labels && { labels }) }, spec };
}

export function ipPools(settings: Settings): KubernetesObject[] {
    const { ipv4, ipv6 } = byFamily(settings.podCidr);
    const pool = (family: string, cidr: string | undefined, blockSize: number, tunnel: string) =>
        calicoObject("IPPool", `default-${family}-ippool`, {
            cidr,
            blockSize,
            ipipMode: tunnel === "ipip" ? "Always" : "Never",
            vxlanMode: tunnel === "vxlan" ? "Always" : "Never",
            natOutgoing: true,
            nodeSelector: "all()",
            allowedUses: ["Workload", "Tunnel"],
            ...settings.calico.ipPool,
        });
    const { nodeCidrMaskSizeIpv4, nodeCidrMaskSizeIpv6, networkEncapsulation } = settings;
    const ipv6Block = nodeCidrMaskSizeIpv6 >= largestBlock.ipv6 ? nodeCidrMaskSizeIpv6 : defaultIpv6Block;
    return [
        ...when(ipv4, pool("ipv4", ipv4, nodeCidrMaskSizeIpv4, networkEncapsulation)),
        ...when(ipv6, pool("ipv6", ipv6, ipv6Block, networkEncapsulation === "none" ? "none" : "vxlan")),
    ];
}

export function felixConfiguration(settings: Settings): KubernetesObject {
    const { ipv4, ipv6 } = byFamily(settings.podCidr);
    const failsafe = settings.failsafeInboundHostPorts;
    return calicoObject("FelixConfiguration", "default", {
        ...(ipv4 && { wireguardEnabled: settings.encryptPodTraffic }),
        ...(ipv6 && { wireguardEnabledV6: settings.encryptPodTraffic }),
        // Left out, Felix keeps its own list. An empty one means none.
        ...(failsafe && {
            failsafeInboundHostPorts: failsafe.map(({ protocol, port }) => ({
                protocol: protocol.toLowerCase(),
                port,
            })),
        }),
        ...settings.calico.felix,
    });
}

/**
 * The policy has a tier of its own, ahead of Calico's. In the default tier it would have to allow all other egress,
 * which overrules users' NetworkPolicies, or else deny it. Here what it does not deny passes on to them.
 */
export function metadataPolicy({ blockedMetadataCidrs, metadataExemptNamespaces }: Settings): KubernetesObject[] {
    if (blockedMetadataCidrs.length === 0) return [];
    const tier = "metadata";
    const label = "projectcalico.org/namespace";
    const exempt = metadataExemptNamespaces.map((name) => `'${name}'`).join(", ");
    // One rule cannot mix the families.
    const denials = [4, 6]
        .map((family) => blockedMetadataCidrs.filter((cidr) => familyOf(cidr) === family))
        .flatMap((nets) => when(nets.length, { action: "Deny", destination: { nets } }));
    return [
        calicoObject("Tier", tier, { order: 100, defaultAction: "Pass" }),
        calicoObject(
            "GlobalNetworkPolicy",
            "block-metadata-access",
            {
                tier,
                order: 100,
                // Only pods have this label. Without the first half, `not in` would select hosts too.
                selector: [`has(${label})`, ...when(exempt, `${label} not in {${exempt}}`)].join(" && "),
                types: ["Egress"],
                egress: denials,
            },
            { "projectcalico.org/tier": tier },
        ),
    ];
}
