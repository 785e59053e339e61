// Reads type-table.ts. There a field is `name:type`, with `!` after a name that is required, and no type for text.
// `{}T` is a map and `[]T` a list. `[key]T` is a list that merges by that key, and `[=]T` one that merges by value.
import type { KubernetesObject } from "../manifest";
import { typedKinds, typeTable } from "./type-table";

export type Scalar = "text" | "int" | "bool" | "intOrText" | "quantity";

export type ApiType =
    | { is: "scalar"; scalar: Scalar }
    | { is: "list"; of: ApiType; mergeKey?: string }
    | { is: "map"; of: ApiType }
    | { is: "fields"; name: string }
    /** Anything may be inside it, as far as we know. */
    | { is: "open" }
    /** An object of a kind of which we know only the metadata. */
    | { is: "custom" };

export interface ApiField {
    type: ApiType;
    required: boolean;
}

/** The merge key of a list of plain values. */
export const byValue = "=";
const open: ApiType = { is: "open" };

function typeFrom(notation: string): ApiType {
    const [, mergeKey, item] = /^\[(.*?)\](.+)$/.exec(notation) ?? [];
    if (item) return { is: "list", of: typeFrom(item), mergeKey: mergeKey || undefined };
    if (notation.startsWith("{}")) return { is: "map", of: typeFrom(notation.slice(2)) };
    if (notation === "open") return open;
    return /^[A-Z]/.test(notation) ? { is: "fields", name: notation } : { is: "scalar", scalar: notation as Scalar };
}

export function fieldsOf(name: string): Map<string, ApiField> {
    return new Map(
        (typeTable[name] ?? "").split(/\s+/).map((word) => {
            const [key = "", type = "text"] = word.split(":");
            return [key.replace("!", ""), { type: typeFrom(type), required: key.endsWith("!") }];
        }),
    );
}

export function typeOfObject({ apiVersion, kind }: KubernetesObject): ApiType {
    const group = apiVersion.includes("/") ? `.${apiVersion.split("/")[0]}` : "";
    return typedKinds.includes(kind + group) ? { is: "fields", name: kind } : { is: "custom" };
}

export function memberType(type: ApiType, key: string): ApiType {
    if (type.is === "map") return type.of;
    if (type.is === "custom" && key === "metadata") return { is: "fields", name: "ObjectMeta" };
    return (type.is === "fields" && fieldsOf(type.name).get(key)?.type) || open;
}
