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
    /** Its folder under `manifests/`. */
    name: string;
    used(settings: Settings): boolean;
    render(settings: Settings): Manifest[];
}

const addons: Addon[] = [
    { name: "rbac", used: () => true, render: accessManifests },
    { name: "kube-proxy", used: (settings) => settings.kubeProxy.enabled, render: kubeProxyManifests },
    { name: "calico", used: (settings) => settings.cni === "calico", render: calicoManifests },
    {
        name: "cilium",
        used: (settings) => settings.cni === "cilium",
        render: (settings) => forInstaller(settings, ciliumManifests(settings)),
    },
    { name: "coredns", used: () => true, render: corednsManifests },
    { name: "etcd-metrics", used: (settings) => settings.etcdEndpoints.length > 0, render: etcdMetricsManifests },
    { name: "extra", used: (settings) => Object.keys(settings.extraManifests).length > 0, render: extraManifests },
];

/** The folders under `manifests/` that the add-ons use. */
export function addonParts(settings: Settings): string[] {
    return addons.filter((addon) => addon.used(settings)).map((addon) => addon.name);
}

/** Every add-on's objects, patched. They are public, but for what a secret patch adds. */
export function addonManifests(settings: Settings): Manifest[] {
    return addons
        .filter((addon) => addon.used(settings))
        .flatMap((addon) => patchedAddon(settings, addon.render(settings)));
}
