import type { Settings } from "../../settings/types";
import { controllersOf, hostPort } from "../../topology";
import { byFamily, controllerTolerations, namespace } from "../objects";
import { secretsNamespace } from "./rbac";
import { bgpOption, isOn } from "./features";

export const configName = "cilium-config";
export const cgroupRoot = "/run/cilium/cgroupv2";
export const bpfRoot = "/sys/fs/bpf";
export const cniConfigFolder = "/host/etc/cni/net.d";
export const cniConfigFile = `${cniConfigFolder}/05-cilium.conflist`;
export const operatorPort = 9234;

/** Where the agent and the operator answer their probes. */
export function loopback({ podCidr }: Settings): string {
    return byFamily(podCidr).ipv4 ? "127.0.0.1" : "::1";
}

/** Two cannot share a node, since both listen on the host's network. */
export const operatorReplicas = (settings: Settings) => Math.min(2, controllersOf(settings).length);

export function operatorTolerations(settings: Settings): object[] {
    // No node turns ready before the operator has given it a range.
    const beforeReady = ["node.kubernetes.io/not-ready", "node.cilium.io/agent-not-ready"];
    return [...controllerTolerations(settings), ...beforeReady.map((key) => ({ key, operator: "Exists" }))];
}

function routing({ podCidr, networkEncapsulation }: Settings): Record<string, string | boolean> {
    const { ipv4, ipv6 } = byFamily(podCidr);
    if (networkEncapsulation !== "none") {
        return { "routing-mode": "tunnel", "tunnel-protocol": "vxlan", ...(!ipv4 && { "underlay-protocol": "ipv6" }) };
    }
    return {
        "routing-mode": "native",
        // Nothing else gives a node routes to the others' pods. It needs them all on one link.
        "auto-direct-node-routes": true,
        ...(ipv4 && { "ipv4-native-routing-cidr": ipv4 }),
        ...(ipv6 && { "ipv6-native-routing-cidr": ipv6 }),
    };
}

/** What the arguments decide, and where upstream's chart departs from the programs' own defaults. */
export function ciliumOptions(settings: Settings): Record<string, string> {
    const { ipv4, ipv6 } = byFamily(settings.podCidr);
    const options = {
        "enable-ipv4": !!ipv4,
        "enable-ipv6": !!ipv6,
        ipam: "cluster-pool",
        ...(ipv4 && { "cluster-pool-ipv4-cidr": ipv4, "cluster-pool-ipv4-mask-size": settings.nodeCidrMaskSizeIpv4 }),
        ...(ipv6 && { "cluster-pool-ipv6-cidr": ipv6, "cluster-pool-ipv6-mask-size": settings.nodeCidrMaskSizeIpv6 }),
        ...routing(settings),
        // The machines' MTU: Cilium takes off its own overhead. At 0 it detects it.
        mtu: settings.networkMtu,
        ...(settings.encryptPodTraffic && { "enable-wireguard": true }),
        "kube-proxy-replacement": !settings.kubeProxy.enabled,
        "enable-non-default-deny-policies": true,

        "identity-allocation-mode": "crd",
        "write-cni-conf-when-ready": cniConfigFile,
        "cni-exclusive": true,
        "bpf-root": bpfRoot,
        "cgroup-root": cgroupRoot,
        procfs: "/host/proc",
        "operator-api-serve-addr": hostPort(loopback(settings), operatorPort),
        "set-cilium-node-taints": true,
        "preallocate-bpf-maps": false,
        "monitor-aggregation": "medium",
        "monitor-aggregation-flags": "all",
        "enable-well-known-identities": false,
        "enable-source-ip-verification": true,
        "dnsproxy-enable-transparent-mode": true,
        "enable-policy-secrets-sync": true,
        "policy-secrets-only-from-secrets-namespace": true,
        "policy-secrets-namespace": secretsNamespace,
        "mesh-auth-enabled": false,
        // The agent starts its own Envoy when a policy needs one, which saves an image and a DaemonSet.
        // `envoy-xds-mode` stays at the agent's default: in `ads`, 1.20.0 can livelock (cilium/cilium#47624).
        "external-envoy-proxy": false,
        // Hubble needs certificates of its own.
        "enable-hubble": false,
        ...(isOn(settings, bgpOption) && { "bgp-secrets-namespace": namespace }),
        ...settings.cilium.config,
    };
    return Object.fromEntries(Object.entries(options).map(([name, value]) => [name, String(value)]));
}
