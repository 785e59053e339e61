type Toml = typeof import("smol-toml", { with: { "resolution-mode": "import" } });

// eslint-disable-next-line @typescript-eslint/no-require-imports -- It has a CommonJS build, but types only for ES modules.
const toml = require("smol-toml") as Toml;

export const parseToml: (text: string) => Record<string, unknown> = toml.parse;
export const toToml: (table: Record<string, unknown>) => string = toml.stringify;

/** For text that is read and written again. Go tells `0.0` from `0`, so integers are bigints and numbers are floats. */
export const parseExactToml = (text: string): Record<string, unknown> => toml.parse(text, { integersAsBigInt: true });
export const toExactToml = (table: Record<string, unknown>): string => toml.stringify(table, { numbersAsFloat: true });

/** The line that `parseToml` failed at. The error's own message quotes the text, which may hold a secret. */
export function tomlErrorLine(error: unknown): number {
    return error instanceof toml.TomlError ? error.line : 1;
}
