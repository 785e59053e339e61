// Reads what a command on a machine has printed.
import type { Outcome } from "./connection";

export const lastWords = ({ stderr, status }: Outcome) => stderr.trim().split("\n").at(-1) || `exit status ${status}`;

/** The rest of each line that starts with the key. */
export function linesOf(output: string, key: string): string[] {
    return output
        .split("\n")
        .flatMap((line) => (line.startsWith(`${key} `) ? [line.slice(key.length + 1).trim()] : []));
}

export const wordsOf = (output: string, key: string) => linesOf(output, key).map((line) => line.split(/\s+/));
