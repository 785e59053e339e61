import type { Manifest } from "../manifest";
import type { Settings } from "../settings/types";
import { accessManifests } from "./access";
import { calicoManifests } from "./calico";
import { ciliumManifests } from "./cilium";
import { forInstaller } from "./cilium/handover";
import { corednsManifests } from "./coredns";
import { etcdMetricsManifests } from "./etcd-metrics";
import { extraManifests } from "./extra";
import { kubeProxyManifests } from "./kube-proxy";
import { patchedAddon } from "./patches";

interface Addon {
    used(settings: Settings): boolean;
    render(settings: Settings): Manifest[];
}

const addons: Addon[] = [
    { used: () => true, render: accessManifests },
    { used: (settings) => settings.kubeProxy.enabled, render: kubeProxyManifests },
    { used: (settings) => settings.cni === "calico", render: calicoManifests },
    {
        used: (settings) => settings.cni === "cilium",
        render: (settings) => forInstaller(settings, ciliumManifests(settings)),
    },
    { used: () => true, render: corednsManifests },
    { used: (settings) => settings.etcdEndpoints.length > 0, render: etcdMetricsManifests },
    { used: (settings) => Object.keys(settings.extraManifests).length > 0, render: extraManifests },
];

/** Every add-on's objects, patched. They are public, but for what a secret patch adds. */
export function addonManifests(settings: Settings): Manifest[] {
    return addons
        .filter((addon) => addon.used(settings))
        .flatMap((addon) => patchedAddon(settings, addon.render(settings)));
}
