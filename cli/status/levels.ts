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
