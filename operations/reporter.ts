import type { Problem } from "../core/problems";

/** Whom an operation tells what happens. Operations never print. */
export interface Reporter {
    note(text: string): void;
    warn(warnings: (Problem | string)[]): void;
}

export const silent: Reporter = { note: () => undefined, warn: () => undefined };
