import { type Marker, markerOf } from "../changes/marks";
import { hasAllRoots, type PartialKeys, secretsOf } from "../pki/plan";
import { certificateTable } from "../pki/table";
import type { Secrets } from "../pki/types";
import { type CheckedArguments, unknownToAll, workerOwning } from "./arguments";

/** What a value is derived from. By default, from every argument and every key. */
export interface Needs {
    /** The only leaves that it reads. */
    leaves?: string[];
    /** The only workers whose addresses and own settings it reads. */
    workers?: string[];
    /** With `workers`, the pools whose own settings it reads. */
    pools?: string[];
    /** It reads every worker's address, as a controller's inventory does, and none of their own settings. */
    inventory?: true;
}

/** What one run has once its arguments and keys have resolved. An update has everything. */
export interface Available extends CheckedArguments {
    keys: PartialKeys;
    /** The leaves that the update will issue. */
    pendingLeaves: string[];
    hasSettings(needs: Needs): boolean;
    /** Unset unless both the settings and the keys that are needed are there. */
    secretsFor(needs: Needs): Secrets | undefined;
    /** Unset while an argument is unknown that any file may depend on. */
    marker?: Marker;
}

export function availableFrom(args: CheckedArguments, keys: PartialKeys): Available {
    const { settings, unknown } = args;
    const unknownPaths = new Set(unknown);
    const unknownOwners = new Set(unknown.map((path) => workerOwning(settings, path)));
    const clusterKnown = unknownToAll(args).length === 0;
    const pending = new Set(
        certificateTable(settings).flatMap(({ name }) => (Object.hasOwn(keys.leaves, name) ? [] : name)),
    );
    const secrets = hasAllRoots(keys, settings.pki.rotation) ? secretsOf(settings, keys) : undefined;
    const hasLeaves = ({ leaves }: Needs) => (leaves ? !leaves.some((name) => pending.has(name)) : pending.size === 0);
    function hasSettings({ workers, pools = [], inventory }: Needs): boolean {
        if (inventory) return !unknownOwners.has(undefined);
        if (!workers) return unknown.length === 0;
        const lacks = (path: string) => unknownPaths.has(`${path}.address`) || unknownOwners.has(path);
        return (
            clusterKnown &&
            !workers.some((name) => lacks(`nodes.${name}`)) &&
            !pools.some((name) => unknownOwners.has(`pools.${name}`))
        );
    }
    return {
        ...args,
        keys,
        pendingLeaves: [...pending],
        hasSettings,
        secretsFor: (needs) => (hasSettings(needs) && hasLeaves(needs) ? secrets : undefined),
        marker: clusterKnown ? markerOf(settings, keys, secrets !== undefined && pending.size === 0) : undefined,
    };
}
