// A real control plane for the real Helm. It has no node, so only what needs no pod can turn ready.
import path from "node:path";
import { accessOf } from "../../core/access";
import { toYaml } from "../../core/manifest";
import { addonFiles } from "../../core/node/addon-files";
import { shellQuote } from "../../core/shell";
import { resolveSettings } from "../../core/validate";
import { Cluster } from "../../operations/apply/cluster";
import { Charts } from "../../operations/charts";
import type { Fleet } from "../../operations/ssh/fleet";
import { clusterOf, type ControlPlane, freePort, loopbackCluster, run, startControlPlane } from "./control-plane";
import { scratchFolder, writeFiles } from "./folders";
import { localMachine } from "./local-machine";
import { tool } from "./tools";

export const chartFolder = (name: string) => path.resolve(__dirname, "../real/fixtures/charts", name);

export const sampleChart = (values?: object, more = {}) => ({
    chart: chartFolder("sample"),
    ...(values && { values: toYaml(values) }),
    ...more,
});

export const networkChart = (values = {}) => ({
    chart: chartFolder("network"),
    values: toYaml({ operator: { replicas: 0 }, ...values }),
});

/** Helm waits for it until its time is up. */
export const neverReady = {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "waits" },
    spec: { accessModes: ["ReadWriteOnce"], storageClassName: "none", resources: { requests: { storage: "1Mi" } } },
};

export const ciliumPaths = {
    agent: "/apis/apps/v1/namespaces/kube-system/daemonsets/cilium",
    operator: "/apis/apps/v1/namespaces/kube-system/deployments/cilium-operator",
    config: "/api/v1/namespaces/kube-system/configmaps/cilium-config",
};

export const isServed = async (plane: ControlPlane, target: string) =>
    (await plane.request(target, plane.leaf("break-glass"))).status === 200;

export async function startChartCluster(helmVersion: string) {
    const helm = tool("helm", helmVersion);
    const home = scratchFolder();
    Object.assign(process.env, { PATH: `${path.dirname(helm)}${path.delimiter}${process.env.PATH}` });
    for (const kind of ["CACHE", "CONFIG", "DATA"]) process.env[`HELM_${kind}_HOME`] = home;
    const base = { ...loopbackCluster, apiServersExternal: ["127.0.0.1"], apiServer: { bindPort: await freePort() } };
    const { assets } = await clusterOf(base);
    const plane = await startControlPlane(assets, ["etcd", "kube-apiserver", "kube-controller-manager"]);
    await plane.apply("manifests/rbac/");
    const local = { connect: () => Promise.resolve(localMachine()) } as unknown as Fleet;

    /** The charts' part of a plan. `apply` carries it out as a run does, and gives each action's result by name. */
    async function plan(changes: object, { fleet = local, kubeconfig = assets["auth/kubeconfig"]! } = {}) {
        const settings = resolveSettings({ ...base, host: { startupTimeoutSeconds: 120 }, ...changes });
        const paths = { ...settings.paths, certificates: plane.path(settings.paths.certificates) };
        const charts = new Charts(settings, new Cluster({ ...accessOf(settings), paths }, fleet));
        const { waves, problems } = await charts.plan(true);
        const actions = waves.map((wave) => wave.actions.filter((action) => action.kind === "chart"));
        async function apply() {
            if (problems.length > 0) throw new Error(JSON.stringify(problems));
            const results: Record<string, { outcome: string; reason?: string }> = {};
            for (const wave of actions) {
                const all = wave.map(async (it) => (results[it.name] = await charts.perform(it, kubeconfig, () => {})));
                await Promise.all(all);
            }
            return results;
        }
        const summary = actions.flat().map(({ change, name, differs }) => [change, name, ...differs].join(" "));
        return { summary, problems, apply };
    }

    /** Runs functions of agent/ as a controller with these arguments would, but only against this API. */
    const work = scratchFolder();
    function onController(changes: object, lines: string): Promise<string> {
        const settings = resolveSettings({ ...base, ...changes });
        const files = Object.fromEntries(
            addonFiles(settings, "seed").map((it) => [path.basename(it.path), it.content]),
        );
        const release = scratchFolder();
        for (const folder of [`${work}/addons`, `${release}/files${work}/addons`]) writeFiles(folder, files);
        const script = `set -euo pipefail
            for module in ${shellQuote(path.resolve(__dirname, "../../agent"))}/*.sh; do . "$module"; done
            kube() { ${tool("kubectl")} --kubeconfig ${plane.kubeconfig()} --cache-dir "$WORK/cache" "$@"; }
            ${lines}`;
        return run("bash", ["--norc", "-c", script], "", {
            WORK: work,
            RELEASE: release,
            TIMEOUT: "30",
            ADDONS: "yes",
        });
    }

    const byHand = (...args: string[]) =>
        run(helm, [...args, `--kubeconfig=${plane.kubeconfig()}`], "", { HOME: home });
    return { plane, plan, onController, byHand, helm };
}

export type ChartCluster = Awaited<ReturnType<typeof startChartCluster>>;
