import type { NodeRole } from "../arguments";
import { isMap } from "../data";
import { readKubernetesYaml } from "../kubernetes-yaml";
import type { KubernetesObject } from "../manifest";
import type { Settings } from "../settings/types";
import { patched } from "../patches";

/** One of `staticPods`. */
export interface UserPod {
    /** Its key. The manifest's file is `<name>.yaml`. */
    name: string;
    pod: KubernetesObject;
}

export interface UserContainer {
    name: string;
    image: string;
    imagePullPolicy?: string;
}

/** Unset for text that is empty, not yet known, or refused. A pod that names no namespace is in kube-system. */
export function parsePod(name: string, manifest: string): KubernetesObject | undefined {
    const pod = readKubernetesYaml(manifest).documents[0]?.value;
    if (!isMap(pod) || pod.kind !== "Pod" || !isMap(pod.spec)) return undefined;
    const metadata = isMap(pod.metadata) ? pod.metadata : {};
    return {
        ...pod,
        metadata: { ...metadata, name: metadata.name ?? name, namespace: metadata.namespace ?? "kube-system" },
    } as KubernetesObject;
}

/** The user's static pods on the machines of a role, or without one on any, by name. They are patched. */
export function userPods(settings: Pick<Settings, "staticPods" | "patches">, role?: NodeRole): UserPod[] {
    return Object.entries(settings.staticPods)
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .flatMap(([name, { manifest, roles }]) => {
            const pod = role === undefined || roles.includes(role) ? parsePod(name, manifest) : undefined;
            return pod ? [{ name, pod: patched(settings, pod) }] : [];
        });
}

export function containersOf({ spec }: KubernetesObject, ...lists: ("containers" | "initContainers")[]) {
    const items = lists.flatMap((list) => (isMap(spec) && Array.isArray(spec[list]) ? (spec[list] as unknown[]) : []));
    return items.filter((item): item is UserContainer => isMap(item) && typeof item.image === "string");
}

/** The images that a machine pulls for the pod. */
export function pulledImages(pod: KubernetesObject): string[] {
    const containers = containersOf(pod, "initContainers", "containers");
    return [...new Set(containers.filter((it) => it.imagePullPolicy !== "Never").map(({ image }) => image))];
}
