// No kubelet runs, so the tests write what kubelets would.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { resolveSettings } from "../../../core/validate";
import { clusterOf, type ControlPlane, eventually, loopbackCluster } from "../../support/control-plane";
import { startControlPlane } from "../../support/control-plane";
import { applyInventory, joinRequest, startReconciler } from "../../support/reconciler";
import { skipWithout } from "../../support/tools";

const programs = ["etcd", "kube-apiserver"];
const mark = "node-restriction.kubernetes.io/profile";
const withTier = (tier) => ({ pools: { spot: { labels: { tier } } } });

describe("the reconciler", { skip: skipWithout(...programs, "kubectl", "curl", "openssl") }, () => {
    let plane: ControlPlane, reconciler: ReturnType<typeof startReconciler>;

    const member = "/api/v1/nodes/spot-a";
    const patch = (target, body) =>
        plane.api(target, body, { method: "PATCH", headers: { "content-type": "application/merge-patch+json" } });
    const hasLabel = (key, value) =>
        eventually(`${key}=${value}`, async () => (await plane.api(member)).metadata.labels?.[key] === value, 60);
    const describePool = (tier) => applyInventory(plane, resolveSettings({ ...loopbackCluster, ...withTier(tier) }));

    /** So that only an event can start the next pass. */
    async function settle() {
        for (let seen = -1; seen !== reconciler.passes(); await sleep(3000)) seen = reconciler.passes();
    }

    async function join(name) {
        const { path, body, headers } = await joinRequest(name, "spot");
        await plane.api(path, body, { headers });
        const verdict = async () => (await plane.api(`${path}/${name}`)).status.conditions?.[0].type;
        return eventually("a verdict", verdict, 60);
    }

    before(async () => {
        plane = await startControlPlane((await clusterOf(withTier("a"))).assets, programs);
        // As on a first boot, it starts before it has any right.
        reconciler = startReconciler(plane);
        await describePool("a");
    });
    after(async () => {
        reconciler.stop();
        await plane.stop();
    });

    it("approves a free name, and labels its Node whenever that registers", async () => {
        assert.deepEqual([await join("spot-a"), await join("worker-1")], ["Approved", "Denied"]);
        await settle();
        await plane.api("/api/v1/nodes", { metadata: { name: "spot-a" } });
        await hasLabel("tier", "a");
    });

    it("lists no Node while they only report", async () => {
        await plane.api("/api/v1/nodes", { metadata: { name: "plain" } });
        await settle();
        const passes = reconciler.passes();
        for (let beat = 0; beat < 12; beat++, await sleep(1000)) {
            for (const node of [member, "/api/v1/nodes/plain"])
                await patch(`${node}/status`, { status: { nodeInfo: { bootID: `${beat}` } } });
        }
        assert.deepEqual([passes > 0, reconciler.passes()], [true, passes]);
    });

    it("follows the description, and labels a Node again that has lost its mark", async () => {
        await describePool("b");
        await hasLabel("tier", "b");
        await settle();
        await patch(member, { metadata: { labels: { [mark]: null, tier: null } } });
        await hasLabel("tier", "b");
    });

    const ask = () => patch(member, { metadata: { labels: { "cluster-bootstrap/drain": "requested" } } });

    it("answers a request for a drain, also one that it was not there to see", async () => {
        await settle();
        await ask();
        await hasLabel("cluster-bootstrap/drain", "done");

        await settle();
        process.kill(-reconciler.group, "SIGSTOP");
        await plane.stop("kube-apiserver");
        await plane.start("kube-apiserver");
        await ask();
        process.kill(-reconciler.group, "SIGCONT");
        await hasLabel("cluster-bootstrap/drain", "done");
    });

    it("does so with the first release's rights too, which allow no watch of Nodes", async () => {
        const role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/cluster-bootstrap:reconciler";
        const [nodes, ...others] = (await plane.api(role)).rules;
        assert.deepEqual(nodes.resources, ["nodes"]);
        await patch(role, { rules: [{ ...nodes, verbs: ["get", "list", "patch"] }, ...others] });
        reconciler.stop();
        reconciler = startReconciler(plane);
        await eventually("its first passes", () => reconciler.passes() > 2, 60);
        await ask();
        await hasLabel("cluster-bootstrap/drain", "done");
    });
});
