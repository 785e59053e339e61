import { createHash } from "node:crypto";
import { isMap } from "../data";

/** A file that a node is given. Its content ends in a newline. */
export interface NodeFile {
    path: string;
    mode: number;
    content: string;
    /** Other arguments would leave it out, so the node remembers it and removes it when they do. */
    optional?: boolean;
    /** Only `install.sh` carries it. */
    later?: boolean;
    /** User data carries it compressed. */
    packed?: boolean;
}

export const unitFolder = "/etc/systemd/system";

function file(mode: number) {
    return (path: string, content: string): NodeFile => ({
        path,
        mode,
        content: content.endsWith("\n") ? content : `${content}\n`,
    });
}

export const privateFile = file(0o600);
export const publicFile = file(0o644);
export const programFile = file(0o700);

export function optional(nodeFile: NodeFile): NodeFile {
    return { ...nodeFile, optional: true };
}

export function shortDigest(...parts: string[]): string {
    const hash = createHash("sha256");
    for (const part of parts) hash.update(part).update("\0");
    return hash.digest("hex").slice(0, 12);
}

/** Maps merge key by key; anything else is replaced. */
export function mergeConfig(ours: Record<string, unknown>, theirs: unknown): Record<string, unknown> {
    if (!isMap(theirs)) return ours;
    const merged = Object.entries(theirs).map(([key, value]) => {
        const base = Object.hasOwn(ours, key) ? ours[key] : undefined;
        return [key, isMap(base) && isMap(value) ? mergeConfig(base, value) : value] as const;
    });
    return { ...ours, ...Object.fromEntries(merged) };
}
