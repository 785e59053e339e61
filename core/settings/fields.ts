import * as z from "zod/mini";
import { slipInAccepted, slipInNumber, withCause } from "./slips";
import { type Context, type FieldTraits, type Schema, type Secrecy, withTraits } from "./traits";

// The building blocks of the schema. No message here or in values.ts quotes the value that it refuses,
// because a secret that was pasted in the wrong place would end up in a log.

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

export function text(
    secrecy: Secrecy,
    { expected, pattern, test, canonical, code = false, slip, standIn }: TextFormat,
) {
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
    return withTraits(schema, {
        secrecy,
        slip: (value) => slipInAccepted(value, code) ?? slip?.(value),
        standIn: typeof standIn === "string" ? () => standIn : standIn,
    });
}

export function whole(minimum: number, maximum: number, what = "a whole number") {
    return wholeBetween(minimum, maximum, `must be ${what} from ${minimum} to ${maximum}`);
}

export function wholeBetween(minimum: number, maximum: number, message: string) {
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
export function withStandIn<S extends z.ZodMiniType>(schema: S, value: z.output<S>): S {
    return withTraits(schema, { standIn: () => value });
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

/** Tells `Filled` that a field always has a value. It exists only as a type. */
export interface Defaulted {
    readonly "~defaulted": true;
}

type Default<Value> = { default: Value | ((context: Context) => Value) };

/** An argument: a kind of value, and all else that is known of it. It keeps the traits that `schema` has. */
export function field<S extends z.ZodMiniType>(
    schema: S,
    traits: Omit<FieldTraits<z.output<S>>, "default"> & Default<z.output<S>>,
): S & Defaulted;
export function field<S extends z.ZodMiniType>(schema: S, traits: FieldTraits<z.output<S>>): S;
export function field(schema: z.ZodMiniType, traits: FieldTraits<unknown>): z.ZodMiniType {
    return withTraits(schema, traits);
}

/** An object whose keys are all optional, and whose defaults apply even when it is left out. */
export function section<Optional extends Record<string, Schema>>(optional: Optional) {
    const schema = options(optional);
    return withTraits(schema, { default: {} }) as typeof schema & Defaulted;
}

/** `Input<T>`. */
export function orOutput<S extends z.ZodMiniType>(schema: S): S {
    return withTraits(schema, { output: true });
}

/** `Input<Input<T>[]>`. */
export function outputList<S extends z.ZodMiniType>(item: S) {
    return orOutput(list(orOutput(item)));
}

type MayBeMissing<S> = S extends { def: { innerType: infer Inner } } ? (Inner extends Defaulted ? false : true) : false;

type FilledGroup<Shape> = {
    [Key in keyof Shape as MayBeMissing<Shape[Key]> extends true ? never : Key]: Filled<Shape[Key]>;
} & {
    [Key in keyof Shape as MayBeMissing<Shape[Key]> extends true ? Key : never]?: Filled<Shape[Key]>;
};

/** A schema's value with every default filled in. */
export type Filled<S> = S extends { def: { innerType: infer Inner } }
    ? Filled<Inner>
    : S extends { def: { shape: infer Shape } }
      ? { [Key in keyof FilledGroup<Shape>]: FilledGroup<Shape>[Key] }
      : S extends { def: { element: infer Item } }
        ? Filled<Item>[]
        : S extends { def: { valueType: infer Item } }
          ? Record<string, Filled<Item>>
          : z.output<S>;
