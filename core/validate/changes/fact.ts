// A fact is one thing about a running cluster that an update has to compare with the update before. It is read from
// what the programs will really get, so an argument, an extra flag and a derived default all count alike.
import { flagValue, type Flags, parseFlags } from "../../static-pod/flags";
import { isMap } from "../../data";
import { kubeletConfiguration } from "../../kubelet/configuration";
import type { Settings } from "../../settings/types";
import { parseToml } from "../../toml";
import type { ClusterRecord } from "./record";

/** A fact's value, as a record stores it. It is public, and empty where the cluster has no such thing. */
export interface Observed {
    value: string;
    /** The argument, and the flag or field in it, where that is not the fact's usual argument. */
    from?: [argument: string, name: string];
}

export type FlagArgument = "kubeApiserverExtraFlags" | "controllerManager.extraFlags" | "etcd.extraFlags";

/** The settings, with the text that they pass on already read. */
export interface Sources {
    settings: Settings;
    flags: Record<FlagArgument, Flags>;
    kubelet: Record<string, unknown>;
    runtime: Record<string, unknown>;
}

export function sourcesOf(settings: Settings): Sources {
    return {
        settings,
        flags: {
            kubeApiserverExtraFlags: parseFlags(settings.kubeApiserverExtraFlags),
            "controllerManager.extraFlags": parseFlags(settings.controllerManager.extraFlags),
            "etcd.extraFlags": parseFlags(settings.etcd.mode === "stacked" ? settings.etcd.extraFlags : []),
        },
        kubelet: kubeletConfiguration(settings),
        runtime: parseToml(settings.runtime.extraConfig ?? ""),
    };
}

export interface Fact {
    /** The arguments that it follows. Problems name the first, unless the value comes from another. */
    arguments: [string, ...string[]];
    read(sources: Sources): string | number | boolean | Observed;
    /** Why no running cluster can follow this change, if none can. It completes "because …". */
    refusal?(before: string, after: string): string | false;
    /** What this change does to a running cluster and what to do, if that needs saying. It follows "was A, and is B." */
    warning?(before: string, after: string): string | false;
    /** Its likely value, by a record that was written without facts. */
    presumed?(record: ClusterRecord): string;
}

/** The keys are a stored format. */
export type Facts = Record<string, Fact>;

/** The user's flag, or else our value. */
export function flagOr({ flags }: Sources, argument: FlagArgument, name: string, ours = ""): Observed {
    const value = flagValue(flags[argument], name);
    return value === undefined ? { value: ours } : { value, from: [argument, `--${name}`] };
}

/** A field of the kubelet's configuration. `ours` is its value without `kubelet.extraConfig`. */
export function kubeletField({ kubelet }: Sources, name: string, ours: string): Observed {
    const value = String(kubelet[name] ?? "") || ours;
    return value === ours ? { value } : { value, from: ["kubelet.extraConfig", name] };
}

/** A field of `runtime.extraConfig`, or else `ours`. */
export function runtimeField({ runtime }: Sources, keys: string[], ours: string): Observed {
    const value = keys.reduce<unknown>((table, key) => (isMap(table) ? table[key] : undefined), runtime);
    return value === undefined
        ? { value: ours }
        : { value: String(value), from: ["runtime.extraConfig", `${keys.at(-1)}`] };
}

/** The items of one list with commas that another lacks. */
export function missingFrom(after: string, before: string): string[] {
    const kept = new Set(after.split(","));
    return before.split(",").filter((item) => item !== "" && !kept.has(item));
}
