import { existingPath } from "../pki/existing";
import { roots } from "../pki/types";
import type { Problem } from "../problems";
import type { Settings } from "../settings";
import { isInSection } from "../settings/schema/overrides";

/** The arguments at one moment: checked, with placeholders for all that is not known. */
export interface CheckedArguments {
    settings: Settings;
    warnings: Problem[];
    /** The paths at which `settings` holds placeholders. */
    unknown: string[];
    /** Those under `charts` are kept apart, since no file depends on them. */
    unknownInCharts?: string[];
    /** The argument `containerImages`, which `settings` has only with `imageRegistry` applied. */
    givenImages?: Record<string, unknown>;
}

type PartialSettings = Pick<CheckedArguments, "settings" | "unknown">;

export const isUnder = (path: string, parent: string) =>
    path.startsWith(parent) && /^($|[.[])/.test(path.slice(parent.length));

/** `settings` without the supplied roots that are only placeholders. */
export function withKnownRoots({ settings, unknown }: PartialSettings): Settings {
    const pending = roots.map(existingPath).filter((root) => unknown.some((path) => isUnder(path, root)));
    const known = Object.entries(settings.pki.existing).filter(([key]) => !pending.includes(`pki.existing.${key}`));
    return { ...settings, pki: { ...settings.pki, existing: Object.fromEntries(known) } };
}

/** No file but the worker's own and the reconciler's inventory depends on a worker's address. */
export function isWorkerAddress({ nodes }: Settings, path: string): boolean {
    return nodes[/^nodes\.(.+)\.address$/.exec(path)?.[1] ?? ""]?.role === "worker";
}

/** The worker or the pool in whose own settings a value is. No other machine's files depend on it. */
export function workerOwning({ nodes, pools }: Settings, path: string): string | undefined {
    for (const { index } of path.matchAll(/\./g)) {
        if (!isInSection(path.slice(index + 1))) continue;
        const [, kind, name = ""] = /^(nodes|pools)\.(.+)$/.exec(path.slice(0, index)) ?? [];
        if (kind === "pools" ? Object.hasOwn(pools, name) : kind && nodes[name]?.role === "worker")
            return `${kind}.${name}`;
    }
    return undefined;
}

/** The unknown arguments that any file may depend on. */
export function unknownToAll({ settings, unknown }: PartialSettings): string[] {
    return unknown.filter((path) => !isWorkerAddress(settings, path) && !workerOwning(settings, path));
}
