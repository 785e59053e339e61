import { isDeepStrictEqual } from "node:util";
import { isAbsent, isMap, merge, pathText, valueAt, type Data, type Located, type Path } from "../data";
import { limits, weightOf } from "../limits";
import { findPath, readPath, RenderFailure, writePath, type Step } from "./paths";

/** What the rendering of one site may still copy. Substitutions that feed each other can double it at each step. */
export class Budget {
    private left: number = limits.renderedValues;

    readonly spend = (count: number): void => {
        this.left -= count;
        if (this.left < 0)
            throw new RenderFailure(`Rendering makes more than ${limits.renderedValues} values, which is the limit.`);
    };

    copy(value: unknown, depth = 0): unknown {
        this.spend(weightOf(value));
        if (depth > limits.nesting)
            throw new RenderFailure(`The result is nested more than ${limits.nesting} deep, which is the limit.`);
        if (Array.isArray(value)) return value.map((item) => this.copy(item, depth + 1));
        if (!isMap(value)) return value ?? null;
        return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.copy(item, depth + 1)]));
    }
}

const fixed = (steps: Step[]): Path => steps.map((step) => (typeof step === "object" ? 0 : step));

/** A document's data while it is rendered. It remembers which file each part came from. */
export class Draft implements Located {
    value: unknown;
    private readonly writes: { at: Path; from: Located; fromPath: Path }[] = [];

    constructor(
        private readonly base: Located,
        private readonly budget: Budget,
    ) {
        this.value = budget.copy(base.value ?? {});
    }

    place(path: Path = []): string {
        let [from, rest] = [this as Located, path];
        // A chain of documents can be longer than the stack is deep.
        while (from instanceof Draft) {
            const write = from.writes.findLast(
                ({ at, from, fromPath }) =>
                    at.every((step, index) => step === rest[index]) &&
                    valueAt(from.value, [...fromPath, ...rest.slice(at.length)]) !== undefined,
            );
            [from, rest] = write
                ? [write.from, [...write.fromPath, ...rest.slice(write.at.length)]]
                : [from.base, rest];
        }
        return from.place(rest);
    }

    read(steps: Step[]): unknown {
        return readPath(this.value, steps);
    }

    /** `from` and `fromSteps` say where the value stands in its own document. */
    write(steps: Step[], value: unknown, from: Located, fromSteps: Step[]): void {
        this.value = writePath(this.value, steps, this.budget.copy(value, steps.length), this.budget.spend);
        this.writes.push({ at: fixed(steps), from, fromPath: fixed(fromSteps) });
    }

    /** A layering action that takes a value from the child's own data. */
    take(method: "merge" | "replace", steps: Step[], child: Located): void {
        const value = readPath(child.value, steps);
        if (isAbsent(value)) throw new RenderFailure("Its own data has no value at that path.");
        const result = method === "merge" ? merge(this.read(steps), value) : value;
        // A write at the root adds to what is there, as a substitution does.
        if (steps.length === 0) this.value = {};
        this.write(steps, result, child, steps);
    }

    /**
     * Deckhand removes the first value that equals the one at the path, wherever that stands. This does the same,
     * and returns the path that went if it was another.
     */
    delete(steps: Step[]): string | undefined {
        if (steps.length === 0) return void (this.value = {});
        const target = this.read(steps);
        if (isAbsent(target)) throw new RenderFailure("There is no value at that path.");
        const path = findPath(this.value, (value) => (this.budget.spend(1), isDeepStrictEqual(value, target))) ?? [];
        const holder = valueAt(this.value, path.slice(0, -1));
        const key = path.at(-1) ?? "";
        const meant =
            readPath(this.value, steps.slice(0, -1)) === holder && (Array.isArray(holder) || key === steps.at(-1));
        if (Array.isArray(holder)) holder.splice(Number(key), 1);
        else delete (holder as Data)[key];
        return meant ? undefined : `.${pathText(path)}`;
    }
}
