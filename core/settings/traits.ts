import * as z from "zod/mini";
import type { Cni } from "../arguments";
import type { ClusterDescription } from "./types";

// What the schema says of a field besides its form. Defaults, masks, warnings and the generated files follow from it.

export type Schema = z.core.$ZodType;

/** How much of a text may be shown. The credentials of URLs and the bodies of private keys never are. */
export type Secrecy =
    | "public"
    /** None of it. It is also taken out of every error and warning. */
    | "secret"
    /** None of it, but errors may use its words, which are mostly ordinary ones. */
    | "command"
    /** A URL that is meant to take credentials, so other languages' SDKs treat all of it as a secret. */
    | "credentials"
    /** All but the value of a flag whose name speaks of a credential. */
    | "flag"
    /** None of it if it is marked as a secret, and otherwise all but what looks like a credential. */
    | "patch"
    /** All of a Pod but what looks like a credential. Other languages' SDKs treat all of it as a secret. */
    | "pod"
    /** All but the values of TOML keys whose names speak of a credential. */
    | "toml";

/** Why an argument has no effect. core/validate/rules/unused.ts says when each reason holds. */
export type IdleReason =
    | "notCalico"
    | "notCilium"
    | "noChoiceOfTunnel"
    | "noCni"
    | "noBlockedMetadata"
    | "noKubeProxy"
    | "noIpv4Pods"
    | "noIpv6Pods"
    | "noProxy"
    | "commonNamesIgnored"
    | "externalEtcd"
    | "stackedEtcd"
    | "etcdWithoutTls"
    | "noEtcdCa"
    | "noFrontProxyCa"
    | "noGroupsClaim"
    | "noVirtualIp"
    | "noTlsBootstrap"
    | "workerWithoutToken"
    | "noWorkers"
    | "noControllers"
    | "noNodes"
    | "noPools"
    | "noMachines"
    | "noKubeletConfig"
    | "noKubelet"
    | "noPackageManager"
    | "notApt"
    | "noDownloads"
    | "noKubeadm";

/** The gravest outcome that a change can have for a running cluster, and when or what. */
export type Change = [outcome: "harmless" | "restart" | "warning" | "refused", note: string];

export const harmless = (note: string): Change => ["harmless", note];
export const restart = (note: string): Change => ["restart", note];
export const warning = (note: string): Change => ["warning", note];
export const refused = (note: string): Change => ["refused", note];

/** The defaults that come from the tables of releases. */
export interface ReleaseDefaults {
    kubernetes: string;
    cni(plugin: Cni): string | undefined;
    etcd(kubernetesVersion: string): string;
}

export type Complete<T> = T extends object ? { [Key in keyof T]-?: Complete<T[Key]> } : T;

/** What a computed default may read. */
export interface Context {
    /**
     * It has all that is given, every fixed default, and the computed ones that the schema declares earlier. Its type
     * cannot be `Settings`, which follows from the schema, so it does not show what may be missing.
     */
    settings: Complete<ClusterDescription>;
    given: ClusterDescription;
    /** The object that holds the field, such as one node. */
    group: Record<string, unknown>;
    releases: ReleaseDefaults;
}

export interface FieldTraits<Value> {
    /** Defaults reach users' clusters and state, so none may ever change. */
    default?: Value | ((context: Context) => Value | undefined);
    /** Turns the value, given or default, into the one that counts. */
    settle?(value: Value, context: Context): Value | undefined;
    /** It may be an Output. Its interface must then say `Input`. */
    output?: true;
    /** Refuses an Output that is a secret, with this message. */
    refusesSecret?: string;
    /** Marks the text of an Output that is a secret, so that masking can tell it from text that is not. */
    whenSecret?: (text: string) => string;
    /** When it has no effect. Any value but the default then gets a warning. */
    idle?: IdleReason[];
    /** It picks one of several ways, so even its default says something that does not come true while it is idle. */
    idleAtDefault?: true;
    /** Every argument has one, or is part of one that changes as a whole. */
    change?: Change;
}

export interface Traits extends FieldTraits<unknown> {
    secrecy?: Secrecy;
    /** It is one of the cluster's sections over again, on a pool or a node. Its keys are listed only at the cluster's. */
    repeats?: true;
    /**
     * Makes what takes the place of a value that is wrong or not yet known, so that everything else can still be
     * checked. Different numbers give different values wherever duplicates are refused.
     */
    standIn?: (serial: number) => unknown;
    /** Finds what is probably not meant in a text that passes. Its answer completes "It …". */
    slip?: (text: string) => string | undefined;
}

const registry = z.registry<object>();

/** What a schema is, whether or not it is optional. */
function inner(schema: Schema): z.core.$ZodTypes {
    const { def } = (schema as z.core.$ZodTypes)._zod;
    return def.type === "optional" ? inner(def.innerType) : (schema as z.core.$ZodTypes);
}

export function definitionOf(schema: Schema): z.core.$ZodTypes["_zod"]["def"] {
    return inner(schema)._zod.def;
}

export function traitsOf(schema: Schema | undefined): Traits {
    return (schema && registry.get(inner(schema))) ?? {};
}

/** A copy with further traits, because many fields share one kind of value. */
export function withTraits<S extends z.ZodMiniType>(schema: S, traits: Traits): S {
    const copy = schema.clone(schema.def);
    registry.add<Schema>(copy, { ...traitsOf(schema), ...traits });
    return copy;
}

/** The schema of one key or item. Unset for a key that the schema does not have. */
export function memberOf(schema: Schema | undefined, key: string | number): Schema | undefined {
    const def = schema && definitionOf(schema);
    if (typeof key === "number") return def?.type === "array" ? def.element : undefined;
    if (def?.type === "record") return def.valueType;
    return def?.type === "object" && Object.hasOwn(def.shape, key) ? def.shape[key] : undefined;
}

/** Everything inside a schema, each before its parts, by a pattern such as `nodes.*.roles`. `*` is any name or index. */
export function traitsByPattern(root: Schema): Map<string, Traits> {
    const found = new Map<string, Traits>();
    function visit(schema: Schema, pattern: string): void {
        if (pattern !== "") found.set(pattern, traitsOf(schema));
        if (traitsOf(schema).repeats) return;
        const def = definitionOf(schema);
        if (def.type === "array") visit(def.element, `${pattern}.*`);
        if (def.type === "record") visit(def.valueType, `${pattern}.*`);
        if (def.type !== "object") return;
        for (const [key, member] of Object.entries(def.shape)) visit(member, pattern ? `${pattern}.${key}` : key);
    }
    visit(root, "");
    return found;
}
