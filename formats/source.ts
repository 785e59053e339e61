import type { Problem } from "../core/problems";
import { memberOf, type Schema } from "../core/settings/traits";
import { argumentSchema } from "../core/settings/schema";
import type { ClusterDescription } from "../core/settings/types";
import { conform } from "./conform";
import { assign, Errors, isMap, pathText, valueAt, type Data, type Located, type Path } from "./data";
import { idleKeys } from "./idle";
import { originFinder } from "./origins";

/** What a reader gives. The arguments are not validated yet: `ClusterBootstrap` does that. */
export interface Reading {
    args: Partial<ClusterDescription>;
    warnings: Problem[];
}

export interface TracedReading extends Reading {
    /** Adds to a problem that validation found the place of its argument in the inputs, or how to supply it. */
    explain(problem: Problem): Problem;
    /** The file, with its line if known, that set an argument. */
    originOf(argument: string): string | undefined;
}

/** What one input contributes. */
export interface Source {
    /** `null` takes an argument back to its default. */
    args: Located<Data>;
    warnings: Problem[];
    /** Runs when all inputs are merged, for what depends on the others. What it returns goes beneath them all. */
    complete?(
        merged: Partial<ClusterDescription>,
        warnings: Problem[],
        isRemoved: (path: Path) => boolean,
    ): Located<Data> | undefined;
    /** What to say about a problem with an argument that no input sets. */
    advise?(argument: string): string | undefined;
}

/** Builds arguments from another format's fields, and remembers where each came from. */
export class Translation implements Located<Data> {
    readonly value: Data = {};
    private readonly origins = new Map<string, Located>();

    constructor(private readonly file: string) {}

    set(argument: string, from: Located, value: unknown = from.value): void {
        if (value === undefined) return;
        assign(this.value, argument, value);
        this.origins.set(argument, from);
    }

    /** Sets one member of a map such as `nodes`, whose names may hold dots. */
    setMember(argument: string, name: string, from: Located, value: unknown): void {
        Object.defineProperty((this.value[argument] ??= {}), name, { value, enumerable: true, configurable: true });
        this.origins.set(`${argument}.${name}`, from);
    }

    place(path: Path = []): string {
        for (let length = path.length; length > 0; length--) {
            const origin = this.origins.get(pathText(path.slice(0, length)));
            if (origin) return origin.place(path.slice(length));
        }
        return this.file;
    }
}

/** Drops what `null` took back, and a section that held nothing else. An unknown key stays, for validation to report. */
function withoutNulls(value: unknown, schema: Schema | undefined, depth = 0): unknown {
    if (!schema) return value;
    if (Array.isArray(value)) return value.map((item) => withoutNulls(item, memberOf(schema, 0), depth + 1) ?? null);
    if (!isMap(value)) return value ?? undefined;
    const entries = Object.entries(value).map(([key, item]) => [
        key,
        withoutNulls(item, memberOf(schema, key), depth + 1),
    ]);
    const kept = entries.filter(([, item]) => item !== undefined);
    const emptied = depth === 1 && kept.length === 0 && entries.length > 0;
    return emptied ? undefined : Object.fromEntries(kept);
}

/** Like `merge`, but it changes `earlier`, so that a stream of many documents takes linear time. */
function mergeInto(earlier: unknown, later: unknown): unknown {
    if (!isMap(earlier) || !isMap(later)) return later;
    for (const [key, value] of Object.entries(later)) {
        const merged = mergeInto(valueAt(earlier, [key]), value);
        Object.defineProperty(earlier, key, { value: merged, enumerable: true, writable: true });
    }
    return earlier;
}

function mergeLayers(layers: Located<Data>[]) {
    const merged = layers.reduce<unknown>((earlier, layer) => mergeInto(earlier, conform(layer.value)), {});
    return {
        args: withoutNulls(merged, argumentSchema) as Partial<ClusterDescription>,
        isRemoved: (path: Path) => valueAt(merged, path) === null,
    };
}

/** Merges the sources, the later winning. */
export function combine(sources: Source[]): TracedReading {
    const found = sources.flatMap((source) => source.warnings);
    const layers = sources.map((source) => source.args);
    const typed = new Set(layers.filter((layer) => !(layer instanceof Translation)));
    let merged = mergeLayers(layers);
    const errors = new Errors();
    for (const source of sources.toReversed()) {
        const beneath = errors.attempt(() => source.complete?.(merged.args, found, merged.isRemoved));
        if (!beneath || Object.keys(beneath.value).length === 0) continue;
        layers.unshift(beneath);
        merged = mergeLayers(layers);
    }
    errors.throwIfAny();
    const { args } = merged;
    const warnings = [...found, ...idleKeys(layers, typed)];

    const originOf = originFinder(layers);
    const explain = ({ path, message }: Problem): Problem => {
        // A key that is missing from a node or a list's item has no place, but its owner has.
        const owner = path.replace(/(\.[^.[]*|\[\d+\])$/, "");
        const origin = originOf(path) ?? (/[.[]/.test(owner) ? originOf(owner) : undefined);
        const addition = origin ? `(${origin})` : sources.map((source) => source.advise?.(path)).find(Boolean);
        return { path, message: addition ? `${message} ${addition}` : message };
    };
    return { args, warnings, explain, originOf };
}
