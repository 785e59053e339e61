// Checks the fields of a configuration file against the table of the program that reads it.
import { isMap } from "../../data";
import type { Findings, Problem } from "../../problems";
import { printableKey } from "../../settings/mask";
import { kinds } from "./go-values";
import { absence, entriesOf, existsIn, nearestIn, wordsOf } from "./table";
import type { Entries, Entry, Reader, Table } from "./table";

const mostProblems = 25;

/** Gathers what is said about one argument's text: once for each field, and never a value, which may be a secret. */
export class FieldReport {
    private readonly refused = new Set<string>();
    private warned = 0;

    constructor(
        private readonly path: string,
        private readonly findings: Findings,
    ) {}

    private add(list: Problem[], count: number, message: string): void {
        if (count > mostProblems + 1) return;
        list.push({ path: this.path, message: count > mostProblems ? "More follow. Correct these first." : message });
    }

    error(field: string, message: string): void {
        if (this.refused.has(field)) return;
        this.refused.add(field);
        this.add(this.findings.errors, this.refused.size, `${field} ${message}`);
    }

    warn(field: string, message: string): void {
        if (!this.refused.has(field)) this.add(this.findings.warnings, ++this.warned, `${field} ${message}`);
    }

    /** Looking for the name that was meant is slow, and of no use from here on. */
    get hasEnoughWarnings(): boolean {
        return this.warned > mostProblems;
    }

    /** Refuses text that is none of the words. Empty text stands for the default. */
    choose(field: string, value: unknown, words: string): void {
        if (typeof value !== "string" || value === "" || wordsOf(words).includes(value)) return;
        this.error(field, `must be one of ${wordsOf(words).join(", ")}.`);
    }
}

export function below(field: string, key: string): string {
    return field === "" ? printableKey(key) : `${field}.${printableKey(key)}`;
}

// For rules between fields, which find nothing in a value of the wrong kind: `checkFields` reports that.

export const mapOf = (value: unknown) => (isMap(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown) => (typeof value === "string" || typeof value === "number" ? `${value}` : "");
export const valueAt = (root: unknown, field: string) => field.split(".").reduce((at, key) => mapOf(at)[key], root);

export function checkFields(fields: unknown, table: Table, reader: Reader, report: FieldReport, root = ""): void {
    const parsed = new Map<Table, Entries>();
    // Of the two formats only TOML tells 1.0 from 1, and there every integer is a bigint.
    const isFloat = (value: unknown) => reader.format === "toml" && typeof value === "number";

    function checkGroup(map: Record<string, unknown>, group: Table, field: string): void {
        const entries = parsed.get(group) ?? entriesOf(group);
        parsed.set(group, entries);
        for (const [key, value] of Object.entries(map)) {
            const entry = entries.get(key);
            if (entry && existsIn(entry, reader.version)) check(value, entry, below(field, key));
            else if (!report.hasEnoughWarnings && (!group.open || nearestIn(entries, key, reader.version))) {
                report.warn(below(field, key), absence(entries, key, reader) ?? "");
            }
        }
    }

    function check(value: unknown, { holds, wrappers: [wrapper, ...wrappers] }: Entry, field: string): void {
        const refuse = (expected: string) => report.error(field, `must be ${expected}, or ${reader.name} fails.`);
        if (value === null) return report.warn(field, "has no value. Give it one, indented below it, or remove it.");
        if (wrapper === "[]") {
            if (!Array.isArray(value)) return refuse("a list");
            value.forEach((item, index) => check(item, { holds, wrappers }, `${field}[${index}]`));
        } else if (!wrapper && typeof holds === "string") {
            const integer = holds.startsWith("int") || holds === "unsigned";
            if (!kinds[holds].fits(value) || (integer && isFloat(value))) refuse(kinds[holds].expected);
        } else if (!isMap(value)) {
            refuse("a map of names to values");
        } else if (wrapper) {
            for (const [key, item] of Object.entries(value)) check(item, { holds, wrappers }, below(field, key));
        } else if (typeof holds !== "string") checkGroup(value, holds, field);
    }

    check(fields, { holds: table, wrappers: [] }, root);
}

/** A fault of `readKubernetesMap` in the manner of the other messages. */
export function asSentence(fault: string): string {
    return `${fault.replace(/(^|; )(.)/g, (_, gap, first: string) => (gap ? ". " : "") + first.toUpperCase())}.`;
}
