import { LineCounter, parseAllDocuments, type ScalarTag } from "yaml";
import { isMap } from "../data";
import type { KubernetesObject } from "../manifest";

export interface ParsedObjects {
    objects: KubernetesObject[];
    /** Each names a line and a remedy. None quotes the text, which may hold a Secret. */
    faults: string[];
}

function scalar(tag: string, test: RegExp, resolve: (text: string) => unknown): ScalarTag {
    return { tag: `tag:yaml.org,2002:${tag}`, default: true, test, resolve };
}

/** Where kubectl's reader differs from YAML 1.2: `yes` is true, `0644` is octal and `1_000` is a number. */
const kubectlScalars = [
    scalar("bool", /^(?:[Yy]|[Yy]es|YES|[Oo]n|ON)$/, () => true),
    scalar("bool", /^(?:[Nn]|[Nn]o|NO|[Oo]ff|OFF)$/, () => false),
    scalar("int", /^[-+]?0[0-7]+$/, (text) => parseInt(text, 8)),
    scalar("int", /^[-+]?[1-9]\d*_[\d_]*$/, (text) => Number(text.replaceAll("_", ""))),
];

function isText(value: unknown): value is string {
    return typeof value === "string" && value !== "";
}

function isJson(value: unknown, depth = 0): boolean {
    if (typeof value === "number") return Number.isFinite(value);
    if (typeof value !== "object" || value === null) return true;
    // The depth also ends the walk of an alias that holds itself.
    const plain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
    return plain && depth < 200 && Object.values(value).every((item) => isJson(item, depth + 1));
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
    const parsed: ParsedObjects = { objects: [], faults: [] };
    const lineCounter = new LineCounter();
    const line = (offset: number) => `line ${lineCounter.linePos(offset).line}`;
    const documents = parseAllDocuments(text, {
        schema: "core",
        customTags: (tags) => [...kubectlScalars, ...tags],
        merge: true,
        prettyErrors: false,
        logLevel: "error",
        lineCounter,
    });
    for (const document of documents) {
        const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
        if (error) {
            const cause = error.code.toLowerCase().replaceAll("_", " ");
            parsed.faults.push(`${line(error.pos[0])} is not valid YAML (${cause}); correct it`);
            continue;
        }
        const place = `the document at ${line(document.contents?.range[0] ?? 0)}`;
        let value: unknown;
        try {
            value = document.toJS({ maxAliasCount: 10_000 });
        } catch {
            parsed.faults.push(`${place} has an alias that is undefined or expands too far; write the value out`);
            continue;
        }
        if (!isJson(value)) parsed.faults.push(`${place} holds a value that JSON cannot, such as .inf; quote it`);
        else if (value !== null) collect(value, place, parsed);
    }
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
