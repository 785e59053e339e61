// YAML as Kubernetes's programs read it, which is neither 1.1 nor 1.2: sigs.k8s.io/yaml turns it into JSON.
import { isAlias, isMap, isScalar, isSeq, LineCounter, parseAllDocuments } from "yaml";
import type { ParsedNode, ScalarTag, YAMLMap } from "yaml";
import { isMap as isPlainMap } from "./data";

export interface KubernetesYaml {
    /** The documents that could be read, as JSON's kinds of value. Empty ones are left out. */
    documents: { value: unknown; line: number }[];
    /** Each is `line 3 <cause>; <remedy>`. None quotes the text, which may hold a Secret. */
    faults: string[];
}

function scalar(tag: string, test: RegExp, resolve: (text: string) => unknown): ScalarTag {
    return { tag: `tag:yaml.org,2002:${tag}`, default: true, test, resolve };
}

function integer(text: string): bigint {
    const digits = text.replace(/[-+_]/g, "").replace(/^0(?=\d)/, "0o");
    return text.startsWith("-") ? -BigInt(digits) : BigInt(digits);
}

/** Where Go's reader differs from YAML 1.2: `yes` is true, `0644` is octal and `1_000` is a number. */
export const kubernetesScalars = [
    scalar("bool", /^(?:[Yy]|[Yy]es|YES|[Oo]n|ON)$/, () => true),
    scalar("bool", /^(?:[Nn]|[Nn]o|NO|[Oo]ff|OFF)$/, () => false),
    scalar("int", /^[-+]?(?:0x_*[\da-f][\da-f_]*|0o_*[0-7][0-7_]*|0b_*[01][01_]*|0[0-7_]*|[1-9][\d_]*)$/i, integer),
    scalar("float", /^[-+]?\d[\d_]*(?:\.[\d_]*)?(?:e[-+]?\d[\d_]*)?$/i, (text) => Number(text.replaceAll("_", ""))),
];

const deepest = 200;
/** How many values the aliases of one text may stand for. */
const aliasBudget = 200_000;

class Fault extends Error {
    constructor(
        readonly node: ParsedNode,
        message: string,
    ) {
        super(message);
    }
}

/** The library's own conversion takes quadratic time over keys and aliases, and merges in another order than Go. */
class Converter {
    private readonly anchors = new Map<string, ParsedNode>();
    private readonly targets = new Map<ParsedNode, ParsedNode | undefined>();
    private copied = 0;

    constructor(private readonly exactIntegers: boolean) {}

    value(node: ParsedNode | null, depth = 0, alias?: ParsedNode): unknown {
        if (node === null) return null;
        // The depth also ends the walk of an alias that holds itself.
        if (alias && (depth > deepest || ++this.copied > aliasBudget)) {
            throw new Fault(alias, "has an alias that expands too far; write the value out");
        }
        if (depth > deepest) throw new Fault(node, `is nested more than ${deepest} deep; flatten it`);
        if (isAlias(node)) {
            if (!alias) this.targets.set(node, this.anchors.get(node.source));
            const target = this.targets.get(node);
            if (!target) throw new Fault(node, "has an alias that is undefined; write the value out, or quote it");
            return this.value(target, depth, alias ?? node);
        }
        if (node.anchor && !alias) this.anchors.set(node.anchor, node);
        const inner = (child: ParsedNode | null) => this.value(child, depth + 1, alias);
        if (isMap(node)) return this.map(node, inner);
        if (isSeq(node)) return node.items.map(inner);

        const { value } = node;
        if (typeof value === "bigint" && this.exactIntegers && !Number.isSafeInteger(Number(value))) return value;
        const plain = typeof value === "bigint" ? Number(value) : value;
        if (typeof plain === "number" ? Number.isFinite(plain) : typeof plain !== "object" || !plain) return plain;
        throw new Fault(node, "holds a value that JSON cannot, such as .inf; quote it");
    }

    private map(node: YAMLMap.Parsed, inner: (child: ParsedNode | null) => unknown): Record<string, unknown> {
        const entries = new Map<string, unknown>();
        const own = new Set<string>();
        for (const { key, value } of node.items) {
            if (isScalar(key) && key.type === "PLAIN" && key.value === "<<") {
                // A merge replaces the keys above it. Of several maps, the first wins.
                for (const source of [inner(value)].flat().reverse()) {
                    if (!isPlainMap(source)) throw new Fault(key, "merges what is no map; give << an alias of a map");
                    for (const [name, item] of Object.entries(source)) entries.set(name, item);
                }
                continue;
            }
            const name = inner(key);
            if (typeof name === "object") throw new Fault(key, "has a key that is not text; quote it");
            if (own.has(String(name))) throw new Fault(key, "is not valid YAML (duplicate key); keep one of the two");
            own.add(String(name));
            entries.set(String(name), inner(value));
        }
        return Object.fromEntries(entries);
    }

    endDocument(): void {
        this.anchors.clear();
    }
}

/**
 * Reads a stream of documents, in time linear in its length. With `exactIntegers`, an integer that a number cannot
 * hold is a `bigint`, which `toYaml` writes and `JSON.stringify` refuses.
 */
export function readKubernetesYaml(text: string, { exactIntegers = false } = {}): KubernetesYaml {
    const read: KubernetesYaml = { documents: [], faults: [] };
    const lineCounter = new LineCounter();
    const lineAt = (offset: number) => lineCounter.linePos(offset).line;
    const converter = new Converter(exactIntegers);
    const documents = parseAllDocuments(text, {
        schema: "core",
        customTags: (tags) => [...kubernetesScalars, ...tags],
        resolveKnownTags: false,
        merge: false,
        uniqueKeys: false,
        prettyErrors: false,
        logLevel: "error",
        lineCounter,
    });
    for (const { contents, errors, warnings } of documents) {
        const error = errors[0] ?? warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
        if (error) {
            const cause = error.code.toLowerCase().replaceAll("_", " ");
            read.faults.push(`line ${lineAt(error.pos[0])} is not valid YAML (${cause}); correct it`);
            continue;
        }
        try {
            const value = converter.value(contents);
            if (value !== null) read.documents.push({ value, line: lineAt(contents?.range[0] ?? 0) });
        } catch (fault) {
            if (!(fault instanceof Fault)) throw fault;
            read.faults.push(`line ${lineAt(fault.node.range[0])} ${fault.message}`);
        }
        converter.endDocument();
    }
    return read;
}

/** Reads a configuration file, of which a program takes one map. Empty text is an empty map. */
export function readKubernetesMap(text: string): { map: Record<string, unknown>; fault?: string } {
    const { documents, faults } = readKubernetesYaml(text, { exactIntegers: true });
    const [{ value, line } = { value: {}, line: 1 }, second] = documents;
    if (faults[0]) return { map: {}, fault: faults[0] };
    if (second) return { map: {}, fault: `line ${second.line} starts a second document, which is not read; join them` };
    if (isPlainMap(value)) return { map: value };
    return { map: {}, fault: `line ${line} is not a YAML map; give the text itself, in lines of "name: value"` };
}
