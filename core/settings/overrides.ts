// The one rule for a machine's own settings: maps merge key by key, at every depth, and anything else replaces the cluster's.
import { mergeConfig } from "../data";
import { readKubernetesMap } from "../kubernetes-yaml";
import { toYaml } from "../manifest";
import { parseExactToml, toExactToml } from "../toml";
import { withSectionDefaults } from "./defaults";
import { type Overridable, overridable } from "./schema/overrides";
import type { ClusterDescription, Settings } from "./types";

export type Overrides = Pick<ClusterDescription, Overridable>;

type Table = Record<string, unknown>;

interface Language {
    /** Unset for text that is not valid. */
    read(text: string): Table | undefined;
    write(table: Table): string;
}

const documents: Partial<Record<Overridable, Language>> = {
    kubelet: {
        read(text) {
            const { map, fault } = readKubernetesMap(text);
            return fault ? undefined : map;
        },
        write: toYaml,
    },
    runtime: {
        read(text) {
            try {
                return parseExactToml(text);
            } catch {
                return undefined;
            }
        },
        write: toExactToml,
    },
};

/** Where either text is not valid, the machine's stays as it is written, so that errors give its own lines. */
function mergeDocuments({ read, write }: Language, cluster: string, own: string): string {
    const [under, over] = [read(cluster), read(own)];
    return under && over ? write(mergeConfig(under, over)) : own;
}

function mergeSection(name: Overridable, cluster: Table, own: Table): Table {
    const [merged, language] = [mergeConfig(cluster, own), documents[name]];
    if (!language || typeof cluster.extraConfig !== "string" || typeof own.extraConfig !== "string") return merged;
    return { ...merged, extraConfig: mergeDocuments(language, cluster.extraConfig, own.extraConfig) };
}

/** The sections that a node or a pool sets. Unset if there is none. */
export function overridesOf(entry: Overrides | undefined): Overrides | undefined {
    const names = overridable.filter((name) => entry?.[name] !== undefined);
    return names.length > 0 ? Object.fromEntries(names.map((name) => [name, entry?.[name]])) : undefined;
}

export function withoutOverrides(entry: object): object {
    return Object.fromEntries(Object.entries(entry).filter(([key]) => !overridable.some((name) => name === key)));
}

/** Adds no default, so the result still tells what the user set. */
export function mergeGiven<Cluster extends Overrides>(cluster: Cluster, own: Overrides): Cluster {
    const sections = overridable.flatMap((name) => {
        const section = own[name];
        return section ? [[name, mergeSection(name, { ...cluster[name] }, { ...section })]] : [];
    });
    return { ...cluster, ...Object.fromEntries(sections) };
}

/** An entry that only the machine has, such as a file, gets its defaults now. */
export function mergeSettings(cluster: Settings, own: Overrides): Settings {
    return withSectionDefaults(
        mergeGiven(cluster, own),
        overridable.filter((name) => own[name]),
    );
}
