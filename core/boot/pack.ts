// Compression in plain JavaScript and without a time stamp: user data must not change from one computer to the next.
import { gzipSync } from "node:zlib";

/** A text in two pieces. Thousands of workers share the first. */
export type Pieces = [shared: string, own: string];

/** Small blocks suit a mixture of keys and code. */
const effort = { level: 9, memLevel: 6 } as const;
const gzipHeader = Buffer.from("1f8b0800000000000203", "hex");

/** Gives gzip in base64. It compresses each shared piece once, and lets the own piece go on in the same stream. */
export function packer(): (pieces: Pieces) => string {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- It is loaded only when a boot file is read.
    const { constants, Deflate, deflateRaw } = require("pako") as typeof import("pako");
    const beginnings = new Map<string, Uint8Array[]>();
    function beginning(shared: string): Uint8Array[] {
        const chunks: Uint8Array[] = [];
        const stream = new Deflate({ ...effort, raw: true });
        stream.onData = (chunk) => chunks.push(Buffer.from(chunk as Uint8Array));
        stream.push(Buffer.from(shared), constants.Z_SYNC_FLUSH);
        beginnings.set(shared, chunks);
        return chunks;
    }
    return ([shared, own]) => {
        const end = deflateRaw(Buffer.from(own), { ...effort, dictionary: Buffer.from(shared).subarray(-6000) });
        const checksumAndSize = gzipSync(shared + own, { level: 0 }).subarray(-8);
        const stream = [gzipHeader, ...(beginnings.get(shared) ?? beginning(shared)), end, checksumAndSize];
        return Buffer.concat(stream).toString("base64");
    };
}
