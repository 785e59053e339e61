import { isDeepStrictEqual } from "node:util";
import { shortDigest } from "../digest";
import type { KubernetesObject, Manifest } from "../manifest";
import { patched, patchedManifests } from "../patches";
import type { Settings } from "../settings/types";
import { configAnnotation } from "./objects";

interface WorkloadSpec {
    template?: { metadata?: { annotations?: Record<string, string> } };
}

/** One add-on's files with their patches. Pods that read its ConfigMap at their start are replaced when that changes. */
export function patchedAddon(settings: Settings, manifests: Manifest[]): Manifest[] {
    const changed = manifests
        .flatMap(({ objects }) => objects.filter(({ kind }) => kind === "ConfigMap"))
        .flatMap((config) => {
            const { data } = patched(settings, config);
            return isDeepStrictEqual(data, config.data) ? [] : [JSON.stringify(data ?? {})];
        });
    function marked(object: KubernetesObject): KubernetesObject {
        const annotationsOf = ({ spec }: KubernetesObject) =>
            (spec as WorkloadSpec | undefined)?.template?.metadata?.annotations;
        const digest = annotationsOf(object)?.[configAnnotation];
        if (changed.length === 0 || digest === undefined) return object;
        const copy = structuredClone(object);
        Object.assign(annotationsOf(copy) ?? {}, { [configAnnotation]: shortDigest(digest, ...changed) });
        return copy;
    }
    return patchedManifests(
        settings,
        manifests.map(({ path, objects }) => ({ path, objects: objects.map(marked) })),
    );
}
