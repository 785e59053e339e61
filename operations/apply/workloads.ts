// Users' pods in a rotation. A pod reads the cluster's CA when it starts, and is given a new token within an hour.
import { setTimeout as sleep } from "node:timers/promises";
import { managedByLabel } from "../../core/manifest";
import { someNames } from "../../core/pki/report";
import type { WorkloadsAction } from "../../core/planner/types";
import { insist } from "../reset/nodes";
import { succeeded } from "../reset/relay";
import type { Cluster } from "./cluster";

type Api = Pick<Cluster, "api" | "list" | "access">;

interface Metadata {
    namespace: string;
    name: string;
    uid: string;
    creationTimestamp: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    ownerReferences?: { kind: string; uid: string; controller?: boolean }[];
}

interface Pod {
    metadata: Metadata;
    spec: { volumes?: { projected?: { sources?: { serviceAccountToken?: object }[] } }[] };
}

interface Workload {
    metadata: Metadata;
    spec: { paused?: boolean; updateStrategy?: { type?: string } };
}

interface Tenant {
    name: string;
    pod: Pod;
    /** The path of the workload that replaces its pods by itself when its template changes. */
    rolledBy?: string;
    isOwned: boolean;
}

const tokenSeconds = 3600;
const ownerOf = ({ ownerReferences }: Metadata) => ownerReferences?.find(({ controller }) => controller);
const hasToken = ({ spec }: Pod) =>
    spec.volumes?.some(({ projected }) => projected?.sources?.some((it) => it.serviceAccountToken));

/** The running pods with a token, but for the add-ons', which the controllers' scripts restart. */
export async function tenantsOf(cluster: Api): Promise<Tenant[]> {
    const workloads = new Map<string | undefined, Workload & { path: string }>();
    for (const kind of ["deployments", "statefulsets", "daemonsets", "replicasets"]) {
        for (const it of await cluster.list<Workload>(`/apis/apps/v1/${kind}`)) {
            const { uid, namespace, name } = it.metadata;
            workloads.set(uid, { ...it, path: `/apis/apps/v1/namespaces/${namespace}/${kind}/${name}` });
        }
    }
    const pods = await cluster.list<Pod>("/api/v1/pods", { fieldSelector: "status.phase=Running" });
    return pods.filter(hasToken).flatMap((pod) => {
        const { namespace, name, deletionTimestamp } = pod.metadata;
        const direct = workloads.get(ownerOf(pod.metadata)?.uid);
        const top = direct?.path.includes("/replicasets/") ? workloads.get(ownerOf(direct.metadata)?.uid) : direct;
        const isOurs = Object.entries(managedByLabel).every(([key, value]) => top?.metadata.labels?.[key] === value);
        if (deletionTimestamp || (isOurs && namespace === "kube-system")) return [];
        const rolls = top && !top.spec.paused && top.spec.updateStrategy?.type !== "OnDelete";
        return [
            {
                name: `${namespace}/${name}`,
                pod,
                rolledBy: rolls ? top.path : undefined,
                isOwned: ownerOf(pod.metadata) !== undefined,
            },
        ];
    });
}

/** The time-out starts again with each pod that is replaced. */
async function restart(
    cluster: Api,
    old: Tenant[],
    report: (title: string) => void,
    signal?: AbortSignal,
): Promise<void> {
    const unowned = old.filter(({ isOwned }) => !isOwned).map(({ name }) => name);
    if (unowned.length > 0)
        throw new Error(`Nothing would replace these pods, so start them again yourself: ${someNames(unowned)}.`);
    const annotations = { "kubectl.kubernetes.io/restartedAt": new Date().toISOString() };
    for (const path of new Set(old.flatMap(({ rolledBy }) => rolledBy ?? []))) {
        await insist(`restart ${path}`, () =>
            cluster.api("PATCH", path, { spec: { template: { metadata: { annotations } } } }),
        );
    }
    const uids = new Set(old.map(({ pod }) => pod.metadata.uid));
    let [left, count, deadline, reason] = [old, Infinity, 0, ""];
    while (left.length > 0) {
        signal?.throwIfAborted();
        if (left.length < count) {
            [count, deadline] = [left.length, Date.now() + cluster.access.timeoutSeconds * 1000];
            report(`Waiting for ${count} to be replaced`);
        }
        if (Date.now() > deadline)
            throw new Error(
                `These pods were not replaced in time: ${someNames(left.map(({ name }) => name))}. ${reason}`,
            );
        for (const { namespace, name, uid } of left
            .filter(({ rolledBy }) => !rolledBy)
            .map(({ pod }) => pod.metadata)
            .slice(0, 1)) {
            const eviction = {
                apiVersion: "policy/v1",
                kind: "Eviction",
                metadata: { name },
                deleteOptions: { preconditions: { uid } },
            };
            const answer = await cluster.api("POST", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction);
            reason = succeeded(answer) ? "" : `${namespace}/${name}: ${answer.reason}`;
        }
        await sleep(2000);
        left = (await tenantsOf(cluster)).filter(({ pod }) => uids.has(pod.metadata.uid));
    }
}

/** `since` is when the last controller finished the phase before, in seconds since 1970. */
export async function settleWorkloads(
    cluster: Api,
    { roots, restarts }: WorkloadsAction,
    since: number,
    report: (title: string) => void,
    signal?: AbortSignal,
): Promise<void> {
    const renewedAt = new Date((since + tokenSeconds) * 1000);
    const needsCa = roots.includes("clusterCa");
    if (!needsCa && renewedAt < new Date()) return;
    const old = (await tenantsOf(cluster)).filter(
        ({ pod }) => Date.parse(pod.metadata.creationTimestamp) / 1000 < since,
    );
    if (old.length === 0) return;
    if (restarts) return restart(cluster, old, report, signal);
    const names = someNames(old.map(({ name }) => name));
    throw new Error(
        needsCa
            ? `These pods started before the new cluster CA was trusted, and may not know it: ${names}. Restart them and run apply again, or add --restart-workloads.`
            : `These pods may hold tokens of the old service-account key: ${names}. Run apply again after ${renewedAt.toISOString()}, or add --restart-workloads.`,
    );
}
