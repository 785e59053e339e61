/** `skipped` is a check that has nothing to look at, and `unknown` one that could not look. */
export type Level = "ok" | "skipped" | "unknown" | "warning" | "critical";

export interface Check {
    name: string;
    status: Level;
    message: string;
    /** The members, nodes or names at fault. */
    failing: string[];
}

/** As monitoring plugins have them. */
export const exitCodes = { ok: 0, warning: 1, critical: 2, unknown: 3 } as const;

export function worst(levels: Level[]): keyof typeof exitCodes {
    return (["critical", "warning", "unknown"] as const).find((level) => levels.includes(level)) ?? "ok";
}

export function verdict(name: string, status: Level, message: string, failing: string[] = []): Check {
    return { name, status, message, failing };
}

/** One thing that is wrong. Its text starts with the name of what is at fault. */
export interface Fault {
    level: Level;
    text: string;
}

export const warning = (text: string): Fault => ({ level: "warning", text });
export const critical = (text: string): Fault => ({ level: "critical", text });

/** A check that is as bad as its worst fault. The gravest come first, since the text shows only a few. */
export function verdictOn(name: string, message: string, faults: Fault[], atLeast: Level = "ok"): Check {
    const sorted = faults.toSorted((a, b) => Number(b.level === "critical") - Number(a.level === "critical"));
    const failing = sorted.map(({ text }) => text);
    return verdict(name, worst([atLeast, ...faults.map(({ level }) => level)]), message, failing);
}
