import type { Problem } from "../core/problems";
import { memberOf, type Schema } from "../core/settings/traits";
import { printableKey } from "../core/settings/mask";
import { argumentSchema } from "../core/settings/schema";
import { emptyValue, kindOf } from "./conform";
import { isMap, pathText, type Data, type Located, type Path } from "./data";

const isSection = (schema: Schema) => kindOf(schema) === "object" || kindOf(schema) === "record";

/**
 * Warns of the keys in the `typed` layers that validation never sees: one with nothing after it, and a `null` that
 * removes a name which no layer beneath has.
 */
export function idleKeys(layers: Located<Data>[], typed: Set<Located<Data>>): Problem[] {
    const warnings: Problem[] = [];
    const named = new Set<string>();
    const lastTyped = layers.findLast((layer) => typed.has(layer));

    function visit(layer: Located<Data>, value: unknown, schema: Schema, path: Path): void {
        if (typeof value !== "object" || value === null) return;
        const byName = kindOf(schema) === "record";
        for (const [key, item] of isMap(value) ? Object.entries(value) : (value as unknown[]).entries()) {
            const member = memberOf(schema, key);
            if (!member) continue;
            const here = [...path, key];
            const warn = (cause: string) => {
                const shown = pathText(here.map((step) => (typeof step === "string" ? printableKey(step) : step)));
                if (typed.has(layer)) warnings.push({ path: layer.place(here), message: `${shown} ${cause}` });
            };
            if (item === undefined && !isSection(member) && emptyValue(schema, String(key)) === undefined)
                warn("has no value, so it has no effect. Give it one, or remove it.");
            else if (byName && item === null && !named.has(pathText(here)))
                warn("has no effect: null removes what an earlier input gives, and none gives this. Check the name.");
            else if (byName && layer !== lastTyped) named.add(pathText(here));
            visit(layer, item, member, here);
        }
    }

    for (const layer of layers) visit(layer, layer.value, argumentSchema, []);
    return warnings;
}
