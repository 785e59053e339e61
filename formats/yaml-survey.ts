// A look at how a document is written, before the library gives it a value: its slips, its size and its offsets.
import { COLLECTION_STYLE, EVENT_ID, getScalarValue, SCALAR_STYLE } from "js-yaml";
import type { Event, MappingEvent, ScalarEvent, SequenceEvent } from "js-yaml";
import { startOf, type NodeEvent } from "../core/yaml-events";
import { limits, tooDeep, weightOf } from "./limits";
import type { Notes, Places } from "./yaml-places";
import { slipOfItem, slipOfLoneKey, slipOfScalar, type Span } from "./yaml-slips";

function plainSpan(node: NodeEvent | undefined): Span | undefined {
    const plain = node?.type === EVENT_ID.SCALAR && node.style === SCALAR_STYLE.PLAIN && node.valueStart >= 0;
    return plain ? { start: node.valueStart, end: node.valueEnd } : undefined;
}

const knownTag = /^(?:!!|!<tag:yaml\.org,2002:)(str|int|float|bool|null|map|seq|merge)>?$/;

/** One for each file, since its documents share the limit on aliases. */
export class Survey {
    private events: Event[] = [];
    private index = 0;
    /** Of the last node that has one. An empty value has none. */
    private offset = 0;
    private members: number[] = [];
    /** The library can limit the number of aliases, but eight lines of them stand for a hundred million values. */
    private readonly sizes = new Map<string, { weight: number; height: number }>();
    private weight = 0;
    private aliased = 0;
    private deepest = 0;

    constructor(
        private readonly text: string,
        private readonly places: Places,
        private readonly notes: Notes,
    ) {}

    /**
     * Gives the offset of a document, and that of each written item and pair in the order in which they end. It takes
     * the tags that change nothing off the events.
     */
    document(events: Event[]): { start: number; members: number[] } {
        [this.events, this.index, this.members] = [events, 1, []];
        this.sizes.clear();
        // A `%TAG` line would make `!!str` a tag that nothing here has noted as unknown.
        if (events[0]?.type === EVENT_ID.DOCUMENT) events[0].directives = [];
        const root = this.next();
        const start = this.offset;
        if (root) this.node(root, 0);
        return { start, members: this.members };
    }

    /** The next member of the open document or collection. Unset at its end. */
    private next(): NodeEvent | undefined {
        const event = this.events[this.index++];
        if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return undefined;
        if (startOf(event) >= 0) this.offset = startOf(event);
        return event;
    }

    private node(node: NodeEvent, depth: number): void {
        const anchor = node.anchorStart < 0 ? "" : this.text.slice(node.anchorStart, node.anchorEnd);
        if (node.type === EVENT_ID.ALIAS) return this.alias(anchor, depth);
        if (depth > limits.nesting) this.places.refuse(this.offset, tooDeep);
        const { weight, deepest } = this;
        this.deepest = depth;
        if (node.tagStart >= 0) this.tag(node);
        if (node.type === EVENT_ID.SEQUENCE) this.list(node, depth);
        if (node.type === EVENT_ID.MAPPING) this.map(node, depth);
        this.weight += node.type === EVENT_ID.SCALAR ? this.scalar(node) : 1;
        if (anchor) this.sizes.set(anchor, { weight: this.weight - weight, height: this.deepest - depth });
        this.deepest = Math.max(this.deepest, deepest);
    }

    private alias(name: string, depth: number): void {
        const { weight = 0, height = 0 } = this.sizes.get(name) ?? {};
        this.weight += weight;
        this.aliased += weight;
        this.deepest = Math.max(this.deepest, depth + height);
        if (this.deepest > limits.nesting) this.places.refuse(this.offset, tooDeep);
        if (this.aliased > limits.aliasedValues) {
            const message = `The aliases expand to more than ${limits.aliasedValues} values, which is the limit.`;
            this.places.refuse(this.offset, message);
        }
    }

    /** The argument decides what kind a value is, so only `!!str` on a scalar has a say. */
    private tag(node: ScalarEvent | SequenceEvent | MappingEvent): void {
        const kind = knownTag.exec(this.text.slice(node.tagStart, node.tagEnd))?.[1];
        const message = "A value that starts with `!` is a YAML tag, which has no meaning here. Put it in quotes.";
        if (!kind) this.notes.add(node.tagStart, { message, certain: true });
        else if (kind !== "str" || node.type !== EVENT_ID.SCALAR) node.tagStart = -1;
    }

    /** Gives its weight. */
    private scalar(node: ScalarEvent): number {
        const text = getScalarValue(this.text, node);
        const span = text.includes(" ") && plainSpan(node);
        if (span) this.notes.add(span.start, slipOfScalar(this.text, span));
        return weightOf(text);
    }

    private list({ style }: SequenceEvent, depth: number): void {
        let before: Span | undefined;
        for (let item = this.next(); item; item = this.next()) {
            const span = plainSpan(item);
            if (span && before) this.notes.add(span.start, slipOfItem(this.text, span, before));
            before = span;
            if (startOf(item) < 0 && style === COLLECTION_STYLE.BLOCK) this.moveToLoneDash();
            const { offset } = this;
            this.node(item, depth + 1);
            this.members.push(offset);
        }
    }

    private moveToLoneDash(): void {
        const dash = /-(?=[ \t]*(#|$))/gm;
        dash.lastIndex = this.offset;
        if (dash.test(this.text)) this.offset = dash.lastIndex;
    }

    private map({ style }: MappingEvent, depth: number): void {
        let before: Span | undefined;
        for (let key = this.next(); key; key = this.next()) {
            const { offset } = this;
            this.node(key, depth + 1);
            const plain = plainSpan(key);
            const name = plain ? this.text.slice(plain.start, plain.end) : "";
            const inBraces = style === COLLECTION_STYLE.FLOW && plain;
            if (inBraces && /^\/[/*]/.test(name)) this.places.refuse(offset, "JSON has no comments. Remove this one.");
            const value = this.next();
            if (value) this.node(value, depth + 1);
            if (inBraces && value?.type === EVENT_ID.SCALAR && value.valueStart < 0 && value.tagStart < 0)
                this.notes.add(offset, slipOfLoneKey(this.text, inBraces, before));
            before = plainSpan(value);
            const merges = name === "<<" && key.type === EVENT_ID.SCALAR && key.tagStart < 0;
            if (!merges) this.members.push(offset);
        }
    }
}
