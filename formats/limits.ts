const MiB = 1024 * 1024;

/** What the readers take before they refuse. docs/inputs.md states each. */
export const limits = {
    fileBytes: 16 * MiB,
    /** HCL and TOML, which never hold a whole repository. */
    assignmentBytes: 1 * MiB,
    folderBytes: 256 * MiB,
    folderEntries: 100_000,
    /** Lines, commas, colons, opening brackets and the dashes of lists. They bound a parser's memory, which bytes do not. */
    fileMarks: 1_500_000,
    folderMarks: 3_000_000,
    keysOfMap: 100_000,
    documents: 100_000,
    nesting: 100,
    /** For each file. An alias counts for all that it stands for, and long text for one value each 100 characters. */
    aliasedValues: 1_000_000,
    /** What Airship's layering and substitutions may copy, counted in the same way. */
    renderedValues: 5_000_000,
    /** For all the patterns of a site together. */
    patternSeconds: 2,
    programSeconds: 60,
} as const;

export function inMiB(bytes: number): string {
    return `${bytes / MiB} MiB`;
}

/** How much one value counts towards `aliasedValues` and `renderedValues`, without its members. */
export function weightOf(value: unknown): number {
    return typeof value === "string" ? 1 + Math.floor(value.length / 100) : 1;
}

export const tooDeep = `It is nested more than ${limits.nesting} deep, which is the limit.`;
