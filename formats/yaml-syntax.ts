// From text to the parser's events, or to a message that names the cause.
import { YAMLException, type Event } from "js-yaml";
import { parseDocuments } from "../core/yaml-events";
import { refuse } from "./data";
import { limits, tooDeep } from "./limits";
import { pastingSlip } from "./text";

/** Counts what can begin a value or a document, also inside text. It stops one past `most`. */
export function countMarks(text: string, most: number): number {
    const mark = /[\n,:[{]|[-?](?=\s)/g;
    let count = 0;
    while (count <= most && mark.test(text)) count++;
    return count;
}

export function tooManyMarks(most: number, what: string): string {
    return `It has more than ${most} lines, commas, colons, brackets and list items together, the limit for ${what}.`;
}

// The parser's own messages can quote the line, which may hold a key.
const reasons: [RegExp, string][] = [
    [/^tab /, "YAML is indented with spaces, not tabs."],
    [/escape|hexadecimal|code point/, "A backslash in double quotes starts no known escape. Double it."],
    [/quoted scalar/, "A quote is left open."],
    [/deficient|flow collection$/, "A bracket or a quote is left open, or the lines inside it are not indented."],
    [/missed comma/, "A comma or a closing bracket is missing, or a value in brackets needs quotes."],
    [/found ','/, "There is a comma too many."],
    [/implicit key|after a mapping key|key-value separator/, "A key needs a colon and a space after it."],
    [/tag/i, "A value that starts with `!` is a YAML tag. Put it in quotes."],
    [/alias|anchor/, "A value that starts with `*` or `&` needs quotes."],
];

/** Slips that a parser notices only on the next line, or calls something else. */
const slips: [RegExp, string][] = [
    [/^ *(- +)?[\w./-]+:(?!\/\/)[^\s:](?!.*:( |$))/, "A key needs a colon and a space after it."],
    [/^ *[\w.-]+ *=/, "A key takes a colon and a space after it, not `=`."],
    [/^ *-[^\s-]/, "A list's dash needs a space after it."],
    [/^[^"'#]*(: |- )("[^"]*|'[^']*)$/, "A quote is left open."],
    [/^ *[\w.-]+: +[@`%]/, "A value that starts with this character needs quotes."],
    [/^ *[\w.-]+: +[^\s"'[{#][^#]*:( |$)/, "A value that holds `: ` needs quotes, and each key its own line."],
];

/** The line to blame, which may lie before the one where the parser gave up, and the cause. */
function diagnose(text: string, failed: number, reason: string): [line: number, cause: string] {
    const lines = text.split("\n", failed).map((line) => line.slice(0, 1000));
    const comment = lines.findIndex((line) => /(^\s*|[",[\]{}]\s+)\/[/*]/.test(line));
    if (comment >= 0 && (/^\s*[/[{]/.test(text) || comment >= failed - 2))
        return [comment + 1, "JSON has no comments, and those of YAML start with #."];
    const known = reasons.find(([pattern]) => pattern.test(reason))?.[1];
    const before = lines.slice(0, -1).findLastIndex((line) => !/^\s*(#|$)/.test(line)) + 1;
    for (const line of /^tab |escape/.test(reason) ? [] : [failed, before]) {
        const cause = pastingSlip(text, line) ?? slips.find(([pattern]) => pattern.test(lines[line - 1] ?? ""))?.[1];
        if (cause) return [line, cause];
    }
    return [failed, known ?? "The indentation does not match the lines above, or a quote, bracket or dash is amiss."];
}

/** The events of each document, and the text that their offsets refer to. Its lines are those of the given one. */
export function eventsOf(given: string, file: string, firstLine: number): { documents: Event[][]; text: string } {
    if (countMarks(given, limits.fileMarks) > limits.fileMarks) refuse(file, tooManyMarks(limits.fileMarks, "a file"));
    const { text, parsed } = parseDocuments(given, limits.nesting + 3);
    if (!(parsed instanceof YAMLException)) return { documents: parsed, text };
    const failed = (parsed.mark?.line ?? 0) + 1;
    if (parsed.reason.includes("maxDepth")) refuse(`${file}:${failed + firstLine - 1}`, tooDeep);
    const [line, cause] = diagnose(text, failed, parsed.reason);
    return refuse(`${file}:${line + firstLine - 1}`, `This is not valid YAML or JSON. ${cause}`);
}
