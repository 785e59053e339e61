// The reconciler and the rewriting of Secrets, on a real API server with large counts.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../core/settings";
import { clusterOf, type ControlPlane, eventually, startControlPlane } from "../tests/support/control-plane";
import { applyInventory, joinRequest, onController, startReconciler } from "../tests/support/reconciler";
import { conditions, memberNames, nodeObject, sender } from "./crowd";
import { amountRow, ratioRow, type Row, timed } from "./measure";
import { secondsOfGroup } from "./processor";

const pool = "general";
const idleSeconds = 60;
/** How often a kubelet reports a status that has not changed. */
const reportSeconds = 300;

type Send = ReturnType<typeof sender>;

async function withApi<T>(work: (plane: ControlPlane, send: Send, settings: Settings) => Promise<T>): Promise<T> {
    const { assets, settings } = await clusterOf({ pools: { [pool]: {} } });
    const plane = await startControlPlane(assets, ["etcd", "kube-apiserver"]);
    try {
        await Promise.all([applyInventory(plane, settings), plane.apply("manifests/rbac/admins.yaml")]);
        const send = sender({ server: plane.server, ca: assets["tls/ca-chain.crt"], ...plane.leaf("break-glass") });
        return await work(plane, send, settings);
    } finally {
        await plane.stop();
    }
}

/** Members as the reconciler leaves them: with its labels, and a ConfigMap each. */
async function addMembers(plane: ControlPlane, send: Send, names: string[], version: string): Promise<void> {
    const configMaps = "/api/v1/namespaces/cluster-bootstrap/configmaps";
    const { lines } = (await plane.api(`${configMaps}/inventory`)).data;
    const profile = new RegExp(`^pool ${pool} (\\w+)`, "m").exec(lines)?.[1] ?? assert.fail("No pool is listed.");
    const labels = { "node-restriction.kubernetes.io/profile": profile, "node-restriction.kubernetes.io/pool": pool };
    const data = { since: "1", pool, given: `node-restriction.kubernetes.io/pool=${pool} -` };
    await send(names.map((name) => ({ path: "/api/v1/nodes", body: nodeObject(name, { labels }, version) })));
    await send(names.map((name) => ({ path: configMaps, body: { metadata: { name: `node-${name}` }, data } })));
}

/** Seconds of processor time in an hour, while these Nodes report: sixty times a minute of waiting, and its start, which it repeats hourly. */
async function idleCost(plane: ControlPlane, send: Send, names: string[]): Promise<number> {
    const { group, passes, stop } = startReconciler(plane);
    try {
        for (let seen = 0; seen === 0 || seen !== passes(); await sleep(15_000)) seen = passes();
        const atStart = secondsOfGroup(group);
        const reporting = names.slice(0, (names.length * idleSeconds) / reportSeconds);
        await Promise.all([
            sleep(idleSeconds * 1000),
            ...reporting.map(async (name, at) => {
                await sleep((at * idleSeconds * 1000) / reporting.length);
                const body = { status: { conditions: conditions() } };
                await send([{ path: `/api/v1/nodes/${name}/status`, method: "PATCH", body }]);
            }),
        ]);
        const waiting = secondsOfGroup(group) - atStart;
        console.error(
            `  ${names.length} Nodes: ${waiting.toFixed(2)} s in a minute, ${atStart.toFixed(2)} s at its start`,
        );
        return (waiting * 3600) / idleSeconds + atStart;
    } finally {
        stop();
    }
}

function idleRow(): Promise<Row> {
    return withApi(async (plane, send, { kubernetesVersion }) => {
        const costs = [];
        for (const [from, to] of [
            [0, 50],
            [50, 5000],
        ]) {
            await addMembers(plane, send, memberNames(from, to), `v${kubernetesVersion}`);
            costs.push(await idleCost(plane, send, memberNames(0, to)));
        }
        const measure = "The idle reconciler's processor time in an hour, 5,000 Nodes";
        return amountRow(measure, costs[1], "50 Nodes", costs[0], "s", 2);
    });
}

/** Seconds from the first request until the last is approved. */
function timeJoins(count: number): Promise<number> {
    return withApi(async (plane, send) => {
        const requests = [];
        for (const name of memberNames(0, count)) requests.push(await joinRequest(name, pool));
        const { passes, stop } = startReconciler(plane);
        try {
            await eventually("the first pass", passes);
            const started = performance.now();
            await send(requests);
            // A list of all of them at every look would cost more than the approvals.
            let seen = 0;
            for (const { path, body } of requests) {
                const verdict = async () => (await plane.api(`${path}/${body.metadata.name}`)).status.conditions;
                if ((await eventually("a verdict", verdict, 600))[0].type === "Approved") seen++;
            }
            assert.equal(seen, count);
            return (performance.now() - started) / 1000;
        } finally {
            stop();
        }
    });
}

export function secretRows(): Promise<Row[]> {
    return withApi(async (plane, send) => {
        const path = "/api/v1/namespaces/default/secrets";
        const lines = `RELEASE=$WORK; mkdir -p "$RELEASE/files\${PKI%/*}"; ln -s "$PKI" "$RELEASE/files$PKI"; rewrite_secrets`;
        const peaks = [];
        for (const [from, to] of [
            [0, 2000],
            [2000, 20_000],
        ]) {
            const stringData = { value: "x".repeat(1000) };
            await send(memberNames(from, to).map((name) => ({ path, body: { metadata: { name }, stringData } })));
            const run = await timed("bash", ["-c", onController(plane, lines)], { watchMemory: "at once" });
            console.error(`  ${to} Secrets: ${run.seconds.toFixed(0)} s`);
            peaks.push(run.peakBytes / 2 ** 20);
        }
        return [amountRow("Rewriting 20,000 Secrets, the script's peak memory", peaks[1], "2,000", peaks[0], "MiB", 2)];
    });
}

export async function reconcilerRows(): Promise<Row[]> {
    const idle = await idleRow();
    const [few, many] = [await timeJoins(50), await timeJoins(500)];
    return [idle, ratioRow("500 workers ask to join, until the last is approved", [many], "50", [few], 10)];
}
