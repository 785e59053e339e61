// A pool or a node takes the cluster's own sections. Their schema is derived, so a new key of a section needs nothing here.
import * as z from "zod/mini";
import { type Change, definitionOf, type Schema, traitsOf, withTraits } from "../traits";

export const overridable = ["kubelet", "runtime", "host", "bootFiles"] as const;
export type Overridable = (typeof overridable)[number];

function bare(schema: Schema): z.ZodMiniType {
    const def = definitionOf(schema);
    if (def.type === "array") return z.array(def.element);
    if (def.type === "record") return z.record(def.keyType, withoutDefaults(def.valueType));
    if (def.type !== "object") return schema as z.ZodMiniType;
    const members = Object.entries(def.shape).map(([key, member]) => {
        const own = (member as z.core.$ZodTypes)._zod.def;
        return [key, own.type === "optional" ? z.optional(withoutDefaults(own.innerType)) : withoutDefaults(member)];
    });
    return z.strictObject(Object.fromEntries(members));
}

/** What is left out must stay the cluster's. A list replaces the cluster's whole, so its items keep their defaults. */
function withoutDefaults(schema: Schema): z.ZodMiniType {
    return withTraits(bare(schema), { ...traitsOf(schema), default: undefined, settle: undefined });
}

/** One of the cluster's sections, as a pool or a node takes it. */
export function overrideOf<S extends z.ZodMiniType>(section: S, change: Change): z.ZodMiniType<z.output<S>> {
    return withTraits(withoutDefaults(section), { repeats: true, change }) as z.ZodMiniType<z.output<S>>;
}

const sections = `(?:${overridable.join("|")})(?:$|[.[])`;
const inSection = new RegExp(`^${sections}`);
const owner = new RegExp(`^(?:nodes|pools)\\..+?(?=\\.${sections})`);

/** Whether a path, such as `host.sysctls`, is in one of the cluster's sections that a machine can set too. */
export const isInSection = (path: string) => inSection.test(path);

/** For a path or a pattern inside a machine's own section, the machine's. A node's name may hold dots. */
export const ownerOf = (path: string) => owner.exec(path)?.[0];
