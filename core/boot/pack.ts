// Compression in plain JavaScript and without a time stamp: user data must not change from one computer to the next.
import { gzipSync } from "node:zlib";

/** A text in pieces, each of one kind, such as keys or code. Thousands of workers share all but the last. */
export interface Pieces {
    shared: string[];
    own: string;
}

export const joined = ({ shared, own }: Pieces) => shared.join("") + own;

const effort = { level: 9, memLevel: 7 } as const;
const gzipHeader = Buffer.from("1f8b0800000000000203", "hex");

/** Gives gzip. It compresses the shared pieces once, each with a code of its own, and lets the last go on in the same stream. */
export function packer(): (pieces: Pieces) => Buffer {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- It is loaded only when a boot file is read.
    const { constants, Deflate, deflateRaw } = require("pako") as typeof import("pako");
    const beginnings = new Map<string, Uint8Array[]>();
    function compress(pieces: string[]): Uint8Array[] {
        const chunks: Uint8Array[] = [];
        const stream = new Deflate({ ...effort, raw: true });
        stream.onData = (chunk) => chunks.push(Buffer.from(chunk as Uint8Array));
        for (const piece of pieces) stream.push(Buffer.from(piece), constants.Z_SYNC_FLUSH);
        return chunks;
    }
    return ({ shared, own }) => {
        const text = shared.join("");
        const beginning = beginnings.get(text) ?? compress(shared);
        beginnings.set(text, beginning);
        const dictionary = Buffer.from(text).subarray(-8000);
        const end = deflateRaw(Buffer.from(own), { level: 9, memLevel: 4, dictionary });
        const checksumAndSize = gzipSync(text + own, { level: 0 }).subarray(-8);
        return Buffer.concat([gzipHeader, ...beginning, end, checksumAndSize]);
    };
}
