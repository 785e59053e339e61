// Every rule is run again on each distinct set of a machine's own settings. What is new is reported at the machine's path.
import { someNames } from "../pki/report";
import type { Findings, Problem } from "../problems";
import { type Machine, machineSettings, machinesOf, pathOf } from "../settings/machine";
import { mergeGiven, overridesOf, withoutOverrides } from "../settings/overrides";
import { isInSection } from "../settings/schema/overrides";
import type { ClusterDescription, Settings } from "../settings/types";
import { controllersOf } from "../topology";
import type { Review } from "./review";
import { checkOwnSettings } from "./rules/overrides";

/** Runs the rules that matter to machines of this role. */
export type Judge = (settings: Settings, review: Review, given: ClusterDescription, role: Machine["role"]) => void;

interface Group {
    first: Machine;
    others: Machine[];
    /** The paths of the values that are wrong or not yet known, below the machine's own. */
    doubts: string[];
}

/** The machines that set anything, by what the rules can tell apart. */
function groupsOf(settings: Settings, doubtful: string[]): Group[] {
    const doubtsByOwner = new Map<string, string[]>();
    for (const path of doubtful) {
        const owners = Array.from(path.matchAll(/\./g), ({ index }) => path.slice(0, index));
        for (const owner of owners.filter((it) => isInSection(path.slice(it.length + 1)))) {
            doubtsByOwner.set(owner, [...(doubtsByOwner.get(owner) ?? []), path.slice(owner.length + 1)]);
        }
    }
    const groups = new Map<string, Group>();
    for (const machine of machinesOf(settings)) {
        const own = overridesOf(settings[`${machine.kind}s`][machine.name]);
        if (!own) continue;
        const doubts = doubtsByOwner.get(pathOf(machine)) ?? [];
        const key = JSON.stringify([machine.kind, machine.role, machine.addresses.length > 0, own, doubts]);
        const group = groups.get(key);
        if (group) group.others.push(machine);
        else groups.set(key, { first: machine, others: [], doubts });
    }
    return [...groups.values()];
}

/** Only the controllers and this machine, so that the rules' time does not grow with the square of the workers. */
function narrowed<Cluster extends Pick<ClusterDescription, "nodes" | "pools">>(
    cluster: Cluster,
    controllers: string[],
    { kind, name }: Machine,
): Cluster {
    const only = (entries: Record<string, object> = {}, names: string[]) =>
        Object.fromEntries(names.flatMap((it) => (entries[it] ? [[it, withoutOverrides(entries[it])]] : [])));
    return {
        ...cluster,
        nodes: only(cluster.nodes, kind === "node" ? [...controllers, name] : controllers),
        pools: only(cluster.pools, kind === "pool" ? [name] : []),
    };
}

const keyOf = ({ path, message }: Problem) => `${path}\n${message}`;
const keysOf = ({ errors, warnings }: Findings) => new Set([...errors, ...warnings].map(keyOf));

function atMachine({ first, others }: Group, { path, message }: Problem): Problem {
    const also = others.length > 0 ? ` (The same holds for ${someNames(others.map(({ name }) => name))}.)` : "";
    return isInSection(path)
        ? { path: `${pathOf(first)}.${path}`, message: message + also }
        : { path: pathOf(first), message: `with its own settings, ${path}: ${message}${also}` };
}

export function checkOverrides(settings: Settings, review: Review, given: ClusterDescription, judge: Judge): void {
    const groups = groupsOf(settings, review.doubts());
    if (groups.length === 0) return;
    const controllers = controllersOf(settings).map(({ name }) => name);
    const ofCluster = keysOf(review);
    const hasErrors = review.errors.length > 0;

    for (const group of groups) {
        const machine = group.first;
        const judged = (own: Settings, ownGiven: ClusterDescription) => {
            const part = review.within(group.doubts);
            try {
                judge(
                    narrowed(own, controllers, machine),
                    part,
                    narrowed(ownGiven, controllers, machine),
                    machine.role,
                );
            } catch (error) {
                // Some rules render the cluster, which settings that are already refused need not allow.
                if (!hasErrors) throw error;
            }
            return part;
        };
        const own = overridesOf(given[`${machine.kind}s`]?.[machine.name]) ?? {};
        const direct = review.within(group.doubts);
        checkOwnSettings(settings, machine, own, direct);
        const found = judged(machineSettings(settings, machine), mergeGiven(given, own));

        const explained = new Set([...direct.errors, ...direct.warnings].map(({ path }) => path));
        let without: Set<string> | undefined;
        // Leaving the other machines out may by itself be worth a warning.
        const isNew = (problem: Problem) =>
            !ofCluster.has(keyOf(problem)) && !(without ??= keysOf(judged(settings, given))).has(keyOf(problem));
        const placed = (list: keyof Findings) =>
            [
                ...direct[list],
                ...found[list].filter((it) => (list === "errors" || !explained.has(it.path)) && isNew(it)),
            ].map((problem) => atMachine(group, problem));
        review.add({ errors: placed("errors"), warnings: placed("warnings") });
    }
}
