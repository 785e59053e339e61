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
    apiextensions: { CustomResource: ResourceClass };
}
type Groups = Partial<Record<string, Partial<Record<string, Partial<Record<string, ResourceClass>>>>>>;

export function kubernetesSdk(): Sdk {
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    return require("@pulumi/kubernetes") as Sdk;
}

/** The SDK's own class for a built-in kind. */
export function typedClassOf(object: KubernetesObject): ResourceClass | undefined {
    const group = groupOf(object) || "core";
    const version = versionOf(object.apiVersion);
    const found = (kubernetesSdk() as unknown as Groups)[group.split(".")[0] ?? ""]?.[version]?.[object.kind];
    // The module `networking` is also the first word of groups that are not Kubernetes's.
    const token = (found as { __pulumiType?: string } | undefined)?.__pulumiType;
    return token === `kubernetes:${group}/${version}:${object.kind}` ? found : undefined;
}
