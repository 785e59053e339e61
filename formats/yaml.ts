import { COLLECTION_STYLE, EVENT_ID, getScalarValue, SCALAR_STYLE } from "js-yaml";
import type { AliasEvent, Event, MappingEvent, ScalarEvent, SequenceEvent } from "js-yaml";
import { LineCounter } from "yaml";
import type { Problem } from "../core/problems";
import { isMap, refuse, valueAt, type Data, type Located, type Path } from "./data";
import { limits, tooDeep, weightOf } from "./limits";
import { slipOfItem, slipOfLoneKey, slipOfScalar, type Slip, type Span } from "./yaml-slips";
import { eventsOf } from "./yaml-syntax";

export interface YamlDocument extends Located {
    /** Repeated keys, unknown tags and lost values. Airship's tools take them in their stride; other formats refuse them. */
    doubts: Problem[];
    /** What may be meant, but seldom is. */
    slips: Problem[];
}

type Node = ScalarEvent | SequenceEvent | MappingEvent | AliasEvent;

/** For each file. Beyond it, more of them tell nothing new. */
const mostNotes = 1000;

/**
 * Only what prints back as it was written becomes a number or a boolean. So `String(value)` always gives the
 * file's own text, and `012345`, `1.30` and `no` are not lost. A key with nothing after it has no value at all.
 */
function plainValue(text: string): unknown {
    if (text === "") return undefined;
    if (/^(~|null|Null|NULL)$/.test(text)) return null;
    if (text === "true" || text === "false") return text === "true";
    return /^-?\d/.test(text) && String(Number(text)) === text ? Number(text) : text;
}

/** Negative for an empty value. */
function startOf(node: Node): number {
    if (node.type === EVENT_ID.ALIAS) return node.anchorStart;
    return node.type === EVENT_ID.SCALAR ? Math.max(node.valueStart, node.tagStart, node.anchorStart) : node.start;
}

function plainSpan(node: Node | undefined): Span | undefined {
    const plain = node?.type === EVENT_ID.SCALAR && node.style === SCALAR_STYLE.PLAIN && node.valueStart >= 0;
    return plain ? { start: node.valueStart, end: node.valueEnd } : undefined;
}

interface Anchored {
    value: unknown;
    weight: number;
    height: number;
}

/** Where the values of one file stand. It outlives the parser's events, which take far more memory. */
class Places {
    readonly offsets = new Map<unknown, Record<string, number> | number[]>();
    private lines?: LineCounter;

    constructor(
        private readonly text: string,
        private readonly file: string,
        private readonly firstLine: number,
    ) {}

    at(offset: number): string {
        if (!this.lines) {
            this.lines = new LineCounter();
            let start = 0;
            do this.lines.addNewLine(start);
            while ((start = this.text.indexOf("\n", start) + 1));
        }
        return `${this.file}:${this.lines.linePos(offset).line + this.firstLine - 1}`;
    }

    finder(root: unknown, start: number): Located["place"] {
        return (path = []) => this.at(this.offsetOf(root, path) ?? start);
    }

    offsetOf(value: unknown, [step, ...rest]: Path): number | undefined {
        const members = this.offsets.get(value);
        if (step === undefined || !members) return undefined;
        return this.offsetOf(valueAt(value, [step]), rest) ?? (valueAt(members, [step]) as number | undefined);
    }
}

/** Turns one file's events into plain data. Aliases share their anchor's value, so readers must not change it. */
class Converter {
    /** Of the last node that has one. An empty value has none. */
    private offset = 0;
    private anchors = new Map<string, Anchored>();
    private doubts: Problem[] = [];
    private slips: Problem[] = [];
    private readonly noted = { doubts: 0, slips: 0 };
    private weight = 0;
    private aliased = 0;
    private deepest = 0;

    constructor(
        /** Last first, so that each is freed as it is used. */
        private readonly events: Event[],
        private readonly text: string,
        private readonly places: Places,
    ) {}

    documents(): YamlDocument[] {
        const documents: YamlDocument[] = [];
        while (this.events.pop()?.type === EVENT_ID.DOCUMENT) {
            [this.anchors, this.doubts, this.slips] = [new Map(), [], []];
            for (let root = this.next(); root; root = this.next()) {
                const start = this.offset;
                const value = this.convert(root, 0);
                if ((value ?? null) === null && this.doubts.length === 0) continue;
                if (documents.length === limits.documents)
                    this.fail(`There are more than ${limits.documents} documents, the limit for a file.`, start);
                documents.push({
                    value,
                    doubts: this.doubts,
                    slips: this.slips,
                    place: this.places.finder(value, start),
                });
            }
        }
        return documents;
    }

    /** The next member of the open document or collection. Unset at its end. */
    private next(): Node | undefined {
        const event = this.events.pop();
        if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return undefined;
        if (startOf(event) >= 0) this.offset = startOf(event);
        return event;
    }

    private fail(message: string, offset = this.offset): never {
        return refuse(this.places.at(offset), message);
    }

    private note(offset: number, slip: Slip | undefined): void {
        if (!slip) return;
        const kind = slip.certain ? "doubts" : "slips";
        // Each document keeps its first, since that decides whether it is refused.
        if (this.noted[kind]++ < mostNotes || this[kind].length === 0)
            this[kind].push({ path: this.places.at(offset), message: slip.message });
    }

    private convert(node: Node, depth: number): unknown {
        const anchor = node.anchorStart < 0 ? "" : this.text.slice(node.anchorStart, node.anchorEnd);
        if (node.type === EVENT_ID.ALIAS) return this.expand(anchor, depth);
        if (depth > limits.nesting) this.fail(tooDeep);
        const { weight, deepest } = this;
        const tag = node.tagStart < 0 ? "" : this.text.slice(node.tagStart, node.tagEnd);
        this.deepest = depth;
        let value =
            node.type === EVENT_ID.SCALAR
                ? this.scalar(node, tag)
                : node.type === EVENT_ID.SEQUENCE
                  ? this.list(node, depth)
                  : this.map(node, depth);
        if (tag && !/^(!!|!<tag:yaml\.org,2002:)(str|int|float|bool|null|map|seq)>?$/.test(tag)) {
            const message = "A value that starts with `!` is a YAML tag, which has no meaning here. Put it in quotes.";
            this.note(node.tagStart, { message, certain: true });
            value = null;
        }
        this.weight += weightOf(value);
        if (anchor) this.anchors.set(anchor, { value, weight: this.weight - weight, height: this.deepest - depth });
        this.deepest = Math.max(this.deepest, deepest);
        return value;
    }

    private scalar(node: ScalarEvent, tag: string): unknown {
        const text = getScalarValue(this.text, node);
        const span = text.includes(" ") && plainSpan(node);
        if (span) this.note(span.start, slipOfScalar(this.text, span));
        return node.style !== SCALAR_STYLE.PLAIN || /str>?$/.test(tag) ? text : plainValue(text);
    }

    private expand(name: string, depth: number): unknown {
        const anchored =
            this.anchors.get(name) ??
            this.fail("This alias has no complete anchor before it. If it is text with a `*`, put it in quotes.");
        this.weight += anchored.weight;
        this.aliased += anchored.weight;
        this.deepest = Math.max(this.deepest, depth + anchored.height);
        if (this.deepest > limits.nesting) this.fail(tooDeep);
        if (this.aliased > limits.aliasedValues)
            this.fail(`The aliases expand to more than ${limits.aliasedValues} values, which is the limit.`);
        return anchored.value;
    }

    private list({ style }: SequenceEvent, depth: number): unknown[] {
        const list: unknown[] = [];
        const offsets: number[] = [];
        let before: Span | undefined;
        for (let item = this.next(); item; item = this.next()) {
            const span = plainSpan(item);
            if (span && before) this.note(span.start, slipOfItem(this.text, span, before));
            before = span;
            if (startOf(item) < 0 && style === COLLECTION_STYLE.BLOCK) this.moveToLoneDash();
            offsets.push(this.offset);
            list.push(this.convert(item, depth + 1) ?? null);
        }
        // Copies hold no spare room, which would be most of a short list's memory.
        const exact = list.slice();
        if (list.length > 0) this.places.offsets.set(exact, offsets.slice());
        return exact;
    }

    private moveToLoneDash(): void {
        const dash = /-(?=[ \t]*(#|$))/gm;
        dash.lastIndex = this.offset;
        if (dash.test(this.text)) this.offset = dash.lastIndex;
    }

    private key(node: Node, depth: number): string {
        const { offset } = this;
        const key =
            this.convert(node, depth + 1) ?? (node.type === EVENT_ID.SCALAR ? getScalarValue(this.text, node) : "");
        if (typeof key === "object")
            this.fail("A key must be text. If this is a template's placeholder, fill it in first.", offset);
        if (key === "__proto__") this.fail("`__proto__` cannot be a key. Rename it.");
        return String(key);
    }

    private map({ style }: MappingEvent, depth: number): Data {
        const map: Data = {};
        const offsets = new Map<string, number>();
        const bases: Data[] = [];
        let before: Span | undefined;
        for (let keyNode = this.next(); keyNode; keyNode = this.next()) {
            const { offset } = this;
            const key = this.key(keyNode, depth);
            const plain = plainSpan(keyNode);
            const inBraces = style === COLLECTION_STYLE.FLOW && plain;
            if (inBraces && /^\/[/*]/.test(key)) this.fail("JSON has no comments. Remove this one.");
            const valueNode = this.next();
            const value = valueNode && this.convert(valueNode, depth + 1);
            if (inBraces && value === undefined) this.note(offset, slipOfLoneKey(this.text, inBraces, before));
            before = plainSpan(valueNode);
            if (plain && key === "<<") {
                for (const base of [value].flat()) {
                    if (!isMap(base)) this.fail("`<<` takes a map, or a list of maps.", offset);
                    for (const name of Object.keys(base)) if (!Object.hasOwn(map, name)) map[name] = base[name];
                    bases.push(base);
                }
                continue;
            }
            if (offsets.size === limits.keysOfMap)
                this.fail(`There are more than ${limits.keysOfMap} keys, the limit for a map.`, offset);
            const first = offsets.get(key);
            if (first !== undefined)
                this.note(offset, {
                    message: `This key is also set at ${this.places.at(first)}. Keep one.`,
                    certain: true,
                });
            offsets.set(key, offset);
            map[key] = value;
        }
        for (const base of bases) {
            for (const name of Object.keys(base))
                if (!offsets.has(name)) offsets.set(name, this.places.offsetOf(base, [name]) ?? this.offset);
        }
        if (offsets.size > 0) this.places.offsets.set(map, Object.fromEntries(offsets));
        return map;
    }
}

/** The documents of a YAML or JSON text, without the empty ones. `firstLine` is where the text starts in its file. */
export function parseYaml(given: string, file: string, firstLine = 1): YamlDocument[] {
    const { events, text } = eventsOf(given, file, firstLine);
    return new Converter(events.reverse(), text, new Places(text, file, firstLine)).documents();
}
