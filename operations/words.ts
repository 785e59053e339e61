export function messageOf(error: unknown): string {
    return error instanceof Error ? error.message : String(error);
}

/** A word as a shell needs it, for commands that we run or suggest. */
export function shellWord(word: string): string {
    return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function count(number: number, noun: string): string {
    return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
