// The facts in which machines differ from the cluster, through their own settings.
import type { Problem } from "../../problems";
import { machineSettings, machinesOf, pathOf } from "../../settings/machine";
import { isInSection } from "../../settings/schema/overrides";
import type { Settings } from "../../settings/types";
import type { Observed } from "./fact";
import { facts, readFacts, shown } from "./facts";
import type { ClusterRecord } from "./record";

type Observations = Record<string, Observed>;

/** Part of the cluster's record, so it is public and a stored format. Each has only what differs from the cluster's. */
export interface MachineFacts {
    /** Every pool and controller, by its path. */
    each: Record<string, Observations>;
    /** For each value that any worker has, the first that has it. So this grows with the values, and not the workers. */
    workers: Record<string, Observations>;
    /** Only in a preview: the machines of which it does not know every fact. */
    pending?: string[];
}

export function readMachineFacts(cluster: Settings, isKnown: (argument: string) => boolean): MachineFacts {
    const usual = readFacts(cluster, isKnown, isInSection);
    const followed = Object.values(facts).flatMap((fact) => fact.arguments.filter(isInSection));
    const read: MachineFacts = { each: {}, workers: {} };
    const [seenSettings, seenValues] = [new Set<Settings>([cluster]), new Set<string>()];
    for (const machine of machinesOf(cluster)) {
        const [path, own] = [pathOf(machine), machineSettings(cluster, machine)];
        const isWorker = machine.kind === "node" && machine.role === "worker";
        if (isWorker && seenSettings.has(own)) continue;
        const lacks = (argument: string) => !isKnown(`${path}.${argument}`);
        if (own !== cluster && followed.some(lacks)) (read.pending ??= []).push(path);
        const differing = Object.entries(own === cluster ? {} : readFacts(own, isKnown, isInSection)).filter(
            ([key, { value }]) => value !== usual[key]?.value,
        );
        if (!isWorker) {
            read.each[path] = Object.fromEntries(differing);
            continue;
        }
        const unseen = differing.filter(([key, { value }]) => !seenValues.has(`${key}=${value}`));
        if (unseen.length > 0) read.workers[path] = Object.fromEntries(unseen);
        for (const [key, { value }] of unseen) seenValues.add(`${key}=${value}`);
        seenSettings.add(own);
    }
    return read;
}

const anyHas = (workers: MachineFacts["workers"], key: string, observed?: Observed) =>
    observed === undefined || Object.values(workers).some((worker) => worker[key]?.value === observed.value);

/** A worker that takes or gives up a value which other workers have all along is not noticed. */
export function checkMachineFacts(before: ClusterRecord, after: ClusterRecord): Problem[] {
    if (!before.facts || !after.machines) return [];
    const { each = {}, workers = {} } = before.machines ?? {};
    const now = after.machines;
    const warnings = new Map<string, Problem>();

    function compare(machine: string, was: Observations | undefined, is: Observations | undefined, key: string): void {
        const [fact, old, next] = [facts[key], was?.[key] ?? before.facts?.[key], is?.[key] ?? after.facts?.[key]];
        const warning = old && next && old.value !== next.value && fact?.warning?.(old.value, next.value);
        if (!fact || !warning || now.pending?.includes(machine)) return;
        const [argument, name] = next.from ?? old.from ?? [fact.arguments[0]];
        const doubt = was && is ? "" : was ? " (Unless it has left.)" : " (Unless it has not booted yet.)";
        const message = `${name ? `${name} ` : ""}was ${shown(old)}, and is ${shown(next)}. ${warning}${doubt}`;
        warnings.set(`${machine} ${argument} ${name}`, { path: `${machine}.${argument}`, message });
    }

    for (const [machine, is] of Object.entries(now.each)) {
        if (before.machines && !each[machine]) continue;
        for (const key of Object.keys({ ...each[machine], ...is })) compare(machine, each[machine], is, key);
    }
    for (const machine of Object.keys({ ...workers, ...now.workers })) {
        const [was, is] = [workers[machine], now.workers[machine]];
        for (const key of Object.keys({ ...was, ...is })) {
            const isSettled = anyHas(now.workers, key, was?.[key]) && anyHas(workers, key, is?.[key]);
            if (!isSettled) compare(machine, was, is, key);
        }
    }
    return [...warnings.values()];
}
