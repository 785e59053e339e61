// A plan in words.
import type { Action, ChartAction, Plan, ScriptAction, Stage, Wave } from "./types";

const mostFiles = 6;

function someFiles(paths: string[]): string {
    const names = paths.map((path) => path.slice(path.lastIndexOf("/") + 1));
    if (paths.length <= 2) return paths.join(", ");
    return `${paths.length} files: ${names.slice(0, mostFiles).join(", ")}${paths.length > mostFiles ? ", …" : ""}`;
}

function scriptLines({
    kind,
    role,
    pool,
    writes,
    removes = [],
    restarts,
    drains,
    drift,
    down,
}: ScriptAction): string[] {
    if (kind === "retire") return ["removes the tokens and other objects that the description no longer has"];
    if (kind === "found" || kind === "join")
        return [`becomes a ${role}${writes ? `, with ${writes.length} files` : ""}`];
    const lines = [
        down.length > 0 && `not healthy: ${down.join(", ")}`,
        drift.length > 0 && `changed on the machine: ${drift.join(", ")}`,
        pool !== undefined && `by a Job, with the files of the pool ${pool}`,
        drains && "is drained",
        writes?.length && `writes ${someFiles(writes)}`,
        removes.length > 0 && `removes ${someFiles(removes)}`,
        restarts && `restarts ${restarts.join(", ") || "nothing"}`,
    ];
    return lines.filter((line) => typeof line === "string");
}

const chartReasons = {
    chart: "the chart differs",
    values: "the values differ",
    status: "the last revision did not succeed",
};

function chartLine({ change, namespace, chart, version, from, differs }: ChartAction): string {
    const wanted = [chart, version].filter(Boolean).join(" ");
    if (change === "uninstall") return `uninstalls version ${from} from ${namespace}`;
    if (change === "install") return `installs ${wanted} in ${namespace}`;
    return `upgrades version ${from} in ${namespace} to ${wanted}: ${differs.map((it) => chartReasons[it]).join(", ")}`;
}

export function linesOf(action: Action): string[] {
    if (action.kind === "chart") return [chartLine(action)];
    if ("drift" in action) return scriptLines(action);
    if (action.kind !== "remove") return [];
    const steps = [
        action.drains && "is drained",
        action.leavesEtcd && "leaves etcd",
        action.resets && "is reset",
        "loses its Node",
    ];
    return [steps.filter(Boolean).join(", ")];
}

function waveLines({ title, actions }: Wave, number: number): string[] {
    const details = actions.flatMap((action) => {
        const subject = "machine" in action ? action.machine : action.kind === "chart" && action.name;
        const name = actions.length > 1 && subject ? `${subject}: ` : "";
        const diff = "diff" in action && action.diff ? action.diff.trimEnd().split("\n") : [];
        return [...linesOf(action).map((line) => name + line), ...diff.map((line) => `  ${line}`)];
    });
    return [`  ${`${number}`.padStart(2)}. ${title}`, ...details.map((line) => `        ${line}`)];
}

/** What a plan leaves undone, if there is anything to say of that. */
export function closingLine({ stages, isPartial, isProvisional }: Plan): string | undefined {
    if (stages.length === 0)
        return isPartial
            ? "Nothing can be done for the machines that are named, until others have followed."
            : "Nothing to do.";
    if (!isPartial) return undefined;
    const awaited = stages[0]?.waves[0]?.actions[0]?.kind === "defragment" ? "etcd takes writes" : "the API answers";
    return isProvisional ? `The rest is planned once ${awaited}.` : "More is left for a later run.";
}

export const stageTitle = ({ title }: Stage, index: number, stages: Stage[]) =>
    stages.length > 1 ? `Stage ${index + 1} of ${stages.length}: ${title}` : title;

export function planText(plan: Plan): string {
    let number = 0;
    const lines = plan.stages.flatMap((stage, index) => [
        stageTitle(stage, index, plan.stages),
        ...stage.waves.flatMap((wave) => waveLines(wave, ++number)),
    ]);
    return lines.concat(closingLine(plan) ?? []).join("\n");
}
