// Moves the pods off a machine that leaves. It spares the same pods as agent/reconciler-drain.sh.
import { setTimeout as sleep } from "node:timers/promises";
import { insist, type NodeObject, patchNode, readNode } from "./nodes";
import { type Relay, succeeded } from "./relay";

interface Pod {
    metadata: {
        namespace: string;
        name: string;
        uid: string;
        deletionTimestamp?: string;
        annotations?: Record<string, string>;
        ownerReferences?: { kind: string }[];
    };
}

/** On a Node that we have cordoned, so that a later run does not take that for someone else's doing. */
const cordonMark = "cluster-bootstrap/cordoned-to-leave";

const nameOf = ({ metadata }: Pod) => `Pod ${metadata.namespace}/${metadata.name}`;

const staysWithNode = ({ metadata }: Pod) =>
    metadata.annotations?.["kubernetes.io/config.mirror"] !== undefined ||
    metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet");

const isReady = (node?: NodeObject) =>
    node?.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

async function podsOn(relay: Relay, name: string): Promise<Pod[]> {
    const selector = encodeURIComponent(`spec.nodeName=${name},status.phase!=Succeeded,status.phase!=Failed`);
    const list = await insist(`list the pods of ${name}`, () =>
        relay.api<{ items: Pod[] }>("GET", `/api/v1/pods?fieldSelector=${selector}`),
    );
    return (list?.items ?? []).filter((pod) => !staysWithNode(pod));
}

/** Gives why the pod has to stay, or nothing. */
async function evict(relay: Relay, { metadata: { namespace, name, uid } }: Pod): Promise<string | undefined> {
    const answer = await relay.api<{ details?: { causes?: { message?: string }[] } }>(
        "POST",
        `/api/v1/namespaces/${namespace}/pods/${name}/eviction`,
        { apiVersion: "policy/v1", kind: "Eviction", metadata: { name }, deleteOptions: { preconditions: { uid } } },
    );
    if (succeeded(answer) || answer.status === 404) return undefined;
    // Only the cause names the budget.
    return answer.body?.details?.causes?.[0]?.message ?? answer.reason;
}

/** Gives what is left when the time is up. */
async function evictAll(relay: Relay, name: string, signal?: AbortSignal): Promise<string[]> {
    const deadline = Date.now() + relay.access.timeoutSeconds * 1000;
    let pods = await podsOn(relay, name);
    const unowned = pods.filter(({ metadata }) => !metadata.ownerReferences?.length && !metadata.deletionTimestamp);
    if (unowned.length > 0) {
        return unowned.map((pod) => `${nameOf(pod)}: no controller would replace it, so move or delete it yourself`);
    }
    // A pod that tolerates the cordon may come back, and evicting each successor would never end.
    const first = new Set(pods.map(({ metadata }) => metadata.uid));
    for (;;) {
        // Nobody reports that a pod has stopped on a node that is not ready.
        const awaitsStop = isReady(await readNode(relay, name));
        const left: string[] = [];
        for (const pod of pods) {
            signal?.throwIfAborted();
            const reason = pod.metadata.deletionTimestamp ? undefined : await evict(relay, pod);
            if (reason !== undefined || awaitsStop) left.push(`${nameOf(pod)}: ${reason ?? "it is still stopping"}`);
        }
        if (left.length === 0 || Date.now() >= deadline) return left;
        await sleep(1000);
        pods = (await podsOn(relay, name)).filter(({ metadata }) => first.has(metadata.uid));
    }
}

/** Takes our cordon back. A node that someone else had cordoned stays so. */
export async function uncordon(relay: Relay, name: string): Promise<void> {
    if ((await readNode(relay, name))?.metadata.annotations?.[cordonMark] === undefined) return;
    await patchNode(relay, name, { metadata: { annotations: { [cordonMark]: null } }, spec: { unschedulable: null } });
}

/** Leaves the node cordoned, also when it fails. */
export async function drain(relay: Relay, name: string, signal?: AbortSignal): Promise<void> {
    const node = await readNode(relay, name);
    if (!node) return;
    if (!node.spec?.unschedulable) {
        const cordon = { metadata: { annotations: { [cordonMark]: "true" } }, spec: { unschedulable: true } };
        await patchNode(relay, name, cordon);
    }
    const left = await evictAll(relay, name, signal);
    if (left.length === 0) return;
    const heading = `${name} cannot be drained, so it stays in the cluster. Make room for these pods, and try again:`;
    throw new Error([heading, ...left.map((line) => `  - ${line}`)].join("\n"));
}
