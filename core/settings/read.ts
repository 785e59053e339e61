import * as z from "zod/mini";
import { abridged, type Problem } from "../problems";
import { printableKey } from "./mask";
import { argumentSchema } from "./schema";
import { oddCharacter, slipInRefused, slipInStructure, withCause } from "./slips";
import { nearest } from "./suggest";
import { type Schema, traitsOf } from "./traits";
import type { ClusterDescription } from "./types";

/** Stands wherever an Output does, until its value is known. */
export const unknownValue: unique symbol = Symbol("unknownValue");

export interface Reading {
    /** It fits the schema whatever the input was: stand-ins and defaults take the place of all that is `doubtful`. */
    description: ClusterDescription;
    errors: Problem[];
    /** Slips of typing or pasting in values that pass. */
    warnings: Problem[];
    /** The paths of values that are wrong or not yet known. */
    doubtful: string[];
}

/** A place in the input, as people read it (`nodes.a.roles[0]`) and as a pattern (`nodes.*.roles.*`). */
interface Place {
    path: string;
    pattern: string;
}

/** A few aliases or a loop can repeat one slip a million times. */
const mostErrors = 1000;

const join = (parent: string, key: string) => (parent === "" ? key : `${parent}.${key}`);
const definition = (schema: Schema) => (schema as z.core.$ZodTypes)._zod.def;
const isOptional = (schema: Schema) => definition(schema).type === "optional";

function isMapping(value: unknown): value is Record<string, unknown> {
    return Object.prototype.toString.call(value) === "[object Object]";
}

/** The paths of the keys in a group and in the groups inside it. */
function keyPaths(schema: Schema, parent = ""): string[] {
    const def = definition(schema);
    if (def.type === "optional") return keyPaths(def.innerType, parent);
    if (def.type !== "object") return [];
    return Object.entries(def.shape).flatMap(([key, inner]) => [
        join(parent, key),
        ...keyPaths(inner, join(parent, key)),
    ]);
}

let allKeyPaths: string[] | undefined;

function adviceForUnknown(key: string, place: Place, siblings: string[]): { advice: string; meant?: string } {
    const meant = nearest(key, siblings);
    if (meant) return { advice: `did you mean "${meant}"?`, meant };

    // A real key at the wrong depth, such as `bindPort`, `etcd_prefix` or `etcd.servers`.
    allKeyPaths ??= keyPaths(argumentSchema);
    const lastKey = (path: string) => path.slice(path.lastIndexOf(".") + 1);
    const elsewhere =
        allKeyPaths.find((path) => lastKey(path) === key && !place.pattern.includes("*")) ??
        nearest(join(place.pattern, key), allKeyPaths);
    if (elsewhere) return { advice: `did you mean "${elsewhere}"?` };
    return {
        advice:
            place.path === ""
                ? 'see the reference of arguments. In a file, a key of your own, as for an anchor, starts with "x-"'
                : `the keys here are ${siblings.join(", ")}`,
    };
}

/** A string that holds a mapping or a list was meant to be one. */
const notA = (message: string, input: unknown) =>
    withCause(message, typeof input === "string" ? slipInStructure(input) : undefined);

/** The schema's own message, and the slip behind it unless that names one. */
function refusalOf(schema: Schema, input: unknown, { issues }: z.core.$ZodError): string {
    const message = issues[0]?.message ?? "";
    if (typeof input !== "string" || message.includes(". It ")) return message;
    const asGiven = (text: string) => (definition(schema).type === "number" ? Number(text) : text);
    return withCause(
        message,
        slipInRefused(input, (text) => z.safeParse(schema, asGiven(text)).success),
    );
}

/**
 * Walks the input along the schema, and lets zod judge each value. Parsing the whole at once would give either
 * problems or a result; the rules between arguments need a result even when there are problems.
 */
class Reader {
    readonly errors: Problem[] = [];
    readonly warnings: Problem[] = [];
    readonly doubtful: string[] = [];
    private serial = 0;
    /** A program that builds thousands of nodes makes the same slip in each. */
    private readonly advice = new Map<string, ReturnType<typeof adviceForUnknown>>();

    constructor(private readonly allowUnknown: boolean) {}

    get hasGivenUp(): boolean {
        return this.errors.length >= mostErrors;
    }

    read(schema: Schema, input: unknown, place: Place): unknown {
        if (this.hasGivenUp) return undefined;
        const def = definition(schema);
        if (def.type === "optional") {
            return input === undefined || input === null ? undefined : this.read(def.innerType, input, place);
        }
        if (input === unknownValue && this.allowUnknown) {
            if (traitsOf(schema).output) return this.replace(schema, place);
            return this.replace(schema, place, "must be a plain value, not an Output or a promise");
        }
        switch (def.type) {
            case "object":
                if (isMapping(input)) return this.readGroup(def.shape, input, place);
                return this.replace(
                    schema,
                    place,
                    notA(`${place.path ? "" : "the arguments "}must be a mapping of keys to values`, input),
                );
            case "record":
                if (isMapping(input)) return this.readMap(def.keyType, def.valueType, input, place);
                return this.replace(schema, place, notA("must be a mapping by name", input));
            case "array":
                if (!Array.isArray(input))
                    return this.replace(schema, place, notA("must be a list, even for one item", input));
                return Array.from(input, (item: unknown, index) =>
                    this.read(def.element, item, { path: `${place.path}[${index}]`, pattern: `${place.pattern}.*` }),
                );
            default:
                return this.readValue(schema, input, place);
        }
    }

    private readValue(schema: Schema, input: unknown, place: Place): unknown {
        const result = z.safeParse(schema, input);
        if (!result.success) return this.replace(schema, place, refusalOf(schema, input, result.error));
        const slip = typeof result.data === "string" && traitsOf(schema).slip?.(result.data);
        if (slip) this.warnings.push({ path: place.path, message: slip });
        return result.data;
    }

    private readGroup(shape: Readonly<Record<string, Schema>>, input: Record<string, unknown>, place: Place) {
        const placeOf = (key: string) => ({ path: join(place.path, key), pattern: join(place.pattern, key) });
        const misspelt = new Set<string | undefined>();
        for (const key of Object.keys(input)) {
            if (this.hasGivenUp) break;
            if (Object.hasOwn(shape, key) || input[key] === undefined) continue;
            const { pattern } = placeOf(key);
            const { advice, meant } = this.advice.get(pattern) ?? adviceForUnknown(key, place, Object.keys(shape));
            this.advice.set(pattern, { advice, meant });
            this.errors.push({
                path: join(place.path, printableKey(key)),
                message: withCause(`unknown key: ${advice}`, oddCharacter(key)),
            });
            misspelt.add(meant);
        }

        const result: Record<string, unknown> = {};
        for (const [key, schema] of Object.entries(shape)) {
            const given = Object.hasOwn(input, key) ? (input[key] ?? undefined) : undefined;
            let value: unknown;
            if (given !== undefined) value = this.read(schema, given, placeOf(key));
            else if (misspelt.has(key)) value = this.replace(schema, placeOf(key));
            else if (!isOptional(schema)) value = this.replace(schema, placeOf(key), this.missing(schema));
            if (value !== undefined) result[key] = value;
        }
        return result;
    }

    private readMap(keys: Schema, values: Schema, input: Record<string, unknown>, place: Place) {
        const result: Record<string, unknown> = {};
        for (const [key, given] of Object.entries(input)) {
            if (this.hasGivenUp) break;
            // Every key of a pool is optional, so `general:` in YAML declares one. Elsewhere null means unset.
            const item = given === null && definition(values).type === "object" ? {} : given;
            if (item === undefined || item === null) continue;
            const { error } = z.safeParse(keys, key);
            const refusal = error && refusalOf(keys, key, error);
            const inner = { path: join(place.path, refusal ? printableKey(key) : key), pattern: `${place.pattern}.*` };
            const value = this.read(values, item, inner);
            if (refusal) {
                this.errors.push({ path: inner.path, message: `the name ${refusal}` });
                this.doubtful.push(inner.path);
            } else if (value !== undefined) result[key] = value;
        }
        return result;
    }

    private missing(schema: Schema): string {
        if (definition(schema).type === "array") return "is required: give a list";
        return `is required, and ${z.safeParse(schema, undefined).error?.issues[0]?.message}`;
    }

    private replace(schema: Schema, { path }: Place, message?: string): unknown {
        if (message) this.errors.push({ path, message });
        this.doubtful.push(path);
        return this.standIn(schema);
    }

    private standIn(schema: Schema): unknown {
        const def = definition(schema);
        switch (def.type) {
            case "optional":
                return undefined;
            case "object":
                return Object.fromEntries(
                    Object.entries(def.shape)
                        .filter(([, inner]) => !isOptional(inner))
                        .map(([key, inner]) => [key, this.standIn(inner)]),
                );
            case "record":
                return {};
            case "array":
                return [this.standIn(def.element)];
            default:
                return traitsOf(schema).standIn?.(++this.serial);
        }
    }
}

/** Checks each value by itself and copies it in canonical form. `null` counts as unset. */
export function readArguments(input: unknown, { allowUnknown }: { allowUnknown: boolean }): Reading {
    const reader = new Reader(allowUnknown);
    const description = reader.read(argumentSchema, input, { path: "", pattern: "" }) as ClusterDescription;
    const { errors, warnings, doubtful } = reader;
    if (!reader.hasGivenUp) return { description, errors, warnings: abridged(warnings), doubtful };
    const stop = { path: "", message: `Checking stopped after ${mostErrors} problems.` };
    return { ...readArguments(undefined, { allowUnknown }), errors: [...errors, stop] };
}
