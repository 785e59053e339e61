import { type Marker, markerOf } from "../changes/marks";
import { hasAllRoots, type PartialKeys, secretsOf } from "../pki/plan";
import { certificateTable } from "../pki/table";
import type { Secrets } from "../pki/types";
import { type CheckedArguments, unknownToAll } from "./arguments";

/** What a value is derived from. By default, from every argument and every key. */
export interface Needs {
    /** The only leaves that it reads. */
    leaves?: string[];
    /** The only workers whose addresses it reads. */
    workers?: string[];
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
    const clusterKnown = unknownToAll(args).length === 0;
    const pending = new Set(
        certificateTable(settings).flatMap(({ name }) => (Object.hasOwn(keys.leaves, name) ? [] : name)),
    );
    const secrets = hasAllRoots(keys, settings.pki.rotation) ? secretsOf(settings, keys) : undefined;
    const hasLeaves = ({ leaves }: Needs) => (leaves ? !leaves.some((name) => pending.has(name)) : pending.size === 0);
    const hasSettings = ({ workers }: Needs) =>
        workers
            ? clusterKnown && !workers.some((name) => unknownPaths.has(`nodes.${name}.address`))
            : unknown.length === 0;
    return {
        ...args,
        keys,
        pendingLeaves: [...pending],
        hasSettings,
        secretsFor: (needs) => (hasSettings(needs) && hasLeaves(needs) ? secrets : undefined),
        marker: clusterKnown ? markerOf(settings, keys, secrets !== undefined && pending.size === 0) : undefined,
    };
}
