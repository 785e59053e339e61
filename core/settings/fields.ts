import * as z from "zod/mini";
import { slipInAccepted, slipInNumber, withCause } from "./slips";

// The building blocks of the schema. No message here or in values.ts quotes the value that it refuses,
// because a secret that was pasted in the wrong place would end up in a log.

export type Schema = z.core.$ZodType;

/** Makes a valid, harmless value. Different numbers give different values wherever duplicates are refused. */
export type StandIn = (serial: number) => unknown;

/** What takes the place of a value that is wrong or not yet known, so that everything else can still be checked. */
export const standIns = new WeakMap<Schema, StandIn>();

/** Finds what is probably not meant in a text that passes. Its answer completes "It …". */
export const slipFinders = new WeakMap<Schema, (text: string) => string | undefined>();

/** What a schema is, whether or not it is optional. */
export function definitionOf(schema: Schema): z.core.$ZodTypes["_zod"]["def"] {
    const { def } = (schema as z.core.$ZodTypes)._zod;
    return def.type === "optional" ? definitionOf(def.innerType) : def;
}

/** The schema of one key or item. Unset for a key that the schema does not have. */
export function memberOf(schema: Schema | undefined, key: string | number): Schema | undefined {
    const def = schema && definitionOf(schema);
    if (typeof key === "number") return def?.type === "array" ? def.element : undefined;
    if (def?.type === "record") return def.valueType;
    return def?.type === "object" && Object.hasOwn(def.shape, key) ? def.shape[key] : undefined;
}

export interface TextFormat {
    /** Completes "must be …". */
    expected: string;
    /** Editors check this too, through the JSON Schema. */
    pattern?: RegExp;
    /** What a pattern cannot say. It returns true, false, or a better message than `expected` gives. */
    test?: (text: string) => boolean | string;
    canonical?: (text: string) => string;
    /** It is a document or a command, in which quotes, blanks and placeholders have their own meaning. */
    code?: boolean;
    /** A slip that only this kind of text can have, and that gets a warning. */
    slip?: (text: string) => string | undefined;
    /** Leave it out for an optional argument that can fall back on its default. */
    standIn?: string | ((serial: number) => string);
}

export function text({ expected, pattern, test, canonical, code = false, slip, standIn }: TextFormat) {
    const message = `must be ${expected}`;
    const checks: z.core.$ZodCheck<string>[] = [];
    if (pattern) checks.push(z.regex(pattern, { error: message, abort: true }));
    if (test || canonical) {
        checks.push(
            z.check<string>((payload) => {
                const verdict = test?.(payload.value) ?? true;
                if (verdict === true) payload.value = canonical?.(payload.value) ?? payload.value;
                else payload.issues.push({ code: "custom", input: payload.value, message: verdict || message });
            }),
        );
    }
    const schema = z
        .string({
            error: ({ input }) =>
                typeof input === "number" || typeof input === "boolean"
                    ? `${message}, as text: put it in quotes`
                    : message,
        })
        .check(...checks);
    slipFinders.set(schema, (value) => slipInAccepted(value, code) ?? slip?.(value));
    if (standIn !== undefined) standIns.set(schema, typeof standIn === "string" ? () => standIn : standIn);
    return schema;
}

export function whole(minimum: number, maximum: number, what = "a whole number") {
    const message = `must be ${what} from ${minimum} to ${maximum}`;
    const forText = (input: string) =>
        /^-?(0|[1-9]\d*)$/.test(input) ? `${message}, without quotes` : withCause(message, slipInNumber(input));
    return z
        .int({ error: ({ input }) => (typeof input === "string" ? forText(input) : message) })
        .check(z.gte(minimum, message), z.lte(maximum, message));
}

/** `others` has advice for choices that people know from elsewhere. */
export function oneOf<const Value extends string>(
    values: Record<string, Value> | Value[],
    others: Record<string, string> = {},
) {
    const list = Object.values(values);
    const message = `must be one of ${list.map((value) => `"${value}"`).join(", ")}`;
    return z.enum(list, {
        error: ({ input }) =>
            typeof input === "string" && Object.hasOwn(others, input) ? `${message}. ${others[input]}` : message,
    });
}

/** Gives a stand-in to a number or a choice that has no default to fall back on. */
export function withStandIn<S extends Schema>(schema: S, value: z.output<S>): S {
    standIns.set(schema, () => value);
    return schema;
}

export const flag = z.boolean({
    error: ({ input }) => `must be true or false${input === "true" || input === "false" ? ", without quotes" : ""}`,
});

export const list = z.array;
export const map = z.record;

type Optionals<Shape extends Record<string, Schema>> = { [Key in keyof Shape]: z.ZodMiniOptional<Shape[Key]> };

/** An object with required and optional keys, and no others. */
export function group<Required extends Record<string, Schema>, Optional extends Record<string, Schema>>(
    required: Required,
    optional: Optional,
) {
    const optionals = Object.entries(optional).map(([key, schema]) => [key, z.optional(schema)]);
    return z.strictObject({ ...required, ...(Object.fromEntries(optionals) as Optionals<Optional>) });
}

/** An object whose keys are all optional. */
export function options<Optional extends Record<string, Schema>>(optional: Optional) {
    return group({}, optional);
}
