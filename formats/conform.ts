import { definitionOf, memberOf, type Schema } from "../core/settings/traits";
import { argumentSchema } from "../core/settings/schema";
import { labelValue } from "../core/settings/values";
import { isMap, type Data } from "./data";

/** Unset for anything but a decimal number. A leading zero is octal to some programs, so it does not count. */
export function toNumber(value: unknown): number | undefined {
    if (typeof value === "number") return value;
    return typeof value === "string" && /^[-+]?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(value)
        ? Number(value)
        : undefined;
}

/** Takes the spellings of YAML 1.1 and of Terraform. */
export function toBoolean(value: unknown): boolean | undefined {
    if (typeof value === "object" || value === undefined) return undefined;
    if (/^(true|yes|on|1)$/i.test(String(value))) return true;
    return /^(false|no|off|0)$/i.test(String(value)) ? false : undefined;
}

export const kindOf = (schema: Schema | undefined) => schema && definitionOf(schema).type;

/** Top-level keys that are the file's own: places for anchors, and the schema that an editor uses. */
export const isOwnKey = (key: string) => key.startsWith("x-") || key === "$schema";

/** What a key with nothing after it means. Unset where it counts as left out. */
export function emptyValue(parent: Schema | undefined, key: string): unknown {
    const schema = memberOf(parent, key);
    // An unknown key stays, for validation to report.
    if (!schema) return null;
    if (schema === labelValue) return "";
    return kindOf(parent) === "record" && kindOf(schema) === "object" ? {} : undefined;
}

/** Nothing says what type it should have, so it keeps its own. Masks of bits are usually written in hexadecimal. */
function freeForm(value: unknown): unknown {
    return typeof value === "string" && /^0x[\da-f]{1,8}$/i.test(value) ? Number(value) : structuredClone(value);
}

function conformTo(schema: Schema | undefined, value: unknown): unknown {
    if (value === null || value === undefined) return value;
    if (kindOf(schema) === "unknown") return freeForm(value);
    if (Array.isArray(value)) return value.map((item, index) => conformTo(memberOf(schema, index), item));
    if (isMap(value)) {
        const entries = Object.entries(value)
            .filter(([key]) => schema !== argumentSchema || !isOwnKey(key))
            .map(([key, item]) => [
                key,
                item === undefined ? emptyValue(schema, key) : conformTo(memberOf(schema, key), item),
            ]);
        return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
    }
    if (kindOf(schema) === "number") return toNumber(value) ?? value;
    return kindOf(schema) === "boolean" ? (toBoolean(value) ?? value) : String(value);
}

/**
 * Gives each plain value the type of its argument: `"1450"` for a number, `123456` for a token. A value that does not
 * convert stays as it is, for validation to report. The result shares nothing with `args`.
 */
export function conform(args: Data): Data {
    return conformTo(argumentSchema, args) as Data;
}
