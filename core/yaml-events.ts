// What both readers of YAML share. js-yaml reads, because it takes a twentieth of the time that `yaml` does, resolves
// aliases in linear time, and keeps no syntax tree.
import { EVENT_ID, parseEvents, YAMLException } from "js-yaml";
import type { AliasEvent, Event, MappingEvent, ScalarEvent, SequenceEvent } from "js-yaml";
import { CST, Lexer } from "yaml";

export type NodeEvent = ScalarEvent | SequenceEvent | MappingEvent | AliasEvent;

export const coreTag = (name: string) => `tag:yaml.org,2002:${name}`;

/** What a map's `get` gives the library for `<<`, so that `addPair` can tell a merged pair from a written one. */
export class Merged {
    constructor(
        readonly value: unknown,
        readonly offset = 0,
    ) {}
}

/** Negative for an empty value. */
export function startOf(node: NodeEvent): number {
    if (node.type === EVENT_ID.ALIAS) return node.anchorStart;
    return node.type === EVENT_ID.SCALAR ? Math.max(node.valueStart, node.tagStart, node.anchorStart) : node.start;
}

/** Gives what the library finds wrong with a text, in place of throwing it. */
export function orFault<T>(read: () => T): T | YAMLException {
    try {
        return read();
    } catch (error) {
        if (error instanceof YAMLException) return error;
        throw error;
    }
}

/**
 * People close a bracket right below its key, and align what stands in brackets with tabs. Of the common parsers only
 * js-yaml refuses those. A lexer tells them from the same characters inside text.
 */
function withPlainIndentation(text: string): string {
    const pieces: string[] = [];
    let previous = "";
    for (const token of new Lexer().lex(text)) {
        const isBlank = previous !== CST.SCALAR && /^[ \t]+$/.test(token);
        if (previous !== CST.SCALAR && (token === "]" || token === "}") && /^[\n \t]+$/.test(previous)) {
            if (previous !== "\n") pieces.push(pieces.pop()?.replaceAll("\t", " ") ?? "");
            pieces.push(" ");
        }
        if (isBlank && previous !== "\n") pieces.push(" ".repeat(token.length));
        else if (token !== CST.DOCUMENT && token !== CST.FLOW_END && token !== CST.SCALAR) pieces.push(token);
        previous = token;
    }
    return pieces.join("");
}

/**
 * The events of each document, and the text that their offsets refer to. Its lines are those of the given one.
 * Characters that match `asLetters` are parsed as letters, and stay as they are in the values.
 */
export function parseDocuments(given: string, maxDepth: number, asLetters?: RegExp) {
    const parse = (text: string) => ({
        text,
        parsed: orFault(() => byDocument(parseEvents(asLetters ? text.replace(asLetters, "x") : text, { maxDepth }))),
    });
    const first = parse(given);
    const misindented = first.parsed instanceof YAMLException && first.parsed.reason === "deficient indentation";
    return misindented ? parse(withPlainIndentation(given)) : first;
}

function byDocument(events: Event[]): Event[][] {
    const starts: number[] = [];
    events.forEach(({ type }, index) => type === EVENT_ID.DOCUMENT && starts.push(index));
    return starts.length === 1 ? [events] : starts.map((start, index) => events.slice(start, starts[index + 1]));
}
