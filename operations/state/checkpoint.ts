import fs from "node:fs";
import path from "node:path";
import { errorCode } from "../../storage/folder-lock";

export interface StoredResource {
    urn: string;
    type: string;
    custom?: boolean;
    protect?: boolean;
    inputs?: Record<string, unknown>;
    outputs?: Record<string, unknown>;
}

/** What we read of Pulumi's checkpoint. Secrets in it are encrypted. */
export interface Checkpoint {
    version: number;
    checkpoint: {
        stack: string;
        latest?: {
            manifest?: { time?: string };
            secrets_providers?: { state?: { salt?: string } };
            resources?: StoredResource[];
            pending_operations?: unknown[];
        };
    };
}

export function readIfPresent(file: string): string | undefined {
    try {
        return fs.readFileSync(file, "utf8");
    } catch (error) {
        if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
        throw error;
    }
}

export function parse<T>(text: string | undefined): Partial<T> | undefined {
    try {
        return JSON.parse(text ?? "") ?? undefined;
    } catch {
        return undefined;
    }
}

export function parseCheckpoint(text: string | undefined): Checkpoint | undefined {
    const parsed = parse<Checkpoint>(text);
    const resources = parsed?.checkpoint?.latest?.resources ?? [];
    const sound =
        typeof parsed?.checkpoint?.stack === "string" &&
        Array.isArray(resources) &&
        resources.every((resource) => typeof resource?.urn === "string" && typeof resource.type === "string");
    return sound ? (parsed as Checkpoint) : undefined;
}

export const filesIn = (folder: string) =>
    (fs.existsSync(folder) ? fs.readdirSync(folder) : []).map((f) => path.join(folder, f));

/** When the engine wrote it, in milliseconds. */
export function timeOf(checkpoint: Checkpoint | undefined): number {
    return Date.parse(checkpoint?.checkpoint.latest?.manifest?.time ?? "") || 0;
}

export function holdsKeys(checkpoint: Checkpoint | undefined): boolean {
    return (checkpoint?.checkpoint.latest?.resources ?? []).some(
        ({ custom, type }) => custom && !type.startsWith("pulumi:"),
    );
}
