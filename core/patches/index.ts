import { isMap } from "../data";
import { readKubernetesYaml } from "../kubernetes-yaml";
import type { KubernetesObject, Manifest } from "../manifest";
import { secretOutputMark } from "../settings/mask";
import type { Settings } from "../settings/types";
import { PatchFault } from "./fault";
import { jsonPatch } from "./json-patch";
import { strategicMerge } from "./strategic-merge";
import { typeOfObject } from "./types";

export type Patch = Settings["patches"][number];

/** A JSON patch is a list, and a strategic merge patch a map. */
type Document = unknown[] | Record<string, unknown>;

export function targets({ target }: Patch, { kind, metadata }: KubernetesObject): boolean {
    const namespace = metadata.namespace ?? "default";
    return target.kind === kind && target.name === metadata.name && (target.namespace ?? namespace) === namespace;
}

/** Each document of the text is a patch. */
export function readPatch(text: string): { documents: Document[]; faults: string[] } {
    const own = text.startsWith(secretOutputMark) ? text.slice(secretOutputMark.length) : text;
    const { documents: all, faults } = readKubernetesYaml(own);
    const documents: Document[] = [];
    for (const { value, line } of all) {
        if (isMap(value) || Array.isArray(value)) documents.push(value);
        else faults.push(`line ${line} is neither a map nor a list; give the patch's text, not a path`);
    }
    return { documents, faults };
}

function identity(object: unknown): string {
    const { apiVersion, kind, metadata } = isMap(object) ? object : {};
    const { name, namespace } = isMap(metadata) ? metadata : {};
    return JSON.stringify([apiVersion, kind, name, namespace]);
}

/** Server-side apply holds a null to its field's type. */
const withoutNulls = (value: unknown): unknown =>
    JSON.parse(JSON.stringify(value ?? {}), function (_, item: unknown) {
        return Array.isArray(this) ? item : (item ?? undefined);
    });

function applyDocument(object: KubernetesObject, document: Document): KubernetesObject {
    const result = Array.isArray(document)
        ? jsonPatch(object, document)
        : strategicMerge(object, document, typeOfObject(object));
    const patched = withoutNulls(result);
    if (identity(patched) === identity(object)) return patched as KubernetesObject;
    throw new PatchFault("it changes or removes the apiVersion, kind, name or namespace; leave those as they are");
}

/** The patched object, or else the object as it was and why. */
export function tryPatch(object: KubernetesObject, text: string): { object: KubernetesObject; fault?: string } {
    const { documents, faults } = readPatch(text);
    if (faults.length > 0) return { object, fault: faults[0] };
    try {
        return { object: documents.reduce(applyDocument, object) };
    } catch (error) {
        if (error instanceof PatchFault) return { object, fault: error.message };
        throw error;
    }
}

/**
 * An object after all patches that name it. One that fails is passed over: validation has refused it, unless the
 * settings are masked, and then it is a secret patch or builds on one.
 */
export function patched({ patches }: Pick<Settings, "patches">, object: KubernetesObject): KubernetesObject {
    return patches
        .filter((patch) => targets(patch, object))
        .reduce((result, { patch }) => tryPatch(result, patch).object, object);
}

export function patchedManifests(settings: Settings, manifests: Manifest[]): Manifest[] {
    if (settings.patches.length === 0) return manifests;
    return manifests.map(({ path, objects }) => ({ path, objects: objects.map((it) => patched(settings, it)) }));
}
