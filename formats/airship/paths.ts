import { isAbsent, isMap, valueAt, type Data, type Path } from "../data";

/** A step of rendering that cannot be done. Whoever catches it adds the document and the place. */
export class RenderFailure extends Error {}

/** `*` is the first member, as Deckhand takes the first match. */
export type Step = string | number | { any: true };

const longestPadding = 10_000;

/** The part of JSONPath that Deckhand's documents use: `.`, `.a.b`, `.a[1]`, `.a[-1]`, `.a[*]` and `.'x.y'`. */
export function parsePath(text: string): Step[] {
    const rest = text.replace(/^\$/, "");
    if (rest === "" || rest === ".") return [];
    const step = /\.?\[(-?\d+)\]|(\.?\[\*\]|\.\*)|\.?\[['"]([^'"]*)['"]\]|\.'([^']*)'|\."([^"]*)"|\.([^.[\]'"*\s]+)/y;
    const steps: Step[] = [];
    while (step.lastIndex < rest.length) {
        const match = step.exec(rest);
        const key = match?.[3] ?? match?.[4] ?? match?.[5] ?? match?.[6];
        if (!match || key === "__proto__")
            throw new RenderFailure(`${text} is not a path such as .a.b, .a[0] or .'a.b'.`);
        steps.push(key ?? (match[2] ? { any: true } : Number(match[1])));
    }
    return steps;
}

function resolveStep(container: unknown, step: Step): string | number {
    if (typeof step === "object") return isMap(container) ? (Object.keys(container)[0] ?? "") : 0;
    return typeof step === "number" && step < 0 && Array.isArray(container) ? container.length + step : step;
}

export function readPath(root: unknown, steps: Step[]): unknown {
    return steps.reduce((value, step) => valueAt(value, [resolveStep(value, step)]), root);
}

/** Changes `root`, which it returns. Missing maps are made, and short lists are padded with empty maps. */
export function writePath(root: unknown, steps: Step[], value: unknown, grow: (count: number) => void): unknown {
    if (steps.length === 0) return isMap(root) && isMap(value) ? Object.assign(root, value) : value;
    let container = root;
    for (const [index, step] of steps.entries()) {
        if (typeof step === "object") throw new RenderFailure("A path with * cannot be written to. Name one member.");
        const key = resolveStep(container, step);
        if (typeof key === "number") {
            if (!Array.isArray(container))
                throw new RenderFailure(`[${step}] is applied to something that is not a list.`);
            if (key < 0 || key > container.length + longestPadding)
                throw new RenderFailure(`[${step}] is far outside the list.`);
            grow(Math.max(0, key - container.length));
            while (container.length < key) container.push({});
        } else if (!isMap(container)) {
            throw new RenderFailure(`.${key} is applied to something that is not a map.`);
        }
        const holder = container as Data;
        if (index === steps.length - 1) holder[key] = value;
        else if (isAbsent(valueAt(holder, [key]))) holder[key] = typeof steps[index + 1] === "number" ? [] : {};
        container = holder[key];
    }
    return root;
}

/** The path of the first value that `matches`, depth first. */
export function findPath(value: unknown, matches: (value: unknown) => boolean): Path | undefined {
    if (matches(value)) return [];
    const members = Array.isArray(value) ? value.entries() : isMap(value) ? Object.entries(value) : [];
    for (const [key, member] of members) {
        const found = findPath(member, matches);
        if (found) return [key, ...found];
    }
    return undefined;
}
