// The charts of one run of `plan` or `apply`.
import { setTimeout as sleep } from "node:timers/promises";
import { type ChartRelease, chartReleases } from "../../core/addons/charts";
import { guardBindingPath } from "../../core/addons/cilium/handover";
import { when } from "../../core/data";
import { shortDigest } from "../../core/digest";
import { toYaml } from "../../core/manifest";
import { chartLabel, isSameRelease, isUnfinished, networkLabel, planCharts } from "../../core/planner/charts";
import type { WantedRelease } from "../../core/planner/charts";
import type { ChartAction, Wave } from "../../core/planner/types";
import type { Problem } from "../../core/problems";
import type { Settings } from "../../core/settings/types";
import { localChartDigest, missingChart } from "../../storage/chart-digest";
import { withPrivateFolder } from "../../storage/private-folder";
import type { ActionResult } from "../apply/actions";
import type { Cluster } from "../apply/cluster";
import { insist } from "../reset/nodes";
import { Helm, type HelmOutcome, helmWords } from "./helm";
import { ownReleaseNames, releasesNamed } from "./installed";
import { withReachableApi } from "./reach";
import { obtain, type Obtained, putPrivate } from "./sources";

type ChartCluster = Pick<Cluster, "access" | "api" | "list" | "controller">;

/** Where a chart is fetched from is no reason to upgrade: a mirror has the same one. */
const digestOf = ({ origin, chart, version = "" }: ChartRelease) =>
    origin === "folder" ? localChartDigest(chart) : shortDigest(chart.split("/").at(-1) ?? "", version);

/** Helm says so before it has changed anything. */
const lacksKind = ({ stderr }: HelmOutcome) => /ensure CRDs are installed first/.test(stderr);

export class Charts {
    private helm?: Helm;
    private readonly due = new Map<string, { release: WantedRelease; chart: Obtained }>();
    /** The actions under way that may yet define a kind, and how many have succeeded. */
    private readonly working = new Set<ChartAction>();
    private successes = 0;

    constructor(
        private readonly settings: Settings,
        private readonly cluster: ChartCluster,
    ) {}

    private async installed(names: string[]) {
        // A cluster without charts is not held up by Secrets that cannot be listed.
        const own = await ownReleaseNames(this.cluster).catch((error) =>
            names.length > 0 ? Promise.reject(error) : [],
        );
        return releasesNamed(this.cluster, [...names, ...own]);
    }

    private async handoverProblems(): Promise<Problem[]> {
        const { cni, cniInstall } = this.settings;
        if (cni !== "cilium" || cniInstall === "helm") return [];
        const { status } = await this.cluster.api("GET", guardBindingPath);
        const message =
            'Cilium has been handed over to Helm. Set it to "helm", or see docs/charts.md for the way back.';
        return when(status === 200, { path: "cniInstall", message });
    }

    /** Finds helm, and gets the charts that it is to install. */
    private async prepare(releases: WantedRelease[]): Promise<Problem[]> {
        const helm = await Helm.find();
        if (typeof helm === "string") return [{ path: "charts", message: helm }];
        this.helm = helm;
        const problems = releases.map(async (release) => {
            const chart = await obtain(helm, release);
            if (typeof chart === "string") return [{ path: `charts.${release.name}.chart`, message: chart }];
            this.due.set(release.name, { release, chart });
            return [];
        });
        return (await Promise.all(problems)).flat();
    }

    /** A cluster that does not run yet has no release. */
    async plan(isRunning: boolean): Promise<{ waves: Wave[]; problems: Problem[] }> {
        const wanted = chartReleases(this.settings).map((it) => ({ ...it, digest: digestOf(it) ?? "" }));
        const installed = isRunning ? await this.installed(wanted.map(({ name }) => name)) : [];
        // Helm waits once for the hooks before, once for the objects, and once for the hooks after.
        const { waves, problems } = planCharts(wanted, installed, 3 * this.cluster.access.timeoutSeconds);
        const actions = waves.flatMap((wave) => wave.actions);
        const due = wanted.filter((it) =>
            actions.some((action) => action.kind === "chart" && isSameRelease(action, it)),
        );
        const missing = wanted.filter(({ digest }) => digest === "");
        return {
            waves,
            problems: [
                ...problems,
                ...(isRunning ? await this.handoverProblems() : []),
                ...missing.map(({ name, chart }) => ({ path: `charts.${name}.chart`, message: missingChart(chart) })),
                ...(actions.length > 0 ? await this.prepare(due.filter((it) => !missing.includes(it))) : []),
            ],
        };
    }

    private async latest(action: ChartAction) {
        return (await releasesNamed(this.cluster, [action.name])).find((it) => isSameRelease(it, action));
    }

    /** Helm refuses to follow a revision that a killed run has left open. Its objects stay, and the next one takes them. */
    private async lastFinished(action: ChartAction) {
        const found = await this.latest(action);
        if (!found || !isUnfinished(found)) return found;
        const secret = `/api/v1/namespaces/${found.namespace}/secrets/sh.helm.release.v1.${found.name}.v${found.revision}`;
        await insist(`drop the unfinished revision of ${found.name}`, () => this.cluster.api("DELETE", secret));
        return this.latest(action);
    }

    /** A chart may use a kind that another one of its wave defines. */
    private async afterOthers(
        action: ChartAction,
        attempt: () => Promise<HelmOutcome>,
        report: (title: string) => void,
    ) {
        for (;;) {
            const before = this.successes;
            const outcome = await attempt();
            if (outcome.ok) this.successes++;
            if (outcome.ok || !lacksKind(outcome)) return outcome;
            this.working.delete(action);
            if (this.working.size > 0) report("Waiting for another chart to define a kind");
            while (this.successes === before && this.working.size > 0) await sleep(200);
            if (this.successes === before) return outcome;
            this.working.add(action);
        }
    }

    private async install(
        action: ChartAction,
        helm: Helm,
        folder: string,
        run: HelmRun,
        report: (title: string) => void,
    ) {
        const due = this.due.get(action.name);
        if (!due) throw new Error(`The chart of ${action.name} has not been fetched.`);
        const { release, chart } = due;
        const before = await this.lastFinished(action);
        // Taking a first install back uninstalls it, and with it the running network that it has adopted.
        const isFirst = !before || before.status === "uninstalled";
        const goesBack = !(isFirst && release.isNetwork);
        const args = [
            ...["upgrade", "--install", action.name],
            "path" in chart ? chart.path : putPrivate(folder, "chart.tgz", chart.archive),
            ...["--create-namespace", "--reset-values", "--values=-", ...helm.overridingFlags],
            `--labels=${chartLabel}=${release.digest},${networkLabel}=${release.isNetwork}`,
            ...when(goesBack, helm.rollbackFlag),
        ];
        const outcome = await this.afterOthers(action, () => run(args, toYaml(release.values)), report);
        if (outcome.ok) return done;
        const after = await this.latest(action);
        const [verdict, words]: [ActionResult["outcome"], string] =
            after?.revision !== before?.revision && after?.status === "deployed"
                ? ["rolled-back", "failed, and Helm went back to the revision before"]
                : /has been uninstalled/.test(outcome.stderr)
                  ? ["rolled-back", "failed, and Helm uninstalled it again"]
                  : after?.revision === before?.revision
                    ? ["refused", "was not installed, and its release is as it was"]
                    : ["failed", "failed, and stays as it is. Mend the cause, and apply again"];
        return { outcome: verdict, reason: `The chart ${action.name} ${words}:\n    ${helmWords(outcome, release)}` };
    }

    /** Carries out an action of the last plan, as the administrator whose kubeconfig this is. */
    async perform(action: ChartAction, kubeconfig: string, report: (title: string) => void): Promise<ActionResult> {
        const { helm, cluster } = this;
        if (!helm) throw new Error("No plan has looked for helm.");
        const common = [`--namespace=${action.namespace}`, "--wait", `--timeout=${cluster.access.timeoutSeconds}s`];
        const work = async (reachable: string, folder: string): Promise<ActionResult> => {
            const file = putPrivate(folder, "kubeconfig", reachable);
            const run: HelmRun = (args, input) => helm.remote(file, [...args, ...common], input);
            report(`Waiting for Helm to ${action.change} it`);
            if (action.change !== "uninstall") return this.install(action, helm, folder, run, report);
            const outcome = await run(["uninstall", action.name]);
            const reason = `The chart ${action.name} was not uninstalled:\n    ${helmWords(outcome)}`;
            return outcome.ok ? done : { outcome: "failed", reason };
        };
        this.working.add(action);
        try {
            return await withReachableApi(cluster, kubeconfig, (it) => withPrivateFolder((folder) => work(it, folder)));
        } finally {
            this.working.delete(action);
        }
    }
}

type HelmRun = (args: string[], input?: string) => Promise<HelmOutcome>;
const done: ActionResult = { outcome: "done" };
