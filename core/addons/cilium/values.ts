// The values with which upstream's chart runs the Cilium that the arguments describe.
import { toYaml } from "../../manifest";
import { cniImages } from "../../releases/addons";
import type { Settings } from "../../settings/types";
import { nodeApiEndpoint } from "../../topology";
import { ciliumOptions, operatorReplicas, operatorTolerations } from "./config";
import { mergeConfig } from "../../data";
import { ciliumFeatures } from "./features";

/** Our image, where it is not upstream's. Otherwise the chart's version decides, and pins it by digest. */
export function ownCiliumImage({ containerImages, cniVersion }: Settings, key: string): string | undefined {
    return containerImages[key] === cniImages("cilium", cniVersion)?.[key] ? undefined : containerImages[key];
}

export function ciliumValues(settings: Settings): Record<string, unknown> {
    const options: Partial<Record<string, string>> = ciliumOptions(settings);
    const isOn = (option: string) => options[option] === "true";
    const pool = (family: "4" | "6") =>
        options[`cluster-pool-ipv${family}-cidr`] && {
            [`clusterPoolIPv${family}PodCIDRList`]: options[`cluster-pool-ipv${family}-cidr`]?.split(" "),
            [`clusterPoolIPv${family}MaskSize`]: Number(options[`cluster-pool-ipv${family}-mask-size`]),
        };
    const image = (key: string) => ({
        override: ownCiliumImage(settings, key),
        pullPolicy: settings.runtime.pullPolicy,
    });
    const { host, port } = nodeApiEndpoint(settings);
    const values = {
        k8sServiceHost: host,
        k8sServicePort: port,
        kubeProxyReplacement: isOn("kube-proxy-replacement"),
        ipv4: { enabled: isOn("enable-ipv4") },
        ipv6: { enabled: isOn("enable-ipv6") },
        ipam: { mode: options.ipam, operator: { ...pool("4"), ...pool("6") } },
        routingMode: options["routing-mode"],
        tunnelProtocol: options["tunnel-protocol"],
        underlayProtocol: options["underlay-protocol"],
        autoDirectNodeRoutes: isOn("auto-direct-node-routes"),
        ipv4NativeRoutingCIDR: options["ipv4-native-routing-cidr"],
        ipv6NativeRoutingCIDR: options["ipv6-native-routing-cidr"],
        MTU: Number(options.mtu ?? 0),
        encryption: isOn("enable-wireguard") ? { enabled: true, type: "wireguard" } : undefined,
        hubble: { enabled: isOn("enable-hubble") },
        envoy: { enabled: isOn("external-envoy-proxy") },
        image: image("cilium"),
        // Neither program reads its configuration again.
        rollOutCiliumPods: true,
        operator: {
            image: image("cilium_operator"),
            rollOutPods: true,
            replicas: operatorReplicas(settings),
            tolerations: operatorTolerations(settings),
        },
        extraConfig: Object.keys(settings.cilium.config).length > 0 ? settings.cilium.config : undefined,
    };
    const own = JSON.parse(JSON.stringify(values)) as Record<string, unknown>;
    return ciliumFeatures(settings).reduce((all, feature) => mergeConfig(all, feature.values), own);
}

/** The output `cniValues`. Only Cilium has a chart that can take over. */
export const cniValuesText = (settings: Settings) => (settings.cni === "cilium" ? toYaml(ciliumValues(settings)) : "");
