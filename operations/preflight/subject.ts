import type { NodeRole } from "../../core/arguments";
import type { Settings } from "../../core/settings/types";
import type { Facts } from "./facts";
import type { PreflightMachine } from "./request";

/** A machine, with all that its judges need. */
export interface Subject extends Pick<PreflightMachine, "name" | "state" | "changes"> {
    role: NodeRole;
    /** As the description has them: names or addresses. */
    addresses: string[];
    /** Its own settings in each step that has it. */
    steps: Settings[];
    facts: Facts;
}

export interface Verdict {
    /** The machine's name. */
    name: string;
    /** Whether the machine's script would fail for certain, or do harm. */
    fatal: boolean;
    message: string;
}

export const verdict = ({ name }: Pick<Subject, "name">, fatal: boolean, message: string): Verdict => ({
    name,
    fatal,
    message,
});

/** At most five, and the number of the others. */
export function some(items: string[]): string {
    return items.slice(0, 5).join(", ") + (items.length > 5 ? ` and ${items.length - 5} more` : "");
}

export function grouped<T>(items: T[], keyOf: (item: T) => string): [key: string, items: T[]][] {
    const groups = new Map<string, T[]>();
    for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
    return [...groups];
}
