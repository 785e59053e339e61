import { isMap, mergeConfig } from "../core/data";
import { InvalidInputError, type Problem } from "../core/problems";

export { isMap };

export type Data = Record<string, unknown>;

/** The keys and indexes that lead to a value. */
export type Path = (string | number)[];

/** One value from a file, with the means to say where its parts stand. */
export interface Located<T = unknown> {
    value: T;
    /** `file:line` of the value at `path`, or of the nearest one above it. */
    place(path?: Path): string;
}

export function isAbsent(value: unknown): value is null | undefined {
    return value === null || value === undefined;
}

/** A plain value as text. A map, a list or nothing gives an empty text. */
export function textOf(value: unknown): string {
    return isAbsent(value) || typeof value === "object" ? "" : String(value);
}

/** Never an inherited property, so that a key such as `constructor` is like any other. */
export function valueAt(root: unknown, path: Path): unknown {
    let value = root;
    for (const step of path) {
        const fits = typeof step === "number" ? Array.isArray(value) : isMap(value);
        if (!fits || !Object.hasOwn(value as object, step)) return undefined;
        value = (value as Data)[step];
    }
    return value;
}

/** Sets `a.b.c`, making the maps on the way. Only for paths of our own. */
export function assign(root: Data, dotted: string, value: unknown): void {
    const [key = "", ...rest] = dotted.split(".");
    if (rest.length === 0) root[key] = value;
    else assign((root[key] ??= {}) as Data, rest.join("."), value);
}

/** As problems spell it: `nodes.cp-1.taints[0]`. */
export function pathText(path: Path): string {
    return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index ? `.${step}` : step)).join("");
}

/** The origin of something that has a file to itself, such as a key. Its place has no line. */
export function wholeFile(file: string): Located {
    return { value: undefined, place: () => file };
}

export function within<T = unknown>(outer: Located, ...path: Path): Located<T> {
    return { value: valueAt(outer.value, path) as T, place: (inner = []) => outer.place([...path, ...inner]) };
}

/** Maps merge key by key; anything else in `later` replaces what was there. Neither side is changed. */
export function merge(earlier: unknown, later: unknown): unknown {
    return isMap(earlier) && isMap(later) ? mergeConfig(earlier, later) : later;
}

export function refuse(path: string, message: string): never {
    throw new InvalidInputError([{ path, message }]);
}

/** Gathers the problems of many steps, so that one error can list them all. */
export class Errors {
    private readonly found = new Map<string, Problem>();

    add(path: string, message: string): void {
        this.found.set(`${path}\n${message}`, { path, message });
    }

    /** Keeps the problems of an InvalidInputError. Any other error is a fault of ours, and goes on. */
    keep(error: unknown): undefined {
        if (!(error instanceof InvalidInputError)) throw error;
        for (const { path, message } of error.problems) this.add(path, message);
    }

    attempt<T>(step: () => T): T | undefined {
        try {
            return step();
        } catch (error) {
            return this.keep(error);
        }
    }

    throwIfAny(): void {
        if (this.found.size > 0) throw new InvalidInputError([...this.found.values()]);
    }
}
