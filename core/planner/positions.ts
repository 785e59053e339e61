// Reads nodes' records. They name keys by fingerprint, so only the state can tell which phase a node is in.
import { controllerRecord } from "../node/record";
import { generationsAt } from "../pki/plan";
import { rotationAt, rotationPosition } from "../pki/rotation";
import { usesFrontProxyCa } from "../pki/table";
import { type Root, roots } from "../pki/types";
import type { Settings } from "../settings/types";
import { byRoot, type Step } from "./steps";
import type { Observed, Position } from "./types";
import { type HeldKeys, secretsAt } from "./wanted";

/** A record is a line of `key=value` words: see core/node/record.ts. */
export function recordFields(record: string): Record<string, string | undefined> {
    return Object.fromEntries(record.split(" ").map((word) => word.split(/=(.*)/s, 2)));
}

/** By what a record says of the root, each position for which the state holds the keys. */
function knownPositions(settings: Settings, held: HeldKeys, root: Root): Map<string | undefined, number> {
    const generations = Object.keys(held.keys.roots[root]).map(Number);
    const positions = generations
        .flatMap((generation) => [0, 1, 2].map((phase) => 3 * (generation - 1) + phase))
        .filter((position) => generationsAt(rotationAt(position)).every((it) => generations.includes(it)));
    return new Map(
        positions.map((position) => {
            const rotation = { ...settings.pki.rotation, [root]: rotationAt(position) };
            const there = { ...settings, pki: { ...settings.pki, rotation } };
            return [controllerRecord(there, secretsAt(there, held))[root], position];
        }),
    );
}

type PhaseReader = (root: Root, keys: string) => number | undefined;

export function phasesByState(settings: Settings, held: HeldKeys): PhaseReader {
    const known = byRoot((root) => knownPositions(settings, held, root));
    // A record names the front-proxy CA even where nothing uses it. No asset has it then, so new state has another.
    const unused = usesFrontProxyCa(settings) ? undefined : rotationPosition(settings.pki.rotation.frontProxyCa);
    return (root, keys) => known[root].get(keys) ?? (root === "frontProxyCa" ? unused : undefined);
}

/** Without the state, a record is known only as the wanted one, or as one that can work beside it: the phase before. */
export function phasesByRecord(wanted: Record<string, string | undefined>, goal: Step): PhaseReader {
    const trusts = (keys: string, other: string) => keys.split(",").includes(other.split(",")[0] ?? "");
    return (root, keys) => {
        const own = wanted[root] ?? "";
        if (keys === own) return goal.rotation[root];
        return trusts(keys, own) && trusts(own, keys) ? Math.abs(goal.rotation[root] - 1) : undefined;
    };
}

/** The same observation, with a position in place of each record. `phaseOf` reads what a record says of a root. */
export function withPositions(observed: Observed<string>, phaseOf: PhaseReader): Observed {
    function positionOf(record: string): Position {
        const fields = recordFields(record);
        const used = roots.filter((root) => fields[root] !== undefined);
        return {
            name: fields.name ?? "",
            role: fields.role === "controller" ? "controller" : "worker",
            kubernetes: fields.kubernetes ?? "",
            etcd: fields.etcd,
            etcdPeer: fields.etcdPeer,
            rotation: Object.fromEntries(used.map((root) => [root, phaseOf(root, fields[root] ?? "") ?? null])),
            ...(fields.kms && { kms: fields.kms }),
        };
    }
    const read = <T extends { position?: string }>({ position, ...rest }: T) => ({
        ...rest,
        position: position === undefined ? undefined : positionOf(position),
    });
    const machines = Object.entries(observed.machines).map(([name, it]) => [
        name,
        typeof it === "string" ? it : read(it),
    ]);
    const nodes = observed.nodes && Object.entries(observed.nodes).map(([name, node]) => [name, read(node)]);
    return { ...observed, machines: Object.fromEntries(machines), nodes: nodes && Object.fromEntries(nodes) };
}
