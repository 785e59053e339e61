import { printableKey } from "../core/settings/mask";
import { isMap, type Data, type Located, type Path } from "./data";

/** Finds the place of an argument, spelt as problems spell it, in the last layer that sets it. */
export function originFinder(layers: Located<Data>[]): (argument: string) => string | undefined {
    // A problem shows a refused key in its printable form.
    const printed = new WeakMap<Data, Map<string, string>>();
    function keyIn(map: Data, shown: string): string | undefined {
        if (Object.hasOwn(map, shown)) return shown;
        if (!/[<(…]/.test(shown)) return undefined;
        if (!printed.has(map)) printed.set(map, new Map(Object.keys(map).map((key) => [printableKey(key), key])));
        return printed.get(map)?.get(shown);
    }

    function pathIn(value: unknown, text: string): Path | undefined {
        if (text === "") return [];
        if (Array.isArray(value)) {
            const [step = "", index = Infinity] = /^\[(\d+)\]/.exec(text) ?? [];
            const rest = Number(index) < value.length && pathIn(value[Number(index)], text.slice(step.length));
            return rest ? [Number(index), ...rest] : undefined;
        }
        if (!isMap(value) || !text.startsWith(".")) return undefined;
        // Names may hold dots, so a key can end at any of them.
        for (const { index } of text.matchAll(/(?<!^)[.[]|$/g)) {
            const key = keyIn(value, text.slice(1, index));
            const rest = key !== undefined && pathIn(value[key], text.slice(index));
            if (rest) return [key, ...rest];
        }
        return undefined;
    }

    const lastFirst = layers.toReversed();
    return (argument) => {
        for (const layer of lastFirst) {
            const path = pathIn(layer.value, `.${argument}`);
            if (path) return layer.place(path);
        }
        return undefined;
    };
}
