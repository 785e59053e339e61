// YAML as Kubernetes's programs read it, which is neither 1.1 nor 1.2: sigs.k8s.io/yaml turns it into JSON.
import { boolCoreTag, constructFromEvents, CORE_SCHEMA, defineMappingTag, defineSequenceTag } from "js-yaml";
import { floatCoreTag, intCoreTag, mergeTag, NOT_RESOLVED, YAMLException } from "js-yaml";
import type { Event, ScalarTagDefinition, Schema } from "js-yaml";
import { isMap } from "./data";
import { coreTag, Merged, orFault, parseDocuments, startOf, type NodeEvent } from "./yaml-events";

export interface KubernetesYaml {
    /** The documents that could be read, as JSON's kinds of value. Empty ones are left out. */
    documents: { value: unknown; line: number }[];
    /** Each is `line 3 <cause>; <remedy>`. None quotes the text, which may hold a Secret. */
    faults: string[];
}

const scalar = (kind: string, test: RegExp, resolve: (text: string) => unknown) => ({ kind, test, resolve });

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

function asGoReads(tag: ScalarTagDefinition): ScalarTagDefinition {
    const own = kubernetesScalars.filter(({ kind }) => coreTag(kind) === tag.tagName);
    return {
        ...tag,
        implicitFirstChars: null,
        resolve: (text, ...rest) =>
            own.find(({ test }) => test.test(text))?.resolve(text) ?? tag.resolve(text, ...rest),
    };
}

/** Room for 200 levels, as the parser counts them. */
const deepest = 203;
/** How many values the aliases of one text may stand for. */
const aliasBudget = 200_000;

const faults = {
    expansion: "starts a document with an alias that expands too far; write the value out",
    infinite: "holds a value that JSON cannot, such as .inf; quote it",
    key: "has a key that is not text; quote it",
    duplicate: "is not valid YAML (duplicate key); keep one of the two",
};

/** The library's own reasons can quote the text. */
const reasons: [RegExp, string][] = [
    [/^unidentified alias/, "has an alias that is undefined; write the value out, or quote it"],
    [/^recursive alias|^merge keys exceeded|^abnormal merge/, "has an alias that expands too far; write the value out"],
    [/^cannot merge/, "merges what is no map; give << an alias of a map"],
    [/^nesting/, "is nested more than 200 deep; flatten it"],
    [/tag/i, "is not valid YAML (a tag that is unknown or does not fit); remove it, or quote the value"],
];

function faultOf({ reason }: YAMLException): string {
    if (Object.values(faults).includes(reason)) return reason;
    return reasons.find(([pattern]) => pattern.test(reason))?.[1] ?? `is not valid YAML (${reason}); correct it`;
}

const isInfinite = (value: unknown) => typeof value === "number" && !Number.isFinite(value);

/** In Go a merge replaces the keys above it. Only among the maps of one `<<` does the first win. */
function goSchema(): Schema {
    let merge = 0;
    const countedMerge: ScalarTagDefinition = {
        ...mergeTag,
        resolve: (text) => (text === "<<" ? (merge++, text) : NOT_RESOLVED),
    };
    const map = defineMappingTag(coreTag("map"), {
        create: () => ({ entries: new Map<string, unknown>(), own: new Set(), mergedBy: new Map<unknown, number>() }),
        has: ({ mergedBy }, key) => mergedBy.get(key) === merge,
        addPair({ entries, own, mergedBy }, key, value) {
            const name = String(key);
            if (typeof key === "object") return faults.key;
            if (isInfinite(key) || isInfinite(value)) return faults.infinite;
            if (value instanceof Merged) mergedBy.set(name, merge);
            else if (own.has(name)) return faults.duplicate;
            else own.add(name);
            entries.set(name, value instanceof Merged ? value.value : value);
            return "";
        },
        finalize: ({ entries }) => Object.fromEntries(entries),
        keys: Object.keys,
        get: (source, key) => new Merged(source[String(key)]),
        identify: () => false,
    });
    const list = defineSequenceTag(coreTag("seq"), {
        create: (): unknown[] => [],
        addItem: (items, item) => (isInfinite(item) ? faults.infinite : void items.push(item)),
        // With this, the library refuses a list that holds itself.
        finalize: (items) => items,
        identify: () => false,
    });
    return CORE_SCHEMA.withTags([boolCoreTag, intCoreTag, floatCoreTag].map(asGoReads), countedMerge, map, list);
}

class Reader {
    private readonly schema = goSchema();
    /** What is written adds to it and every copy takes from it, so only aliases can use it up. */
    private budget = aliasBudget;

    constructor(private readonly exactIntegers: boolean) {}

    document(events: Event[], source: string, start: number): unknown {
        const { schema } = this;
        const [value] = constructFromEvents(events, { source, schema, json: true, maxTotalMergeKeys: aliasBudget });
        this.budget += events.length;
        return this.copy(value, 0, () => YAMLException.throwAt(source, start, faults.expansion));
    }

    /** The library shares an anchor's value among its aliases, but callers change one place without the others. */
    private copy(value: unknown, depth: number, tooFar: () => never): unknown {
        if (depth > deepest || --this.budget < 0) tooFar();
        const inner = (item: unknown) => this.copy(item, depth + 1, tooFar);
        if (Array.isArray(value)) return value.map(inner);
        if (isMap(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item)]));
        if (typeof value !== "bigint") return value;
        return this.exactIntegers && !Number.isSafeInteger(Number(value)) ? value : Number(value);
    }
}

const linesIn = (text: string) => text.split("\n").length - 1;

/** Cuts before `---`, unless a directive leads to it, and after `...`. So a fault in one document hides none in the next. */
const betweenDocuments =
    /(?<=\n)(?:(?=---(?:\s|$))(?<!(?:^|\n)%[^\n]*\n(?:#[^\n]*\n|\r?\n)*)|(?<=\n\.\.\.(?:[ \t][^\n]*|\r)?\n))/;

/** The parser would refuse these, but `toYaml` writes them as escapes, which Go reads. */
const unprintable = /(?![\t\n\r\x85])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu;

/**
 * Reads a stream of documents, in time linear in its length. With `exactIntegers`, an integer that a number cannot
 * hold is a `bigint`, which `toYaml` writes and `JSON.stringify` refuses.
 */
export function readKubernetesYaml(stream: string, { exactIntegers = false } = {}): KubernetesYaml {
    const read: KubernetesYaml = { documents: [], faults: [] };
    const reader = new Reader(exactIntegers);
    let firstLine = 1;
    const refuse = (fault: YAMLException) =>
        read.faults.push(`line ${firstLine + (fault.mark?.line ?? 0)} ${faultOf(fault)}`);
    for (const piece of stream.split(betweenDocuments)) {
        const { text, parsed } = parseDocuments(piece, deepest, unprintable);
        if (parsed instanceof YAMLException) refuse(parsed);
        else
            for (const events of parsed) {
                const start = Math.max(startOf(events[1] as NodeEvent), 0);
                const value = orFault(() => reader.document(events, text, start));
                if (value instanceof YAMLException) refuse(value);
                else if (value !== null)
                    read.documents.push({ value, line: firstLine + linesIn(text.slice(0, start)) });
            }
        firstLine += linesIn(piece);
    }
    return read;
}

/** Reads a configuration file, of which a program takes one map. Empty text is an empty map. */
export function readKubernetesMap(text: string): { map: Record<string, unknown>; fault?: string } {
    const { documents, faults } = readKubernetesYaml(text, { exactIntegers: true });
    const [{ value, line } = { value: {}, line: 1 }, second] = documents;
    if (faults[0]) return { map: {}, fault: faults[0] };
    if (second) return { map: {}, fault: `line ${second.line} starts a second document, which is not read; join them` };
    if (isMap(value)) return { map: value };
    return { map: {}, fault: `line ${line} is not a YAML map; give the text itself, in lines of "name: value"` };
}
