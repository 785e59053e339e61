import { argumentSchema } from "./schema";
import type { Overridable } from "./schema/overrides";
import { type Context, definitionOf, type ReleaseDefaults, type Schema, type Traits, traitsOf } from "./traits";
import type { ClusterDescription, Settings } from "./types";

type Group = Record<string, unknown>;

/** A field whose value depends on others. */
type Computed = [group: Group, key: string, traits: Traits];

/** Copies a value with its fixed defaults, and adds the fields that are left to `computed`. */
function fill(schema: Schema, given: unknown, computed: Computed[]): unknown {
    if (given === undefined) return undefined;
    const def = definitionOf(schema);
    if (def.type === "array") return (given as unknown[]).map((item) => fill(def.element, item, computed));
    if (def.type === "record") {
        const entries = Object.entries(given as Group);
        return Object.fromEntries(entries.map(([name, item]) => [name, fill(def.valueType, item, computed)]));
    }
    return def.type === "object" ? fillGroup(def.shape, given as Group, computed) : given;
}

function fillGroup(shape: Readonly<Record<string, Schema>>, given: Group, computed: Computed[]): Group {
    const members = Object.entries(shape).map(([key, schema]) => ({ key, schema, traits: traitsOf(schema) }));
    const group: Group = {};
    // Keys with a default come first. Supplied encryption keys are stored as JSON, so their order must not move.
    for (const { key, traits } of members) if (traits.default !== undefined) group[key] = undefined;
    for (const { key, schema, traits } of members) {
        const isComputed = typeof traits.default === "function";
        const value = given[key] ?? (isComputed ? undefined : traits.default);
        if (value !== undefined) group[key] = fill(schema, value, computed);
        if (isComputed || traits.settle) computed.push([group, key, traits]);
    }
    return group;
}

function compute(computed: Computed[], context: Omit<Context, "group">): void {
    for (const [group, key, { default: fallback, settle }] of computed) {
        const own = { ...context, group };
        let value: unknown = group[key] ?? (typeof fallback === "function" ? fallback(own) : undefined);
        if (settle && value !== undefined) value = settle(value, own);
        if (value === undefined) delete group[key];
        else group[key] = value;
    }
}

/** Fills in the schema's defaults. The description must fit the schema. The result shares nothing with it. */
export function withDefaults(given: ClusterDescription, releases: ReleaseDefaults): Settings {
    const computed: Computed[] = [];
    const settings = fill(argumentSchema, given, computed) as Context["settings"];
    compute(computed, { settings, given, releases });
    return settings;
}

/** Fills in what these sections lack since a machine's own settings were merged over them. */
export function withSectionDefaults(merged: Settings, sections: Overridable[]): Settings {
    const computed: Computed[] = [];
    const filled = sections.map((name) => [name, fill(argumentSchema.shape[name], merged[name], computed)]);
    const settings = { ...merged, ...Object.fromEntries(filled) };
    const releases: ReleaseDefaults = {
        kubernetes: merged.kubernetesVersion,
        cni: () => merged.cniVersion,
        etcd: () => merged.etcd.version,
    };
    compute(computed, { settings, given: settings, releases });
    return settings;
}
