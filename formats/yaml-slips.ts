// Valid YAML that says something other than its writer meant.
import { printableKey } from "../core/settings/mask";

/** Where a scalar without quotes stands in its text. */
export interface Span {
    start: number;
    end: number;
}

export interface Slip {
    message: string;
    /** It loses a value, whatever was meant. */
    certain?: boolean;
}

const quoteIt = "In brackets a comma ends a value, so put a value that holds one in quotes.";

/** A key in braces that has no value. `before` is the value ahead of it, if that has no quotes. */
export function slipOfLoneKey(text: string, { start, end }: Span, before?: Span): Slip | undefined {
    const key = text.slice(start, end);
    const hasColon = /^\s*:/.test(text.slice(end, end + 20));
    if (hasColon && !key.endsWith(":")) return undefined;
    if (!before && !/[:=\s]/.test(key)) return undefined;
    const lone = `\`${printableKey(key)}\` is read as a key without a value.`;
    if (before && start === before.end + 1) return { message: `${lone} ${quoteIt}`, certain: true };
    if (/[:=\s]/.test(key))
        return {
            message: `${lone} A key needs a colon and a space after it.${before ? ` ${quoteIt}` : ""}`,
            certain: true,
        };
    return { message: `${lone} ${quoteIt}` };
}

/** An item in square brackets that is the rest of the flag before it, as in `[--plugins=A,B]`. */
export function slipOfItem(text: string, item: Span, before: Span): Slip | undefined {
    const splitsFlag =
        item.start === before.end + 1 &&
        text[item.start] !== "-" &&
        /^--.*=/.test(text.slice(before.start, before.end));
    return splitsFlag ? { message: `A flag is split in two here. ${quoteIt}` } : undefined;
}

/** A value that runs on into the next line, unless a program has folded it there for its length. */
export function slipOfScalar(text: string, { start, end }: Span): Slip | undefined {
    const [first = "", second] = text.slice(start, end).split(/\n\s*/, 2);
    if (second === undefined) return undefined;
    if (first.length + second.length > 50 && !/^-|^[\w.-]+[:=]/.test(second) && /\s/.test(first + second))
        return undefined;
    return {
        message:
            "This value goes on in the next line, and the two are joined with a space. " +
            "If that line is an item or a key of its own, check its dash, colon and indentation.",
    };
}
