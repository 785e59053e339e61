import type { Problem } from "../problems";
import { printableKey } from "../settings/mask";
import { nearest } from "../settings/suggest";

function unknown(path: string, name: string, known: readonly string[], what: string): Problem {
    const guess = nearest(name, known);
    return { path, message: `is not ${what}; ${guess ? `did you mean ${guess}?` : "remove it"}` };
}

/** The keys of `value` that are not among `known`. `parent` is its path with a final dot. */
export function unknownKeys(value: object | undefined, known: readonly string[], parent = ""): Problem[] {
    const strays = Object.keys(value ?? {}).filter((key) => !known.includes(key));
    return strays.map((key) => unknown(parent + printableKey(key), key, known, "an argument"));
}

/** Each pair is a path and the name of a node that is given there. */
export function unknownNodes(given: [string, string][], nodes: object, what = "nodes"): Problem[] {
    const strays = given.filter(([, name]) => !Object.hasOwn(nodes, name));
    return strays.map(([path, name]) => unknown(path, name, Object.keys(nodes), `one of the cluster's ${what}`));
}

export function wholeNumber(path: string, value: unknown, least: number): Problem[] {
    const valid = value === undefined || (typeof value === "number" && Number.isInteger(value) && value >= least);
    return valid ? [] : [{ path, message: `must be a plain whole number, ${least} or more` }];
}
