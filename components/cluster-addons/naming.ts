// Pulumi knows a resource by its type and name. If either changes while the object stays the same, it applies the new
// resource and then deletes the old one, which is the same live object. Aliases tell it that the two are one.
import { groupOf, identityOf } from "../../core/addons/identity";
import type { ManagedObject } from "../../core/node/managed";
import { versionOf } from "../../core/addons/served";
import { typedClassOf } from "./sdk";

export interface Naming {
    /** What follows the component's name. */
    name: string;
    /** What an earlier update may have called the same object. */
    earlier: { name: string; type: string }[];
    /** No later update could recognise it, so its deletion might be a mistake. */
    unrecognisable: boolean;
}

/** A program cannot read its state, so it names every likely version: `v1alpha1` to `v3`. */
const usualVersions = ["v1", "v2", "v3"].flatMap((major) => [
    major,
    ...["alpha", "beta"].flatMap((stage) => [1, 2, 3, 4, 5, 6, 7].map((number) => `${major}${stage}${number}`)),
]);

/** Kubernetes's own kinds that live in no namespace, by group. Charts often give them one, which the API ignores. */
const clusterScoped: Partial<Record<string, string[]>> = {
    "": ["Node", "PersistentVolume"],
    "admissionregistration.k8s.io": [
        "MutatingAdmissionPolicy",
        "MutatingAdmissionPolicyBinding",
        "MutatingWebhookConfiguration",
        "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding",
        "ValidatingWebhookConfiguration",
    ],
    "apiregistration.k8s.io": ["APIService"],
    "certificates.k8s.io": ["CertificateSigningRequest", "ClusterTrustBundle"],
    "flowcontrol.apiserver.k8s.io": ["FlowSchema", "PriorityLevelConfiguration"],
    "networking.k8s.io": ["IngressClass", "IPAddress", "ServiceCIDR"],
    "node.k8s.io": ["RuntimeClass"],
    "rbac.authorization.k8s.io": ["ClusterRole", "ClusterRoleBinding"],
    "resource.k8s.io": ["DeviceClass", "ResourceSlice"],
    "scheduling.k8s.io": ["PriorityClass"],
    "storage.k8s.io": ["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"],
};

function versionsOf(crd: ManagedObject | undefined): string[] {
    const { versions } = (crd?.object.spec ?? {}) as { versions?: unknown };
    return Array.isArray(versions) ? versions.map((version?: { name?: string }) => `${version?.name}`) : [];
}

/** Gives a function that names each of these objects, once. */
export function objectNamer(all: ManagedObject[]): (managed: ManagedObject) => Naming {
    const byIdentity = new Map<string | undefined, ManagedObject>(all.map((managed) => [managed.identity, managed]));
    const taken = new Set(all.map(({ identity }) => identity));

    return ({ identity, path, object, crd }) => {
        const group = groupOf(object);
        const plain = clusterScoped[group]?.includes(object.kind)
            ? identityOf({ ...object, metadata: { name: object.metadata.name } })
            : identity;
        const isSecondCopy = plain !== identity && taken.has(plain);
        const name = isSecondCopy ? identity : plain;
        taken.add(name);

        const version = versionOf(object.apiVersion);
        // Aliases take time, and the SDK has its own for the built-in kinds that we render.
        const mayMove = group !== "" && (path.startsWith("manifests/extra/") || !typedClassOf(object));
        const likely = mayMove ? [...usualVersions, ...versionsOf(byIdentity.get(crd))] : [];
        const typeAt = (at: string) => `kubernetes:${group || "core"}/${at}:${object.kind}`;
        const earlier = [...new Set([name, identity])]
            .flatMap((called) => [...new Set([version, ...likely])].map((at) => ({ name: called, type: typeAt(at) })))
            // The first is the resource itself.
            .slice(1);
        return { name, earlier, unrecognisable: isSecondCopy || (mayMove && !likely.includes(version)) };
    };
}
