import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { settleWorkloads } from "../../operations/apply/workloads";

const now = Math.floor(Date.now() / 1000);
const ownedBy = (uid) => (uid ? { ownerReferences: [{ uid, controller: true }] } : {});
const object = (name, metadata = {}, spec = {}) => ({
    metadata: { name, uid: name, namespace: "kube-system", ...metadata },
    spec,
});

function pod(name, owner, { age = 7200, token = true } = {}) {
    const volumes = token ? [{ projected: { sources: [{ serviceAccountToken: {} }] } }] : [];
    return object(
        name,
        { creationTimestamp: new Date((now - age) * 1000).toISOString(), ...ownedBy(owner) },
        { volumes },
    );
}

/** A cluster in which a request replaces the pods that it concerns at once. */
function clusterWith(...pods) {
    const lists = {
        deployments: [
            object("web"),
            object("coredns", { labels: { "app.kubernetes.io/managed-by": "cluster-bootstrap" } }),
        ],
        replicasets: [object("web-1", ownedBy("web")), object("coredns-1", ownedBy("coredns"))],
        statefulsets: [object("db", {}, { updateStrategy: { type: "OnDelete" } })],
        daemonsets: [],
        pods: [
            pod("coredns-1-a", "coredns-1"),
            pod("young", "web-1", { age: 5 }),
            pod("tokenless", "web-1", { token: false }),
            ...pods,
        ],
    };
    const requests = [];
    async function api(method, path) {
        requests.push(`${method} ${path.split("kube-system/")[1]}`);
        lists.pods = lists.pods.filter(
            ({ metadata }) => !metadata.name.startsWith(path.split("kube-system/")[1].split("/")[1]),
        );
        return { status: 200, body: {} };
    }
    return { requests, api, list: async (path) => lists[path.split("/").at(-1)], access: { timeoutSeconds: 30 } };
}

const settle = (cluster, root, restarts, age = 60) =>
    settleWorkloads(cluster, { roots: [root], restarts }, now - age, () => {});

describe("users' pods in a rotation", () => {
    it("hold nothing up if they are young, have no token, or are add-ons", () =>
        settle(clusterWith(), "clusterCa", false));

    it("stop a CA's rotation however long ago, and a token's for an hour", async () => {
        const cluster = clusterWith(pod("web-1-a", "web-1"));
        await assert.rejects(settle(cluster, "clusterCa", false, 3700), /may not know it: kube-system\/web-1-a\. /);
        await assert.rejects(settle(cluster, "serviceAccountKey", false), /web-1-a\. Run apply again after 2/);
        await settle(cluster, "serviceAccountKey", true, 3700);
        assert.deepEqual(cluster.requests, []);
    });

    it("are rolled by their workload, or else evicted", async () => {
        const cluster = clusterWith(pod("web-1-a", "web-1"), pod("web-1-b", "web-1"), pod("db-0", "db"));
        await settle(cluster, "clusterCa", true);
        assert.deepEqual(cluster.requests, ["PATCH deployments/web", "POST pods/db-0/eviction"]);
    });

    it("are all left alone if one has nothing to replace it", async () => {
        const cluster = clusterWith(pod("web-1-a", "web-1"), pod("lone", undefined));
        await assert.rejects(settle(cluster, "clusterCa", true), /start them again yourself: kube-system\/lone\./);
        assert.deepEqual(cluster.requests, []);
    });
});
