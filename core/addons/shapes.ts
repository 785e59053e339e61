// What the fields of a Kubernetes object may hold. One shape both makes a CRD's schema and checks a user's object.
import { isMap } from "../data";
import { printableKey } from "../settings/mask";
import { nearest } from "../settings/suggest";

type Type = "string" | "boolean" | "integer" | "number" | "int-or-string" | "array" | "object";

export interface Shape {
    type: Type;
    /** What a value must be, in words. */
    expects: string;
    fields?: Record<string, Shape>;
    /** `fields` names only some of them, so another is no surprise. */
    partial?: boolean;
    /** The shape of a list's items, or of a map's values. */
    each?: Shape;
    /** For a number. */
    maximum?: number;
    /** For text. Go's and JavaScript's regular expressions must read it alike. */
    pattern?: string;
    /** The words that we know. Another is not refused, since a newer release may know it. */
    words?: string[];
    /** More keywords for the schema. */
    keywords?: object;
}

export const text: Shape = { type: "string", expects: "text; quote it" };
export const flag: Shape = { type: "boolean", expects: "true or false, without quotes" };
export const integer: Shape = { type: "integer", expects: "a whole number, without quotes" };
export const number: Shape = { type: "number", expects: "a number, without quotes" };
export const integerOrText: Shape = { type: "int-or-string", expects: "a whole number or a name" };

export function unsigned(bits: number): Shape {
    const maximum = 2 ** bits - 1;
    return { ...integer, maximum, expects: `a whole number from 0 to ${maximum}, without quotes` };
}

export function oneOf(words: string): Shape {
    return { ...text, words: words.split(" "), expects: `one of ${words.replaceAll(" ", ", ")}` };
}

export function listOf(each: Shape): Shape {
    return { type: "array", each, expects: "a list" };
}

export function mapOf(each: Shape): Shape {
    return { type: "object", each, expects: "a map" };
}

/** A shape, and the names of the fields that have it. */
export type Row = [shape: Shape, names: string];

export function record(...rows: Row[]): Shape {
    const fields = rows.flatMap(([shape, names]) => names.split(/\s+/).map((name) => [name, shape] as const));
    return { type: "object", fields: Object.fromEntries(fields), expects: "a map" };
}

export function partial(...rows: Row[]): Shape {
    return { ...record(...rows), partial: true };
}

export const texts = listOf(text);

/** The OpenAPI schema. The API server prunes at every level that does not say otherwise, so each one does. */
export function schemaOf({ type, fields, each, maximum, pattern, keywords }: Shape): object {
    return {
        ...(type === "int-or-string" ? { "x-kubernetes-int-or-string": true } : { type }),
        ...(maximum !== undefined && { minimum: 0, maximum }),
        ...(pattern !== undefined && { pattern }),
        ...keywords,
        ...(each && { [type === "array" ? "items" : "additionalProperties"]: schemaOf(each) }),
        ...(fields && {
            "x-kubernetes-preserve-unknown-fields": true,
            properties: Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, schemaOf(field)])),
        }),
    };
}

const isOfType: Record<Type, (value: unknown) => boolean> = {
    string: (value) => typeof value === "string",
    boolean: (value) => typeof value === "boolean",
    integer: Number.isInteger,
    number: (value) => typeof value === "number",
    "int-or-string": (value) => typeof value === "string" || Number.isInteger(value),
    array: Array.isArray,
    object: isMap,
};

function fits({ type, maximum, pattern }: Shape, value: unknown): boolean {
    if (!isOfType[type](value)) return false;
    if (typeof value === "number" && maximum !== undefined) return value >= 0 && value <= maximum;
    return typeof value !== "string" || pattern === undefined || new RegExp(pattern).test(value);
}

/** Something that is said of one object. It never quotes a value. */
export interface Remark {
    /** The API server would not take the object. */
    refused: boolean;
    message: string;
}

/** Where a value departs from its shape. A field that is null counts as unset. */
export function* departures(shape: Shape, value: unknown, path = ""): Generator<Remark> {
    const { fields, each, words, expects } = shape;
    if (value === null || value === undefined) return;
    if (!fits(shape, value)) {
        const hint = typeof value === "boolean" ? " (without quotes, yes, no, on and off are true or false)" : "";
        yield { refused: true, message: `${path} must be ${expects}${hint}` };
    } else if (words && !words.includes(value as string)) {
        yield { refused: false, message: `${path} has a value that we do not know; use ${expects}` };
    } else if (each && Array.isArray(value)) {
        for (const [index, item] of value.entries()) {
            if (item === null) yield { refused: false, message: `${path}[${index}] is empty; fill it in or remove it` };
            yield* departures(each, item, `${path}[${index}]`);
        }
    } else if (isMap(value)) {
        for (const [key, item] of Object.entries(value)) {
            const known = fields && Object.hasOwn(fields, key) ? fields[key] : undefined;
            const at = `${path}${path && "."}${known ? key : printableKey(key)}`;
            const inner = known ?? each;
            if (inner) yield* departures(inner, item, at);
            else if (!shape.partial) {
                const meant = nearest(key, Object.keys(fields ?? {}));
                const remedy = meant ? `did you mean ${meant}?` : "check its name and its indentation";
                yield { refused: false, message: `${at} is no field that we know; ${remedy}` };
            }
        }
    }
}
