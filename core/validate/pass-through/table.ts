// The notation for what another program knows. Names are words in a string, which costs nothing until it is needed.
// `name>=1.33<1.36` exists from 1.33 to 1.35. `name[]` is a list of its kind, and `name{}` a map of any keys to it.
import { nearest } from "../../settings/suggest";
import { isAtLeast } from "../../releases/versions";
import type { Kind } from "./go-values";

export type Table = { [kind in Kind]?: string } & {
    /** Names whose values have fields of their own. */
    groups?: Record<string, Table>;
    /** Whether it takes more names than those listed, so that only a near miss is worth a warning. */
    open?: boolean;
};

export interface Entry {
    holds: Kind | Table;
    /** The lists and maps around the value, outermost first. */
    wrappers: string[];
    since?: string;
    until?: string;
}

export type Entries = Map<string, Entry>;

export const wordsOf = (text: string) => text.trim().split(/\s+/);

export function entriesOf(...tables: Table[]): Entries {
    const entries: Entries = new Map();
    const add = (words: string, holds: Entry["holds"]) => {
        for (const word of wordsOf(words)) {
            const [, name = word, since, until] = /^([\w.-]+)[[\]{}]*(?:>=([\d.]+))?(?:<([\d.]+))?$/.exec(word) ?? [];
            entries.set(name, { holds, wrappers: word.match(/\[]|{}/g) ?? [], since, until });
        }
    };
    for (const table of tables) {
        for (const [kind, words] of Object.entries(table)) if (typeof words === "string") add(words, kind as Kind);
        for (const [words, group] of Object.entries(table.groups ?? {})) add(words, group);
    }
    return entries;
}

export function existsIn({ since, until }: Entry, version: string): boolean {
    return (!since || isAtLeast(version, since)) && !(until && isAtLeast(version, until));
}

export function nearestIn(entries: Entries, name: string, version: string): string | undefined {
    const present = [...entries].flatMap(([known, entry]) => (existsIn(entry, version) ? [known] : []));
    return nearest(name, present);
}

/** The program that reads a setting. */
export interface Reader {
    name: string;
    version: string;
    /** What it does with a name that it does not know. */
    ifUnknown: "ignores it" | "will not start";
    format?: "toml";
}

/** What to say after a name that this release lacks, as far as we know. It is never more than a warning. */
export function absence(entries: Entries, name: string, reader: Reader, dashes = ""): string | undefined {
    const entry = entries.get(name);
    const { version, ifUnknown } = reader;
    if (entry && existsIn(entry, version)) return undefined;
    const program = `${reader.name} ${version}`.trim();
    if (entry?.until && isAtLeast(version, entry.until)) {
        return `went with release ${entry.until}, so ${program} ${ifUnknown}. Remove it.`;
    }
    if (entry) return `comes with release ${entry.since}, so ${program} ${ifUnknown}. Remove it, or upgrade first.`;
    const meant = nearestIn(entries, name, version);
    const remedy = meant ? `Did you mean ${dashes}${meant}?` : "Check its spelling and its place.";
    return `is not known to us. If ${program} does not know it either, it ${ifUnknown}. ${remedy}`;
}

/** What to say of one flag or name. No verdict quotes a value that may be a secret. */
export type Verdict = { error: string } | { warning: string } | undefined;
