import { isMap } from "../data";
import { readKubernetesYaml } from "../kubernetes-yaml";
import type { KubernetesObject } from "../manifest";

export interface ParsedObjects {
    objects: KubernetesObject[];
    /** Each names a line and a remedy. None quotes the text, which may hold a Secret. */
    faults: string[];
}

function isText(value: unknown): value is string {
    return typeof value === "string" && value !== "";
}

function faultOf(value: unknown): string | undefined {
    if (!isMap(value)) return "is not a Kubernetes object; give the manifest's text, not a path or a URL";
    const metadata = isMap(value.metadata) ? value.metadata : {};
    const required = { apiVersion: value.apiVersion, kind: value.kind, "metadata.name": metadata.name };
    const missing = Object.entries(required).flatMap(([field, given]) => (isText(given) ? [] : [field]));
    if (missing.length > 0) return `needs ${missing.join(" and ")}, as text`;
    if (!/^([a-z0-9.-]+\/)?[a-z0-9]+$/.test(String(value.apiVersion))) return "needs an apiVersion such as apps/v1";
    if (!/^[A-Za-z][A-Za-z0-9-]*$/.test(String(value.kind))) return "needs a kind such as Deployment";
    if (typeof (metadata.namespace ?? "") !== "string") return "has a namespace that is not text; quote it";
    for (const field of ["labels", "annotations"]) {
        const map = metadata[field] ?? {};
        if (!isMap(map) || Object.values(map).some((item) => typeof (item ?? "") !== "string")) {
            return `has ${field} whose values are not all text; quote them`;
        }
    }
    return undefined;
}

function collect(value: unknown, place: string, into: ParsedObjects): void {
    const items = isMap(value) && isText(value.kind) && value.kind.endsWith("List") ? value.items : undefined;
    if (Array.isArray(items) || items === null) {
        (items ?? []).forEach((item, index) => collect(item, `item ${index + 1} of ${place}`, into));
        return;
    }
    const fault = faultOf(value);
    if (fault) into.faults.push(`${place} ${fault}`);
    else into.objects.push(value as KubernetesObject);
}

function parse(text: string): ParsedObjects {
    const { documents, faults } = readKubernetesYaml(text);
    const parsed: ParsedObjects = { objects: [], faults };
    for (const { value, line } of documents) collect(value, `the document at line ${line}`, parsed);
    return parsed;
}

// Checking and rendering read the same text several times, and a file of CRDs takes a good part of a second.
const recent = new Map<string, ParsedObjects>();

/** Reads a stream of manifests as kubectl would. Lists are flattened, and empty documents dropped. */
export function parseObjects(text: string): ParsedObjects {
    const parsed = recent.get(text) ?? parse(text);
    if (recent.size >= 256) recent.clear();
    recent.set(text, parsed);
    return structuredClone(parsed);
}
