import type { Output, Resource } from "@pulumi/pulumi";
import type { ClusterBootstrapArgs } from "../core/arguments";
import { InvalidInputError } from "../core/problems";
import type { Settings } from "../core/settings/types";

/** What `ClusterAddons` and `ClusterRollout` know of a cluster besides its outputs. */
export interface ClusterSource {
    args: ClusterBootstrapArgs;
    /** The settings with stand-ins for Outputs. It only decides which resources exist. */
    shape: Settings;
    settings: Output<Settings>;
    tokenSeed: Output<string>;
}

// Not a field of the component, because Pulumi makes every field an output.
const sources = new WeakMap<Resource, ClusterSource>();

export function rememberSource(cluster: Resource, source: ClusterSource): void {
    sources.set(cluster, source);
}

export function sourceOf(cluster: Resource): ClusterSource {
    const source = sources.get(cluster);
    if (source) return source;
    const message = "must be a ClusterBootstrap that the same TypeScript or JavaScript program made";
    throw new InvalidInputError([{ path: "cluster", message }]);
}
