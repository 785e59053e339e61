import { closeSync, openSync, readSync } from "node:fs";
import { oddCharacter } from "../core/settings/slips";
import { refuse } from "./data";
import { binaryKind } from "./foreign";
import { inMiB, limits } from "./limits";

type Encoding = typeof import("@exodus/bytes/encoding-lite.js", { with: { "resolution-mode": "import" } });

// The Encoding Standard's "decode": a byte-order mark names the encoding, and without one it is UTF-8.
// eslint-disable-next-line @typescript-eslint/no-require-imports -- It is an ES module, which the build bundles.
const { legacyHookDecode } = require("@exodus/bytes/encoding-lite.js") as Encoding;

const causes: Record<string, string> = {
    ENOENT: "There is no such file or folder. Check the path.",
    ENOTDIR: "There is no such file or folder. Check the path.",
    EACCES: "You may not read it. Change its permissions, or work on a copy.",
    EISDIR: "It is a folder, where a file is needed.",
};

/** Runs a call on the file system, and reports its failure as a problem with the input. */
export function onDisk<T>(path: string, call: () => T): T {
    try {
        return call();
    } catch (error) {
        const { code = "unknown error" } = error as NodeJS.ErrnoException;
        return refuse(path, causes[code] ?? `It cannot be read (${code}).`);
    }
}

/** Reads in pieces, because a pipe does not tell its size. */
function readUpTo(file: string, limit: number): Buffer {
    const descriptor = openSync(file, "r");
    try {
        const pieces: Buffer[] = [];
        for (let size = 0; size <= limit;) {
            const piece = Buffer.allocUnsafe(32 * 1024);
            const length = readSync(descriptor, piece);
            if (length === 0) break;
            pieces.push(piece.subarray(0, length));
            size += length;
        }
        return Buffer.concat(pieces);
    } finally {
        closeSync(descriptor);
    }
}

export function lineAt(text: string, offset: number): number {
    return text.slice(0, offset).split("\n").length;
}

/** The one place where bytes become text: UTF-8, or UTF-16 with its byte-order mark. Lines end in `\n` afterwards. */
export function readText(file: string): string {
    const bytes = onDisk(file, () => readUpTo(file, limits.fileBytes));
    if (bytes.length > limits.fileBytes)
        refuse(file, `It is larger than ${inMiB(limits.fileBytes)}, the limit for a file.`);
    const text = legacyHookDecode(bytes)
        .replace(/\r+\n?/g, (ends) => (ends.endsWith("\n") ? "\n" : "\n".repeat(ends.length)))
        // Files that were joined with `cat` keep their marks.
        .replace(/^\uFEFF+/gm, "");
    const bad = text.search(/[\0\uFFFD]/);
    if (bad >= 0) {
        const kind = binaryKind(bytes);
        if (kind) refuse(file, kind);
        refuse(
            `${file}:${lineAt(text, bad)}`,
            `This is not UTF-8 text, nor UTF-16 with a byte-order mark${text[bad] === "\0" ? ": it holds a NUL byte" : ""}. Save it as UTF-8.`,
        );
    }
    return text;
}

/** What copying and merging leave behind on a line, and no parser's message would name. */
export function pastingSlip(text: string, line: number): string | undefined {
    const content = text.split("\n", line).at(-1) ?? "";
    if (content.startsWith("```")) return "This line is a Markdown code fence. Remove it.";
    const odd = oddCharacter(content.replace(/(^|\s)#.*/, ""));
    return odd && `This line ${odd}.`;
}
