// YAML and JSON to plain data. js-yaml builds it, with its aliases and merges, through tags that keep each line.
import { constructFromEvents, defineMappingTag, defineScalarTag, defineSequenceTag } from "js-yaml";
import { mergeTag, Schema, strTag, YAMLException } from "js-yaml";
import type { Problem } from "../core/problems";
import { coreTag, Merged, orFault } from "../core/yaml-events";
import type { Data, Located } from "./data";
import { limits } from "./limits";
import { Notes, Places } from "./yaml-places";
import { Survey } from "./yaml-survey";
import { eventsOf } from "./yaml-syntax";

export interface YamlDocument extends Located {
    /** Repeated keys, unknown tags and lost values. Airship's tools take them in their stride; other formats refuse them. */
    doubts: Problem[];
    /** What may be meant, but seldom is. */
    slips: Problem[];
}

/** `~` or `null`, which as a key is that text. */
class Null {
    constructor(readonly text: string) {}
}

const unwrapped = (value: unknown) => (value instanceof Null ? null : value);

/**
 * Only what prints back as it was written becomes a number or a boolean. So `String(value)` always gives the
 * file's own text, and `012345`, `1.30` and `no` are not lost. A key with nothing after it has no value at all.
 */
function plainValue(text: string): unknown {
    if (text === "") return undefined;
    if (/^(~|null|Null|NULL)$/.test(text)) return new Null(text);
    if (text === "true" || text === "false") return text === "true";
    return /^-?\d/.test(text) && String(Number(text)) === text ? Number(text) : text;
}

const readOnly = { identify: () => false };

function listTag(places: Places, nextOffset: () => number) {
    return defineSequenceTag(coreTag("seq"), {
        ...readOnly,
        create: () => ({ items: [] as unknown[], offsets: [] as number[] }),
        addItem({ items, offsets }, item) {
            items.push(unwrapped(item) ?? null);
            offsets.push(nextOffset());
        },
        finalize({ items, offsets }) {
            // Copies hold no spare room, which would be most of a short list's memory.
            const list = items.slice();
            if (list.length > 0) places.offsets.set(list, offsets.slice());
            return list;
        },
    });
}

function mapTag(places: Places, notes: Notes, nextOffset: () => number) {
    return defineMappingTag(coreTag("map"), {
        ...readOnly,
        create: () => ({ map: {} as Data, written: new Map<string, number>(), merged: [] as [string, number][] }),
        has: ({ map }, key) => Object.hasOwn(map, String(key)),
        addPair({ map, written, merged }, given, value) {
            const name = given instanceof Null ? given.text : (given ?? "");
            if (typeof name === "object")
                return "A key must be text. If this is a template's placeholder, fill it in first.";
            const key = String(name);
            if (key === "__proto__") return "`__proto__` cannot be a key. Rename it.";
            if (value instanceof Merged) {
                map[key] = value.value;
                merged.push([key, value.offset]);
                return "";
            }
            if (written.size === limits.keysOfMap)
                return `There are more than ${limits.keysOfMap} keys, the limit for a map.`;
            const [offset, first] = [nextOffset(), written.get(key)];
            if (first !== undefined)
                notes.add(offset, { message: `This key is also set at ${places.at(first)}. Keep one.`, certain: true });
            written.set(key, offset);
            map[key] = unwrapped(value);
            return "";
        },
        finalize({ map, written, merged }): Data | null {
            for (const [key, offset] of merged) if (!written.has(key)) written.set(key, offset);
            if (written.size > 0) places.offsets.set(map, Object.fromEntries(written));
            return map;
        },
        keys: (source) => Object.keys(source ?? {}),
        get: (source, key) => new Merged(source?.[String(key)], places.offsetOf(source, [String(key)])),
    });
}

function schemaOf(places: Places, notes: Notes, nextOffset: () => number): Schema {
    const [list, map] = [listTag(places, nextOffset), mapTag(places, notes, nextOffset)];
    const plain = defineScalarTag("!plain", { ...readOnly, implicit: true, resolve: plainValue });
    // The survey has noted each unknown tag. What it stands on has no value.
    const unknown = { tagName: "", matchByTagPrefix: true };
    return new Schema([
        ...[strTag, mergeTag, plain, list, map],
        { ...strTag, ...unknown, resolve: (text: string) => new Null(text) },
        ...[list, map].map((tag) => ({ ...tag, ...unknown, finalize: () => null })),
    ]);
}

/** The library's own reasons can quote the text, which may hold a key. */
const reasons: [RegExp, string][] = [
    [/^\w+ alias/, "This alias has no complete anchor before it. If it is text with a `*`, put it in quotes."],
    [/^cannot merge/, "`<<` takes a map, or a list of maps."],
    [/^abnormal merge/, "`<<` takes at most 100 maps."],
    [/^merge keys/, `The merges copy more than ${limits.aliasedValues} keys, which is the limit.`],
    [/^(unknown|cannot resolve)/, "This YAML tag does not fit its value. Remove it."],
];

/** The documents of a YAML or JSON text, without the empty ones. `firstLine` is where the text starts in its file. */
export function parseYaml(given: string, file: string, firstLine = 1): YamlDocument[] {
    const { documents: unread, text: source } = eventsOf(given, file, firstLine);
    const places = new Places(source, file, firstLine);
    const notes = new Notes(places);
    const survey = new Survey(source, places, notes);
    let offsets: number[] = [];
    const schema = schemaOf(places, notes, () => offsets.pop() ?? 0);
    // `json` leaves repeated keys to the schema.
    const options = { source, schema, json: true, maxTotalMergeKeys: limits.aliasedValues };

    const documents: YamlDocument[] = [];
    for (const events of unread) {
        const { start, members } = survey.document(events);
        offsets = members.reverse();
        const built = orFault(() => constructFromEvents(events, options));
        // They take far more memory than the values do.
        events.length = 0;
        if (built instanceof YAMLException) {
            const message = reasons.find(([pattern]) => pattern.test(built.reason))?.[1] ?? built.reason;
            return places.refuse(built.mark?.position || start, message);
        }
        const value = unwrapped(built[0]);
        const { doubts, slips } = notes.take();
        if ((value ?? null) === null && doubts.length === 0) continue;
        if (documents.length === limits.documents)
            places.refuse(start, `There are more than ${limits.documents} documents, the limit for a file.`);
        documents.push({ value, doubts, slips, place: places.finder(value, start) });
    }
    return documents;
}
