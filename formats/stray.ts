import { abridged, type Problem } from "../core/problems";
import { printableKey } from "../core/settings/mask";
import { oddCharacter, withCause } from "../core/settings/slips";
import { nearest } from "../core/settings/suggest";
import { isAbsent, isMap, type Located } from "./data";

/** Warns of what is not read in another tool's map: the keys beyond `known`, or all of it if it is no map. */
export function strayKeys({ value, place }: Located, name: string, known: string[]): Problem[] {
    if (isAbsent(value)) return [];
    if (!isMap(value)) return [{ path: place(), message: `${name} has no effect, as it is not a map.` }];
    const strays = Object.keys(value).filter((key) => !known.includes(key));
    return abridged(
        strays.map((key) => {
            const meant = nearest(key, known);
            const remedy = meant ? `Did you mean ${meant}?` : `The keys here are ${known.join(", ")}.`;
            const message = `${printableKey(key)} has no effect in ${name}. ${remedy}`;
            return { path: place([key]), message: withCause(message, oddCharacter(key)) };
        }),
    );
}
