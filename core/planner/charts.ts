// From the wanted and the installed Helm releases to the last waves of a plan.
import { isDeepStrictEqual } from "node:util";
import type { ChartRelease } from "../addons/charts";
import { when } from "../data";
import { someNames } from "../pki/report";
import type { Problem } from "../problems";
import type { Step } from "./steps";
import type { ChartAction, Plan, Wave } from "./types";

/** On the releases that we have installed. The first holds a digest of the chart, and never of its values. */
export const chartLabel = "cluster-bootstrap/chart";
export const networkLabel = "cluster-bootstrap/network";

export interface WantedRelease extends ChartRelease {
    digest: string;
}

/** The latest revision of a release. */
export interface InstalledRelease {
    name: string;
    namespace: string;
    revision: number;
    /** Helm's word, such as `deployed`, `failed` or `pending-upgrade`. */
    status: string;
    labels: Partial<Record<string, string>>;
    version: string;
    /** Secret. */
    values: unknown;
    /** Since this revision was begun. */
    ageSeconds: number;
}

export const isUnfinished = ({ status }: InstalledRelease) => /^pending-|^uninstalling$/.test(status);

export const isSameRelease = (a: { name: string; namespace: string }, b: { name: string; namespace: string }) =>
    a.name === b.name && a.namespace === b.namespace;

export const isSameVersion = (a: string, b: string) => a.replace(/^v/, "") === b.replace(/^v/, "");

function differences(wanted: WantedRelease, found: InstalledRelease): ChartAction["differs"] {
    // Labels outlive an upgrade by hand, so the version and the values are compared themselves.
    const isSameChart =
        found.labels[chartLabel] === wanted.digest && isSameVersion(wanted.version ?? found.version, found.version);
    return [
        ...when(found.status !== "deployed", "status" as const),
        ...when(!isSameChart, "chart" as const),
        ...when(!isDeepStrictEqual(found.values, wanted.values), "values" as const),
    ];
}

function obstacle(found: InstalledRelease, patienceSeconds: number): string | undefined {
    const { name, namespace, revision, status, labels, ageSeconds } = found;
    const secret = `-n ${namespace} secret sh.helm.release.v1.${name}.v${revision}`;
    if (labels[chartLabel] === undefined) {
        return `is a release that apply has not installed. Use another name, or let apply have it: kubectl label ${secret} ${chartLabel}=adopted`;
    }
    if (!isUnfinished(found) || ageSeconds > patienceSeconds) return undefined;
    const wait = Math.ceil(patienceSeconds - ageSeconds);
    return `is ${status}, so Helm may still be at work on it. Try again in ${wait} s. If you know that it is not: kubectl delete ${secret}`;
}

/** `patienceSeconds` is the longest that Helm can be at work on one revision. */
export function planCharts(wanted: WantedRelease[], installed: InstalledRelease[], patienceSeconds: number) {
    const present = installed.filter(({ status }) => status !== "uninstalled");
    const problems: Problem[] = [];
    const changes = wanted.flatMap((release): ChartAction[] => {
        const { name, namespace, chart, version } = release;
        const action = { kind: "chart" as const, name, namespace, chart, version };
        const found = present.find((it) => isSameRelease(it, release));
        if (!found) return [{ ...action, change: "install", differs: [] }];
        const message = obstacle(found, patienceSeconds);
        if (message) problems.push({ path: `charts.${name}`, message });
        const differs = differences(release, found);
        return when(differs.length, { ...action, change: "upgrade", from: found.version, differs });
    });
    const removals = present
        .filter(({ labels }) => labels[chartLabel] !== undefined && labels[networkLabel] !== "true")
        .filter((found) => !wanted.some((it) => isSameRelease(it, found)))
        .map(({ name, namespace, version }): ChartAction => {
            return { kind: "chart", change: "uninstall", name, namespace, from: version, differs: [] };
        });
    const wave = (verb: string, actions: ChartAction[]): Wave[] =>
        when(actions.length, { title: `${verb} ${someNames(actions.map(({ name }) => name))} with Helm`, actions });
    const verbs = ["install", "upgrade"].filter((verb) => changes.some(({ change }) => change === verb)).join(" or ");
    // A release under a new name needs the old one's objects gone. The others go together, since each may wait for
    // pods that cannot run without another: the pod network, or the cloud controller.
    const capitalised = verbs.replace(/^./, (letter) => letter.toUpperCase());
    return { waves: [...wave("Uninstall", removals), ...wave(capitalised, changes)], problems };
}

/** Charts come once every machine is at the goal. A run for some machines, or for one stage of several, leaves them. */
export function withCharts(plan: Plan, waves: Wave[], goal: Step, isForSome: boolean): Plan {
    if (waves.length === 0) return plan;
    if (plan.isPartial || isForSome) return { ...plan, isPartial: true };
    const last = plan.stages.at(-1) ?? { title: "Bring the charts to the description", step: goal, waves: [] };
    return { ...plan, stages: [...plan.stages.slice(0, -1), { ...last, waves: [...last.waves, ...waves] }] };
}
