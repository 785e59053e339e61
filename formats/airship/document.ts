import { toBoolean } from "../conform";
import { isAbsent, isMap, refuse, valueAt, within, type Data, type Located } from "../data";
import type { YamlDocument } from "../yaml";

export const schemas = {
    network: "promenade/KubernetesNetwork/v1",
    addresses: "pegleg/CommonAddresses/v1",
    policy: "deckhand/LayeringPolicy/v1",
    site: "pegleg/SiteDefinition/v1",
    managed: "pegleg/PeglegManagedDocument/v1",
    genesis: "promenade/Genesis/v1",
    machine: "drydock/BaremetalNode/v1",
    machineNetwork: "drydock/Network/v1",
} as const;

export interface AirshipDocument {
    schema: string;
    name: string;
    layer?: string;
    abstract: boolean;
    replacement: boolean;
    /** Pegleg has encrypted its data. */
    encrypted: boolean;
    labels: Data;
    parentSelector: Data;
    source: YamlDocument;
    data: Located;
    /** Which of the inputs it came from. */
    input: number;
}

export function titleOf({ schema, name }: Pick<AirshipDocument, "schema" | "name">): string {
    return `${schema} "${name}"`;
}

/** A document's identity as a source of substitutions. */
export function keyOf({ schema, name }: Pick<AirshipDocument, "schema" | "name">): string {
    return `${schema}\n${name}`;
}

export function textAt(from: Located, ...path: string[]): string | undefined {
    const value = valueAt(from.value, path);
    return isAbsent(value) || typeof value === "object" ? undefined : String(value);
}

export function itemsAt(from: Located, ...path: string[]): Located[] {
    const list = within(from, ...path);
    if (isAbsent(list.value)) return [];
    if (!Array.isArray(list.value)) refuse(list.place(), `${path.join(".")} must be a list.`);
    return list.value.map((_, index) => within(list, index));
}

function mapAt(from: Located, ...path: string[]): Data {
    const value = valueAt(from.value, path) ?? {};
    return isMap(value) ? value : refuse(from.place(path), `${path.join(".")} must be a map.`);
}

/** Reads what identifies a document. Its actions and substitutions are looked at only if it is rendered. */
export function toDocument(outer: YamlDocument, input: number): AirshipDocument {
    const wrapped = textAt(outer, "schema") === schemas.managed;
    const source = wrapped
        ? { ...within(outer, "data", "managedDocument"), doubts: outer.doubts, slips: outer.slips }
        : outer;
    const flag = (...path: string[]) => toBoolean(valueAt(source.value, ["metadata", ...path])) ?? false;
    return {
        schema: textAt(source, "schema") ?? refuse(source.place(), "An Airship document needs a schema."),
        name:
            textAt(source, "metadata", "name") ??
            refuse(source.place(["metadata"]), "An Airship document needs a metadata.name."),
        layer: textAt(source, "metadata", "layeringDefinition", "layer"),
        abstract: flag("layeringDefinition", "abstract"),
        replacement: flag("replacement"),
        encrypted: wrapped && !isAbsent(valueAt(outer.value, ["data", "encrypted"])),
        labels: mapAt(source, "metadata", "labels"),
        parentSelector: mapAt(source, "metadata", "layeringDefinition", "parentSelector"),
        source,
        data: within(source, "data"),
        input,
    };
}
