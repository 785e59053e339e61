import { Composer, isAlias, isMap as isMapNode, isScalar, isSeq, Lexer, LineCounter, Parser } from "yaml";
import type { CST, ErrorCode, ParsedNode, Scalar, YAMLMap } from "yaml";
import type { Problem } from "../core/problems";
import { isMap, refuse, valueAt, type Data, type Located } from "./data";
import { limits, tooDeep, weightOf } from "./limits";
import { pastingSlip } from "./text";

export interface YamlDocument extends Located {
    /** Repeated keys and unknown tags. Airship's tools take them in their stride; other formats refuse them. */
    doubts: Problem[];
}

// The parser's own messages can quote the line, which may hold a key.
const causes: Partial<Record<ErrorCode, string>> = {
    BAD_INDENT: "The indentation does not match the lines above, or a bracket is left open.",
    TAB_AS_INDENT: "YAML is indented with spaces, not tabs.",
    BAD_DQ_ESCAPE: "A backslash in double quotes starts no known escape. Double it.",
    BAD_SCALAR_START: "A value that starts with this character needs quotes.",
    BLOCK_AS_IMPLICIT_KEY: "A value that holds `: ` needs quotes, or the next line is indented too far.",
    MULTILINE_IMPLICIT_KEY: "A key needs a colon and a space after it.",
    MISSING_CHAR: "A quote, bracket, comma, colon or dash is missing, or the indentation is off.",
    UNEXPECTED_TOKEN: "Something stands where it cannot: check the quotes, brackets, commas and indentation.",
};

/**
 * Only what prints back as it was written becomes a number or a boolean. So `String(value)` always gives the
 * file's own text, and `012345`, `1.30` and `no` are not lost. A key with nothing after it has no value at all.
 */
function scalarValue(node: Scalar.Parsed): unknown {
    const text = node.source;
    if (node.type !== "PLAIN" || node.tag?.endsWith(":str")) return text;
    if (text === "") return undefined;
    if (/^(~|null|Null|NULL)$/.test(text)) return null;
    if (text === "true" || text === "false") return text === "true";
    return /^-?\d/.test(text) && String(Number(text)) === text ? Number(text) : text;
}

interface Anchored {
    value: unknown;
    weight: number;
    height: number;
}

/** Turns one file's nodes into plain data. Aliases share their anchor's value, so readers must not change it. */
class Converter {
    private readonly offsets = new WeakMap<object, Map<string | number, number>>();
    private anchors = new Map<string, Anchored>();
    private doubts: Problem[] = [];
    private weight = 0;
    private aliased = 0;
    private deepest = 0;

    constructor(private readonly at: (offset: number) => string) {}

    document(root: ParsedNode): YamlDocument {
        this.anchors = new Map();
        this.doubts = [];
        const value = this.convert(root, 0);
        const start = root.range[0];
        return { value, doubts: this.doubts, place: (path = []) => this.at(this.offsetOf(value, path) ?? start) };
    }

    private offsetOf(value: unknown, [step, ...rest]: (string | number)[]): number | undefined {
        if (step === undefined || typeof value !== "object" || value === null) return undefined;
        return this.offsetOf(valueAt(value, [step]), rest) ?? this.offsets.get(value)?.get(step);
    }

    private convert(node: ParsedNode | null, depth: number): unknown {
        if (node === null) return undefined;
        if (isAlias(node)) return this.expand(node.source, node.range[0], depth);
        if (depth > limits.nesting) refuse(this.at(node.range[0]), tooDeep);
        const before = { weight: this.weight, deepest: this.deepest };
        this.deepest = depth;
        let value = isScalar(node)
            ? scalarValue(node)
            : isSeq(node)
              ? this.list(node.items, depth)
              : this.map(node, depth);
        if (node.tag && !/^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/.test(node.tag)) {
            const message = "A value that starts with `!` is a YAML tag, which has no meaning here. Put it in quotes.";
            this.doubts.push({ path: this.at(node.range[0]), message });
            value = null;
        }
        this.weight += weightOf(value);
        if (node.anchor) {
            this.anchors.set(node.anchor, { value, weight: this.weight - before.weight, height: this.deepest - depth });
        }
        this.deepest = Math.max(this.deepest, before.deepest);
        return value;
    }

    private expand(name: string, offset: number, depth: number): unknown {
        const anchored = this.anchors.get(name);
        if (!anchored) {
            refuse(
                this.at(offset),
                "This alias has no complete anchor before it. If it is text with a `*`, put it in quotes.",
            );
        }
        this.weight += anchored.weight;
        this.aliased += anchored.weight;
        this.deepest = Math.max(this.deepest, depth + anchored.height);
        if (this.deepest > limits.nesting) refuse(this.at(offset), tooDeep);
        if (this.aliased > limits.aliasedValues) {
            refuse(
                this.at(offset),
                `The aliases expand to more than ${limits.aliasedValues} values, which is the limit.`,
            );
        }
        return anchored.value;
    }

    private list(items: ParsedNode[], depth: number): unknown[] {
        const list = items.map((item) => this.convert(item, depth + 1) ?? null);
        this.offsets.set(list, new Map(items.map((item, index) => [index, item.range[0]])));
        return list;
    }

    private map(node: YAMLMap.Parsed, depth: number): Data {
        const map: Data = {};
        const offsets = new Map<string, number>();
        for (const pair of node.items) {
            const offset = pair.key.range[0];
            if (isMapNode(pair.key) || isSeq(pair.key)) {
                refuse(this.at(offset), "A key must be text. If this is a template's placeholder, fill it in first.");
            }
            const key = String(this.convert(pair.key, depth + 1) ?? (isScalar(pair.key) ? pair.key.source : ""));
            const plain = isScalar(pair.key) && pair.key.type === "PLAIN";
            if (key === "__proto__") refuse(this.at(offset), "`__proto__` cannot be a key. Rename it.");
            if (plain && node.flow && /^\/[/*]/.test(key))
                refuse(this.at(offset), "JSON has no comments. Remove this one.");
            const value = this.convert(pair.value, depth + 1);
            if (plain && key === "<<") {
                for (const base of [value].flat()) {
                    if (!isMap(base)) refuse(this.at(offset), "`<<` takes a map, or a list of maps.");
                    for (const name of Object.keys(base)) if (!Object.hasOwn(map, name)) map[name] = base[name];
                }
                continue;
            }
            const first = offsets.get(key);
            if (first !== undefined) {
                this.doubts.push({
                    path: this.at(offset),
                    message: `This key is also set at ${this.at(first)}. Keep one.`,
                });
            }
            offsets.set(key, offset);
            map[key] = value;
        }
        this.offsets.set(map, offsets);
        return map;
    }
}

/** The documents of a YAML or JSON text, without the empty ones. `firstLine` is where the text starts in its file. */
export function parseYaml(text: string, file: string, firstLine = 1): YamlDocument[] {
    const lines = new LineCounter();
    lines.addNewLine(0);
    const at = (offset: number) => `${file}:${lines.linePos(offset).line + firstLine - 1}`;

    // Feeding the parser by hand lets us stop at the first level too many, not at the end of the file.
    function* tokens(): Generator<CST.Token> {
        const parser = new Parser(lines.addNewLine);
        for (const lexeme of new Lexer().lex(text)) {
            yield* parser.next(lexeme);
            if (parser.stack.length > limits.nesting + 2) refuse(at(parser.offset), tooDeep);
        }
        yield* parser.end();
    }

    const converter = new Converter(at);
    const documents: YamlDocument[] = [];
    // The library's own check for repeated keys takes quadratic time.
    const composer = new Composer({ schema: "failsafe", uniqueKeys: false, resolveKnownTags: false });
    for (const { errors, contents } of composer.compose(tokens(), true, text.length)) {
        const [error] = errors;
        if (error) {
            const cause = pastingSlip(text, lines.linePos(error.pos[0]).line) ?? causes[error.code] ?? "";
            refuse(at(error.pos[0]), `This is not valid YAML or JSON. ${cause}`.trim());
        }
        const document = contents && converter.document(contents);
        if (document && (document.doubts.length > 0 || (document.value ?? null) !== null)) documents.push(document);
    }
    return documents;
}
