// `cilium.config`: against upstream's options, and beside our other settings.
import { ciliumOptions } from "../../addons/cilium/config";
import { isOn } from "../../addons/cilium/features";
import { enclosingCidr } from "../../network/cidr";
import { nearest } from "../../settings/suggest";
import { wordsOf } from "../pass-through/table";
import type { Rule } from "../rules/rule";
import { ciliumSwitches, otherCiliumOptions } from "./cilium-options";

/** What decides these options. */
const owners: Record<string, string> = {
    podCidr: "enable-ipv4 enable-ipv6 ipam cluster-pool-ipv4-cidr cluster-pool-ipv6-cidr",
    nodeCidrMaskSizeIpv4: "cluster-pool-ipv4-mask-size",
    nodeCidrMaskSizeIpv6: "cluster-pool-ipv6-mask-size",
    networkEncapsulation: "routing-mode",
    networkMtu: "mtu",
    encryptPodTraffic: "enable-wireguard",
    "kubeProxy.enabled": "kube-proxy-replacement",
    "the mounts, probes and rights of Cilium's pods": `agent-health-port bgp-secrets-namespace bpf-root cgroup-root
        identity-allocation-mode operator-api-serve-addr policy-secrets-namespace procfs write-cni-conf-when-ready
        policy-secrets-only-from-secrets-namespace`,
};

/** Each needs objects that only upstream's chart has. */
const forTheChart = wordsOf("enable-gateway-api enable-ingress-controller enable-ipsec external-envoy-proxy");

const choices: Record<string, string[]> = {
    "tunnel-protocol": ["vxlan", "geneve"],
    "underlay-protocol": ["ipv4", "ipv6", "auto"],
};

export const ciliumRule: Rule = (settings, review) => {
    const entries = Object.entries(settings.cilium.config);
    if (settings.cni !== "cilium" || entries.length === 0) return;
    const switches = wordsOf(ciliumSwitches);
    const ours = ciliumOptions({ ...settings, cilium: { config: {} } });
    const known = [...switches, ...wordsOf(otherCiliumOptions), ...Object.keys(ours)];
    const isNative = settings.networkEncapsulation === "none";

    function faultOf(option: string, value: string): string | undefined {
        const owner = Object.keys(owners).find((key) => wordsOf(owners[key] ?? "").includes(option));
        const words = Object.hasOwn(choices, option) ? choices[option] : switches.includes(option) && ["true", "false"];
        if (owner) return value === ours[option] ? undefined : `follows from ${owner}: remove it`;
        if (words && !words.includes(value)) return `must be one of ${words.map((word) => `"${word}"`).join(", ")}`;
        if (option === "tunnel-port" && !(/^\d+$/.test(value) && Number(value) < 65536)) return "must be a port";
        if (/^ipv[46]-native-routing-cidr$/.test(option) && `${enclosingCidr(value)?.family}` !== option.charAt(3)) {
            return `must be an IPv${option.charAt(3)} range`;
        }
        if (!isOn(settings, option)) return undefined;
        if (forTheChart.includes(option)) {
            return "needs objects that only upstream's chart has: set cniInstall to \"helm\", and turn it on in the chart's values";
        }
        if (option === "auto-direct-node-routes" && !isNative) {
            return 'cannot be used with a tunnel: set networkEncapsulation to "none", or remove it';
        }
        if (option === "enable-l2-announcements" && settings.kubeProxy.enabled) {
            return "needs Cilium to serve Services: set kubeProxy.enabled to false";
        }
        return undefined;
    }

    for (const [option, value] of entries) {
        const path = `cilium.config.${option}`;
        const fault = faultOf(option, value);
        if (fault) review.error(path, fault);
        else if (!known.includes(option)) {
            // The programs have options that the chart never sets.
            const meant = nearest(option, known);
            const remedy = meant ? `did you mean ${meant}?` : "check it against cilium-agent --help";
            review.warn(
                path,
                `is no option that upstream's chart sets, and Cilium ignores one that it lacks: ${remedy}`,
            );
        }
    }
};
