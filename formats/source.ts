import type { Problem } from "../core/problems";
import type { ClusterDescription } from "../core/settings/types";
import { conform } from "./conform";
import { assign, Errors, isMap, merge, pathText, type Data, type Located, type Path } from "./data";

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
    complete?(merged: Partial<ClusterDescription>, warnings: Problem[]): Located<Data> | undefined;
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

/** Drops what `null` took back, and a section that held nothing else. */
function withoutNulls(value: unknown, path: Path = []): unknown {
    if (Array.isArray(value)) return value.map((item) => withoutNulls(item, [...path, 0]) ?? null);
    if (!isMap(value)) return value ?? undefined;
    const entries = Object.entries(value).map(([key, item]) => [key, withoutNulls(item, [...path, key])]);
    const kept = entries.filter(([, item]) => item !== undefined);
    const emptied = path.length === 1 && kept.length === 0 && entries.length > 0;
    return emptied ? undefined : Object.fromEntries(kept);
}

function originsOf(layers: Located<Data>[]): Map<string, () => string> {
    const origins = new Map<string, () => string>();
    const visit = (layer: Located, value: unknown, path: Path) => {
        if (path.length > 0) origins.set(pathText(path), () => layer.place(path));
        if (Array.isArray(value)) value.forEach((item, index) => visit(layer, item, [...path, index]));
        else if (isMap(value)) for (const [key, item] of Object.entries(value)) visit(layer, item, [...path, key]);
    };
    for (const layer of layers) visit(layer, layer.value, []);
    return origins;
}

function mergeLayers(layers: Located<Data>[]): Partial<ClusterDescription> {
    const merged = layers.reduce<unknown>((earlier, layer) => merge(earlier, conform(layer.value)), {});
    return withoutNulls(merged) as Partial<ClusterDescription>;
}

/** Merges the sources, the later winning. */
export function combine(sources: Source[]): TracedReading {
    const warnings = sources.flatMap((source) => source.warnings);
    const layers = sources.map((source) => source.args);
    let args = mergeLayers(layers);
    const errors = new Errors();
    for (const source of sources.toReversed()) {
        const beneath = errors.attempt(() => source.complete?.(args, warnings));
        if (!beneath) continue;
        layers.unshift(beneath);
        args = mergeLayers(layers);
    }
    errors.throwIfAny();

    let origins: Map<string, () => string> | undefined;
    const originOf = (argument: string) => (origins ??= originsOf(layers)).get(argument)?.();
    const explain = ({ path, message }: Problem): Problem => {
        // A key that is missing from a node or a list's item has no place, but its owner has.
        const owner = path.replace(/(\.[^.[]*|\[\d+\])$/, "");
        const origin = originOf(path) ?? (/[.[]/.test(owner) ? originOf(owner) : undefined);
        const addition = origin ? `(${origin})` : sources.map((source) => source.advise?.(path)).find(Boolean);
        return { path, message: addition ? `${message} ${addition}` : message };
    };
    return { args, warnings, explain, originOf };
}
