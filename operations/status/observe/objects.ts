import { jsonOf, type Client, type Reply, type Target } from "../../../api/client";
import { parseRecord } from "../judge/records";
import type { Addon, Failure, Lease, Node, Objects, Pod, Seen, Wanted } from "../types";

/** The fields that are read, of any kind of object or list. */
interface Item {
    metadata: {
        name: string;
        uid?: string;
        labels?: Record<string, string>;
        annotations?: Record<string, string>;
        continue?: string;
    };
    items?: Item[];
    spec?: {
        nodeName?: string;
        replicas?: number;
        holderIdentity?: string;
        renewTime?: string;
        leaseDurationSeconds?: number;
    };
    status?: {
        conditions?: { type: string; status: string }[];
        readyReplicas?: number;
        numberReady?: number;
        desiredNumberScheduled?: number;
    };
}

function failureOf(reply: Reply): Failure {
    const { status, error } = reply.contact;
    const answer = jsonOf<{ kind?: string; message?: string }>(reply);
    return { status, error, reason: answer?.kind === "Status" ? answer.message : undefined };
}

/** Keeps only what `pick` takes from the object. */
export async function readObject<Kept>(
    client: Client,
    api: Target,
    resource: string,
    pick: (item: Item, reply: Reply) => Kept,
): Promise<Seen<Kept | undefined>> {
    const reply = await client(api, resource);
    const item = reply.contact.status === 200 ? jsonOf<Item>(reply) : undefined;
    if (item?.metadata) return { value: pick(item, reply) };
    const failure = failureOf(reply);
    return failure.status === 404 && failure.reason ? { value: undefined } : { failure };
}

async function readList<Kept>(
    client: Client,
    api: Target,
    resource: string,
    pick: (item: Item) => Kept,
): Promise<Seen<Kept[]>> {
    const kept: Kept[] = [];
    let next = "";
    do {
        const query = `${resource.includes("?") ? "&" : "?"}limit=250&continue=${encodeURIComponent(next)}`;
        const page = await readObject(client, api, resource + query, (list) => list);
        if ("failure" in page) return page;
        if (!page.value) return { failure: { status: 404 } };
        kept.push(...(page.value.items ?? []).map(pick));
        next = page.value.metadata.continue ?? "";
    } while (next !== "");
    return { value: kept };
}

function holds({ status }: Item, condition: string): boolean {
    return status?.conditions?.some((it) => it.type === condition && it.status === "True") ?? false;
}

function nodeOf(item: Item): Node {
    const { name, labels, annotations } = item.metadata;
    const reported = (key: string) => annotations?.[`cluster-bootstrap/${key}`];
    const [record, backup] = [reported("record"), reported("backup")];
    return {
        name,
        ready: holds(item, "Ready"),
        silent: item.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "Unknown"),
        networkUnavailable: holds(item, "NetworkUnavailable"),
        pool: labels?.["node-restriction.kubernetes.io/pool"],
        files: reported("files"),
        applying: reported("applying"),
        record: record ? parseRecord(record) : undefined,
        dns: reported("dns"),
        ...(backup && { backup: parseRecord(backup) }),
    };
}

function podOf(item: Item): Pod {
    const { name, labels } = item.metadata;
    return { name, node: item.spec?.nodeName, program: labels?.component, ready: holds(item, "Ready") };
}

/** This machine's clock may be off by more than a lease lasts, so the answer's date stands for the present. */
function leaseOf({ spec = {} }: Item, { date }: Reply): Lease {
    const present = date ? Date.parse(date) : Date.now();
    return {
        held: Boolean(spec.holderIdentity && spec.renewTime),
        ageSeconds: Math.floor((present - Date.parse(spec.renewTime ?? "")) / 1000),
        durationSeconds: spec.leaseDurationSeconds ?? 0,
    };
}

function podCounts({ spec, status }: Item) {
    return {
        ready: status?.readyReplicas ?? status?.numberReady ?? 0,
        desired: spec?.replicas ?? status?.desiredNumberScheduled ?? 0,
    };
}

function addonPath({ kind, namespace, name }: Addon): string {
    return `${kind === "Service" ? "/api/v1" : "/apis/apps/v1"}/namespaces/${namespace}/${kind.toLowerCase()}s/${name}`;
}

export async function observeObjects(client: Client, api: Target, wanted: Wanted): Promise<Objects> {
    const leaseReads = wanted.elections.flatMap(({ program, lease }) => {
        if (!lease) return [];
        const resource = `/apis/coordination.k8s.io/v1/namespaces/${lease.namespace}/leases/${lease.name}`;
        return [readObject(client, api, resource, leaseOf).then((seen) => ({ program, seen }))];
    });
    const addonReads = wanted.addons.map(async (addon) => ({
        addon,
        seen: await readObject(client, api, addonPath(addon), podCounts),
    }));
    const [nodes, pods, leases, addons] = await Promise.all([
        readList(client, api, "/api/v1/nodes", nodeOf),
        readList(client, api, "/api/v1/namespaces/kube-system/pods?labelSelector=tier%3Dcontrol-plane", podOf),
        Promise.all(leaseReads),
        Promise.all(addonReads),
    ]);
    return { nodes, pods, leases, addons };
}
