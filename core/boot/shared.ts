import type { NodeFile } from "../node/files";
import type { NodeDescription } from "../node/part";
import { library, type Library } from "../node/program";

export function byKey<T>(make: (key: string) => T): (key: string) => T {
    const made = new Map<string, T>();
    return (key) => {
        const value = made.get(key) ?? make(key);
        made.set(key, value);
        return value;
    };
}

/** By the names that it starts from, with spaces between. There are only a few different ones. */
export const libraryOf: (names: string) => Library = byKey((names) => library(names.split(" ")));

export function firstBootSteps({ steps }: NodeDescription): string[] {
    return ["check_first_boot", ...steps.filter((step) => typeof step === "string")];
}

export function firstBootOnly(node: NodeDescription): NodeDescription {
    return { ...node, files: node.files.filter((file) => !file.later) };
}

/** Compression in plain JavaScript and without a time stamp: user data must not change from one machine to the next. */
export function gzipBase64(text: string): string {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- Only some renderings compress.
    const { gzip } = require("pako") as typeof import("pako");
    return Buffer.from(gzip(Buffer.from(text), { level: 9 })).toString("base64");
}
