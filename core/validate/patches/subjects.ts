import { addonManifests } from "../../addons";
import { staticPods } from "../../control-plane";
import { nodeManifests } from "../../joining/manifests";
import type { KubernetesObject } from "../../manifest";
import { balancerPod } from "../../node/balancer";
import type { Settings } from "../../settings/types";
import { userPods } from "../../static-pod/user-pods";
import { controllersOf } from "../../topology";
import { isHandedOver } from "../../addons/cilium/handover";

/** An object that a patch can name, before any has changed it. */
export interface Subject {
    object: KubernetesObject;
    /** `access` is what nodes join by and controllers work with, and `extra` is from `extraManifests`. */
    origin: "control plane" | "balancer" | "user pod" | "add-on" | "handed over" | "access" | "extra";
}

function originOf(settings: Settings, path: string): Subject["origin"] {
    if (isHandedOver(settings, path)) return "handed over";
    if (path.startsWith("manifests/extra/")) return "extra";
    return /^manifests\/(joining\/|reconciler\/|rbac\/admins)/.test(path) ? "access" : "add-on";
}

/** A static pod is here once for each form that it has. */
export function subjectsOf(settings: Settings): Subject[] {
    const bare = { ...settings, patches: [] };
    const from = (origin: Subject["origin"], objects: (KubernetesObject | undefined)[]) =>
        objects.flatMap((object) => (object ? [{ object, origin }] : []));
    const controlPlane = controllersOf(bare).flatMap((controller) => staticPods(bare, controller));
    const podOf = ({ pod }: { pod: KubernetesObject }) => pod;
    return [
        ...from("control plane", controlPlane.map(podOf)),
        ...from("balancer", [balancerPod(bare, "controller"), balancerPod(bare, "worker")]),
        ...from("user pod", userPods(bare).map(podOf)),
        ...[...addonManifests(bare), ...nodeManifests(bare)].flatMap(({ path, objects }) =>
            from(originOf(settings, path), objects),
        ),
    ];
}
