import assert from "node:assert/strict";
import { describe } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { skipWithoutLab, webPod } from "../harness";
import { sharedCluster } from "../mistakes/cluster";
import { expectEnding, filesOf, impatient } from "../mistakes/support";

describe("an upgrade", { skip: skipWithoutLab() }, () => {
    const cluster = sharedCluster({ kubernetes: "1.33.4" });
    const { node, script, step } = cluster;
    const kubectl = (...args) => cluster.lab.kubectl(args);
    const tenants = () => kubectl("get", "pods", "-l", "app=tenant", "-o=jsonpath={.items[*].metadata.name}");

    step("ends its drain with the script when a budget blocks it, and names the pod and the budget", async () => {
        await cluster.boot(["c1"], ["w1"]);
        await cluster.change({ kubernetesVersion: "1.34.3" });
        await Promise.all([node("c1").supplyKubernetes("1.34.3"), node("w1").loadImages()]);
        await cluster.roll("c1");

        const onWorker = { nodeSelector: { "kubernetes.io/hostname": "w1" }, tolerations: [] };
        const { metadata, spec } = webPod("default", "tenant", onWorker);
        const selector = { matchLabels: metadata.labels };
        const template = { metadata: { labels: metadata.labels }, spec };
        await cluster.lab.apply(
            { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { selector, template } },
            {
                apiVersion: "policy/v1",
                kind: "PodDisruptionBudget",
                metadata: { name: "strict" },
                spec: { selector, minAvailable: 1 },
            },
        );
        await kubectl("rollout", "status", "deployment/tenant");
        const [pod, files] = [await tenants(), await filesOf(node("w1"))];

        const named = new RegExp(`Pod default/${pod}: The disruption budget strict [^]*Nothing that runs was touched`);
        await expectEnding(node("w1"), impatient(script("w1"), 25), 1, named);
        assert.equal(await filesOf(node("w1")), files);
        await kubectl("delete", "poddisruptionbudget/strict");
        // Longer than the reconciler's pause.
        await sleep(15_000);
        assert.equal(await tenants(), pod);
        assert.equal(await kubectl("get", "node/w1", "-o=jsonpath={.spec.unschedulable}"), "");
    });

    step("stops nothing when an image cannot be pulled", async () => {
        const files = await filesOf(node("c1"));
        const absent = impatient(script("c1"), 120).replace(/(kube-scheduler:v[\d.]+)/g, "$1-absent");
        await expectEnding(node("c1"), absent, 1, /Cannot pull: \S+-absent[^]*Nothing that runs was touched/);
        assert.equal(await filesOf(node("c1")), files);
    });
});
