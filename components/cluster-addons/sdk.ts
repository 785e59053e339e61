// @pulumi/kubernetes is loaded on first use and without its types: they would slow every program and every analysis.
import type * as pulumi from "@pulumi/pulumi";
import { groupOf } from "../../core/addons/identity";
import { versionOf } from "../../core/addons/served";
import type { KubernetesObject } from "../../core/manifest";

type ResourceClass<R = pulumi.CustomResource> = new (
    name: string,
    args: pulumi.Inputs,
    opts: pulumi.CustomResourceOptions,
) => R;

interface Sdk {
    Provider: ResourceClass<pulumi.ProviderResource>;
    helm: { v3: { Release: ResourceClass } };
    apiextensions: { CustomResource: ResourceClass };
}
type Groups = Partial<Record<string, Partial<Record<string, Partial<Record<string, ResourceClass>>>>>>;

export function kubernetesSdk(): Sdk {
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    return require("@pulumi/kubernetes") as Sdk;
}

/** The built-in groups that are not named `MODULE.k8s.io` after their module in the SDK. */
const otherGroups = [
    ...["core", "apps", "autoscaling", "batch", "extensions", "policy"],
    ...["flowcontrol.apiserver.k8s.io", "rbac.authorization.k8s.io"],
];
const moduleOf = (group: string) => group.split(".")[0] ?? "";

/** The SDK's own class for a built-in kind. */
export function typedClassOf(object: KubernetesObject): ResourceClass | undefined {
    const group = groupOf(object) || "core";
    const module = moduleOf(group);
    // The module `networking` is also the first word of groups that are not Kubernetes's.
    if (group !== (otherGroups.find((each) => moduleOf(each) === module) ?? `${module}.k8s.io`)) return undefined;
    return (kubernetesSdk() as unknown as Groups)[module]?.[versionOf(object.apiVersion)]?.[object.kind];
}
