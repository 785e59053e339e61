import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { types } from "../../components/types";
import type { ClusterRecord } from "../../core/validate/transitions";
import { errorCode } from "../../storage/folder-lock";

export interface StoredResource {
    urn: string;
    type: string;
    custom?: boolean;
    protect?: boolean;
    inputs?: Record<string, unknown>;
    outputs?: Record<string, unknown>;
}

/** What we read of a stack. */
export interface Deployment {
    manifest?: { time?: string };
    secrets_providers?: { state?: { salt?: string } };
    resources?: StoredResource[];
    pending_operations?: unknown[];
}

/** Pulumi's file. Secrets in it are encrypted. */
export interface Checkpoint {
    version: number;
    checkpoint: { stack: string; latest?: Deployment };
}

/** What Pulumi exports and imports. Secrets in it are in the clear. */
export interface Exported {
    version: number;
    deployment?: Deployment;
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

/** Providers and components alone are nothing to lose. */
export function keysIn(deployment: Deployment | undefined): StoredResource[] {
    return (deployment?.resources ?? []).filter(({ custom, type }) => custom && !type.startsWith("pulumi:"));
}

export const holdsKeys = (checkpoint: Checkpoint | undefined) => keysIn(checkpoint?.checkpoint.latest).length > 0;

/** For exports only: one secret has many encrypted forms. */
export function sameKeys(one: Deployment | undefined, other: Deployment | undefined): boolean {
    const values = (of?: Deployment) => new Map(keysIn(of).map(({ urn, inputs, outputs }) => [urn, [inputs, outputs]]));
    return isDeepStrictEqual(values(one), values(other));
}

export function find(deployment: Deployment | undefined, wanted: string): StoredResource | undefined {
    return deployment?.resources?.find(({ type }) => type === wanted);
}

/** What the keys were last updated for. The builtin issuer stores it with them; otherwise the stack's output has it. */
export function recordIn(deployment: Deployment | undefined): ClusterRecord | undefined {
    const stored =
        find(deployment, types.keys)?.inputs?.record ?? find(deployment, "pulumi:pulumi:Stack")?.outputs?.record;
    return keysIn(deployment).length > 0 ? (stored as ClusterRecord | undefined) : undefined;
}

/** A public output of the cluster, once an update has got as far as to store them. */
export function outputIn(deployment: Deployment | undefined, name: "caCert" | "server"): string | undefined {
    const value = find(deployment, types.cluster)?.outputs?.[name];
    return typeof value === "string" ? value : undefined;
}
