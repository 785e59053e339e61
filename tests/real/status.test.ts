import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, it } from "node:test";
import { statusReport } from "../../cli/status";
import { bootFileAssets, bootFileRenderer } from "../../core/node";
import {
    clusterOf,
    eventually,
    freePort,
    startControlPlane,
    writeFiles,
    type ControlPlane,
} from "../support/control-plane";
import { scratchFolder } from "../support/folders";
import { skipWithout } from "../support/tools";

describe("status on a real control plane", { skip: skipWithout("etcd", "kube-apiserver") }, () => {
    const assetDir = scratchFolder();
    let plane: ControlPlane;
    let cluster: Awaited<ReturnType<typeof clusterOf>>;

    /** The folder's etcd members, at these loopback ports. */
    function placeMembers(...ports: number[]) {
        fs.rmSync(`${assetDir}/static-manifests`, { recursive: true, force: true });
        ports.forEach((port, index) => {
            const pod = cluster.assets["static-manifests/cp-1/etcd.yaml"]!.replaceAll(
                "192.0.2.11:2379",
                `127.0.0.1:${port}`,
            );
            writeFiles(assetDir, { [`static-manifests/cp-${index + 1}/etcd.yaml`]: pod });
        });
    }

    async function report(changes = {}, now = new Date()) {
        const { status, checks } = await statusReport(
            { assetDir, kubeconfig: plane.kubeconfig(), timeout: "30", ...changes },
            now,
        );
        const byName = Object.fromEntries(checks.map((check) => [check.name, check]));
        return { status, byName, levels: checks.map((check) => `${check.name}:${check.status}`).join(" ") };
    }

    async function register(name: string, ready: boolean, annotations: object, labels = {}) {
        await plane.request(`/api/v1/nodes/${name}`, { ...plane.leaf("break-glass"), method: "DELETE" });
        const conditions = [{ type: "Ready", status: ready ? "True" : "False" }];
        await plane.api("/api/v1/nodes", { metadata: { name, annotations, labels }, status: { conditions } });
    }

    const current = (name: string) => ({
        "cluster-bootstrap/files": bootFileRenderer(cluster.settings, cluster.secrets).digest(name),
    });

    before(async () => {
        cluster = await clusterOf({ pools: { general: {} } });
        plane = await startControlPlane(cluster.assets, ["etcd", "kube-apiserver"]);
        writeFiles(assetDir, {
            ...cluster.assets,
            ...Object.fromEntries(bootFileAssets(cluster.settings, cluster.secrets)),
        });
        placeMembers(plane.port(2379));
    });
    after(() => plane?.stop());

    it("says what to apply while the administrator has no rights", async () => {
        const { status, byName } = await report();
        assert.equal(status, "unknown");
        assert.match(byName.nodes!.message, /manifests\/rbac/);
        await plane.apply("manifests/rbac/");
    });

    it("is critical while no node is ready", async () => {
        const { levels, byName } = await eventually("the binding", async () => {
            const found = await report();
            return found.status !== "unknown" && found;
        });
        assert.equal(levels, "api:ok etcd:ok control-plane:skipped nodes:critical dns:skipped files:skipped");
        assert.deepEqual(byName.nodes!.failing, ["cp-1: has not joined", "worker-1: has not joined"]);
    });

    it("is ok when all is well, over several pages of nodes", async () => {
        await register("cp-1", true, { ...current("cp-1"), "cluster-bootstrap/dns": "ok" });
        await register("worker-1", true, current("worker-1"));
        const digest = /^DIGEST=['"]?(\w+)/m.exec(fs.readFileSync(`${assetDir}/pools/general/install.sh`, "utf8"))?.[1];
        const member = {
            annotations: { "cluster-bootstrap/files": digest },
            labels: { "node-restriction.kubernetes.io/pool": "general" },
        };
        const input = JSON.stringify({
            apiVersion: "v1",
            kind: "List",
            items: Array.from({ length: 250 }, (_, index) => ({
                apiVersion: "v1",
                kind: "Node",
                metadata: { name: `auto-${index}`, ...member },
                status: { conditions: [{ type: "Ready", status: "True" }] },
            })),
        });
        await plane.kubectl(["create", "--validate=false", "-f", "-"], { input });
        const { status, byName } = await report();
        assert.equal(status, "ok");
        assert.deepEqual(
            ["etcd", "nodes", "dns", "files"].map((name) => byName[name]!.message),
            [
                "1 of 1 members healthy",
                "252 of 252 ready",
                "every name resolves on 1 of 1 controllers",
                "252 of 252 nodes run the folder's files",
            ],
        );
    });

    it("names the node that is down, the one with old files, the name that fails and the pod that is not ready", async () => {
        await register("cp-1", true, { "cluster-bootstrap/files": "old", "cluster-bootstrap/dns": "a.test,b.test" });
        await register("worker-1", false, current("worker-1"));
        await plane.api("/api/v1/namespaces/kube-system/pods", {
            metadata: {
                name: "kube-scheduler-cp-1",
                labels: { tier: "control-plane" },
                annotations: { "kubernetes.io/config.mirror": "x" },
            },
            spec: { nodeName: "cp-1", containers: [{ name: "a", image: "a" }] },
        });
        const { status, byName } = await report();
        assert.equal(status, "warning");
        assert.deepEqual(byName.nodes!.failing, ["worker-1: not ready"]);
        assert.deepEqual(byName.files!.failing, ["cp-1: runs old files; run its install.sh again"]);
        assert.deepEqual(byName.dns!.failing, ["a.test: no answer on cp-1", "b.test: no answer on cp-1"]);
        assert.deepEqual(byName["control-plane"]!.failing, ["kube-scheduler-cp-1: not ready"]);
    });

    it("sees the expiry of the certificates that are served", async () => {
        const { byName } = await report({}, new Date(Date.now() + 345 * 86400_000));
        assert.equal(byName.api!.status, "warning");
        assert.match(byName.etcd!.failing[0]!, /^cp-1: its certificate expires in (19|20) days$/);
    });

    it("warns of one etcd member that is down, and asks the API server when it reaches none", async () => {
        placeMembers(plane.port(2379), await freePort());
        const some = (await report()).byName.etcd!;
        assert.deepEqual([some.status, some.message], ["warning", "1 of 2 members healthy"]);
        assert.match(some.failing[0]!, /^cp-2: .*ECONNREFUSED/);
        placeMembers(await freePort());
        assert.match((await report()).byName.etcd!.message, /^the API server reaches it/);
    });

    it("is critical with credentials that the cluster refuses", async () => {
        const stranger = (await clusterOf()).assets["auth/kubeconfig"]!;
        const theirUser = cluster.assets["auth/kubeconfig"]!.replace(/users:[^]*/, /users:[^]*/.exec(stranger)![0]);
        assert.match((await report({ kubeconfig: plane.kubeconfig(theirUser) })).byName.api!.message, /refuses/);
        assert.match(
            (await report({ kubeconfig: plane.kubeconfig(stranger) })).byName.api!.message,
            /cannot be reached: .*certificate/,
        );
    });

    it("is critical without etcd", async () => {
        await plane.stop("etcd");
        await eventually("the API server to notice", async () => (await plane.request("/readyz")).status === 500);
        const { status, byName } = await report({ timeout: "5" });
        assert.deepEqual([status, byName.api!.status, byName.etcd!.status], ["critical", "critical", "critical"]);
        assert.ok(byName.api!.failing.includes("etcd"));
    });
});
