import type { KubernetesObject } from "../manifest";

export function groupOf({ apiVersion }: Pick<KubernetesObject, "apiVersion">): string {
    return apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
}

/** Such as `Deployment.apps`. */
export function groupKindOf(object: KubernetesObject): string {
    return [object.kind, groupOf(object)].filter(Boolean).join(".");
}

/**
 * What tells one object from all others, such as `Deployment.apps/kube-system/coredns`. It names Pulumi resources,
 * so it holds neither the API's version nor the object's file. `default` is left out, as manifests may leave it out.
 */
export function identityOf(object: KubernetesObject): string {
    const { name, namespace } = object.metadata;
    return [groupKindOf(object), namespace === "default" ? "" : namespace, name].filter(Boolean).join("/");
}
