// Reads Helm's own records, which are Secrets. So a plan with no chart to change needs no helm.
import { gunzipSync } from "node:zlib";
import { chartLabel, type InstalledRelease, isSameRelease } from "../../core/planner/charts";
import type { Cluster } from "../apply/cluster";

interface ReleaseSecret {
    metadata: { namespace: string; creationTimestamp: string; labels: Record<string, string> };
    data: { release: string };
}

interface Stored {
    config?: unknown;
    chart?: { metadata?: { version?: string } };
}

function releaseIn({ metadata: { namespace, labels, creationTimestamp }, data }: ReleaseSecret): InstalledRelease {
    const packed = Buffer.from(Buffer.from(data.release, "base64").toString(), "base64");
    const { config, chart } = JSON.parse(gunzipSync(packed).toString()) as Stored;
    const { name = "", status = "", version, modifiedAt } = labels;
    const changed = Math.max(Date.parse(creationTimestamp) / 1000, Number(modifiedAt ?? 0));
    return {
        ...{ name, namespace, status, labels },
        revision: Number(version),
        version: chart?.metadata?.version ?? "",
        values: config ?? {},
        ageSeconds: Date.now() / 1000 - changed,
    };
}

const list = (cluster: Pick<Cluster, "list">, selector: string) =>
    cluster.list<ReleaseSecret>("/api/v1/secrets", { labelSelector: `owner=helm,status!=superseded,${selector}` });

/** The latest revision of each release that has one of these names, in any namespace. */
export async function releasesNamed(cluster: Pick<Cluster, "list">, names: string[]): Promise<InstalledRelease[]> {
    if (names.length === 0) return [];
    const all = (await list(cluster, `name in (${[...new Set(names)].join(",")})`)).map(releaseIn);
    return all.filter((release) => !all.some((it) => isSameRelease(it, release) && it.revision > release.revision));
}

/** The names of the releases that we have ever installed a revision of. */
export async function ownReleaseNames(cluster: Pick<Cluster, "list">): Promise<string[]> {
    return (await list(cluster, chartLabel)).map(({ metadata }) => metadata.labels.name ?? "");
}
