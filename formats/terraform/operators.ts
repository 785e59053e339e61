import { isDeepStrictEqual } from "node:util";
import { toBoolean } from "../conform";

/** A number literal. It keeps its digits, so that an unquoted token or version loses none. */
export class Numeral {
    constructor(readonly digits: string) {}
}

/** The value as arguments take it: digits that a number would not print back stay text. */
export function plain(value: unknown): unknown {
    if (!(value instanceof Numeral)) return value;
    return String(Number(value.digits)) === value.digits ? Number(value.digits) : value.digits;
}

/** NaN for anything that Terraform does not convert to a number. */
export function numberOf(value: unknown): number {
    const given = plain(value);
    return typeof given === "number" || (typeof given === "string" && /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(given))
        ? Number(given)
        : NaN;
}

/** Gives `undefined` for operands of the wrong type, and for a division by zero. */
type Operator = (left: unknown, right: unknown) => unknown;

const numeric =
    (apply: (a: number, b: number) => number | boolean): Operator =>
    (left, right) => {
        const [a, b] = [numberOf(left), numberOf(right)];
        const result = apply(a, b);
        return [a, b, Number(result)].every(Number.isFinite) ? result : undefined;
    };

const logical =
    (apply: (a: boolean, b: boolean) => boolean): Operator =>
    (left, right) => {
        const [a, b] = [toBoolean(left), toBoolean(right)];
        return a === undefined || b === undefined ? undefined : apply(a, b);
    };

const comparable = (value: unknown) => (value instanceof Numeral ? numberOf(value) : value);
const equal = (left: unknown, right: unknown) => isDeepStrictEqual(comparable(left), comparable(right));

/** HCL's binary operators, those that bind least first. */
export const operatorLevels: { pattern: RegExp; operators: Record<string, Operator> }[] = [
    { pattern: /\|\|/y, operators: { "||": logical((a, b) => a || b) } },
    { pattern: /&&/y, operators: { "&&": logical((a, b) => a && b) } },
    { pattern: /[=!]=/y, operators: { "==": equal, "!=": (a, b) => !equal(a, b) } },
    {
        pattern: /[<>]=?/y,
        operators: {
            "<": numeric((a, b) => a < b),
            "<=": numeric((a, b) => a <= b),
            ">": numeric((a, b) => a > b),
            ">=": numeric((a, b) => a >= b),
        },
    },
    { pattern: /[-+]/y, operators: { "+": numeric((a, b) => a + b), "-": numeric((a, b) => a - b) } },
    {
        pattern: /[*/%]/y,
        operators: { "*": numeric((a, b) => a * b), "/": numeric((a, b) => a / b), "%": numeric((a, b) => a % b) },
    },
];
