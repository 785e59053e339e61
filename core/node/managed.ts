import { isDeepStrictEqual } from "node:util";
import type { KubernetesObject } from "../manifest";
import { appliedManifests } from "./applied";
import { maskSettings } from "../settings";
import type { Settings } from "../settings/types";
import { groupKindOf, identityOf } from "../addons/identity";

/** An object that `ClusterAddons` keeps current. */
export interface ManagedObject {
    identity: string;
    /** The asset path of its file. */
    path: string;
    /** A token's Secret is only a placeholder here, because the seed is not known. */
    object: KubernetesObject;
    /** It holds something that the public manifests mask. */
    secret: boolean;
    /** A Namespace or a CRD: it comes before all else, and deleting it would delete all that it holds. */
    isDefinition: boolean;
    /** The identities of its Namespace and of its CRD, where they are among these objects. */
    namespace?: string;
    crd?: string;
}

const annotations = {
    // Under the node script's name, a field that leaves a manifest also leaves the cluster, whoever applied it.
    "pulumi.com/patchFieldManager": "cluster-bootstrap",
    // A workload may have no node or no network yet, and one dead node would hold a DaemonSet up.
    "pulumi.com/skipAwait": "true",
};

function definedKind({ spec }: KubernetesObject): string {
    const { group, names } = (spec ?? {}) as { group?: string; names?: { kind?: string } };
    return `${names?.kind}.${group}`;
}

/** What the controllers apply, the definitions first. */
export function managedObjects(settings: Settings): ManagedObject[] {
    const objectsOf = (from: Settings) =>
        appliedManifests(from, "").flatMap(({ path, objects }) =>
            objects.map((object) => ({ identity: identityOf(object), path, object })),
        );
    const all = objectsOf(settings);
    const shown = new Map(objectsOf(maskSettings(settings)).map(({ identity, object }) => [identity, object]));
    const identities = new Set(all.map(({ identity }) => identity));
    const crds = new Map(
        all
            .filter(({ object }) => object.kind === "CustomResourceDefinition")
            .map(({ identity, object }) => [definedKind(object), identity]),
    );
    const managed = all.map(({ identity, path, object }) => {
        const { kind, metadata } = object;
        const namespace = `Namespace/${metadata.namespace}`;
        return {
            identity,
            path,
            object: { ...object, metadata: { ...metadata, annotations: { ...annotations, ...metadata.annotations } } },
            secret: !isDeepStrictEqual(object, shown.get(identity)),
            isDefinition: kind === "CustomResourceDefinition" || kind === "Namespace",
            namespace: identities.has(namespace) ? namespace : undefined,
            crd: crds.get(groupKindOf(object)),
        };
    });
    return managed.sort((a, b) => Number(b.isDefinition) - Number(a.isDefinition));
}
