// etcd's members and the API server are real, and are reached by the real relay. No machine is reset: see the lab.
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { type Access, accessOf } from "../../../core/access";
import { leavingSteps, takeOut, type TakeOutOptions } from "../../../operations/reset/leave";
import { readMembers } from "../../../operations/reset/members";
import { Relay } from "../../../operations/reset/relay";
import { clusterOf, type ControlPlane, eventually, freePort } from "../../support/control-plane";
import { startControlPlane } from "../../support/control-plane";
import { scratchFolder, writeFiles } from "../../support/folders";
import { localMachine } from "../../support/local-machine";
import { skipWithout, tool } from "../../support/tools";

describe("taking a machine out", { skip: skipWithout("etcd", "kube-apiserver", "kubectl") }, () => {
    const via = localMachine();
    const members = new Map<string, ChildProcess>();
    const pods = "/api/v1/namespaces/default/pods";
    let plane: ControlPlane;
    let access: Access;
    let startMember: (name: string) => void;

    const patch = (target: string, body: object) =>
        plane.api(target, body, { method: "PATCH", headers: { "content-type": "application/merge-patch+json" } });
    const exists = async (target: string) => (await plane.request(target, plane.leaf("break-glass"))).status === 200;
    const node = (name: string) => plane.api(`/api/v1/nodes/${name}`);
    const listed = () => readMembers(new Relay(access, via));
    const memberNames = async () => (await listed()).map(({ name }) => name).sort();
    const allHealthy = () => eventually("etcd", async () => (await listed()).every(({ healthy }) => healthy));

    async function addNode(name: string, spec = {}) {
        await plane.api("/api/v1/nodes", { metadata: { name }, spec });
        await patch(`/api/v1/nodes/${name}/status`, { status: { conditions: [{ type: "Ready", status: "True" }] } });
    }

    async function addPod(name: string, nodeName: string, owner?: string, terminationGracePeriodSeconds = 0) {
        const ownerReferences = owner && [{ apiVersion: "apps/v1", kind: owner, name, uid: name }];
        const containers = [{ name: "main", image: "none.invalid/none" }];
        const spec = { nodeName, containers, terminationGracePeriodSeconds };
        await plane.api(pods, { metadata: { name, labels: { app: name }, ownerReferences }, spec });
        const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
        await patch(`${pods}/${name}/status`, { status });
    }

    /** Gives the steps, and between them what was asked of the machine. */
    async function leave(name: string, options: Partial<TakeOutOptions> = {}) {
        const log: string[] = [];
        const connection = localMachine((entry) => log.push(entry));
        const role = name.startsWith("cp") ? "controller" : "worker";
        await takeOut({ access, name, role, connection, via, onStep: (title) => log.push(title), ...options });
        return log;
    }

    async function kill(name: string) {
        const member = members.get(name)!;
        if (member.kill("SIGKILL")) await once(member, "exit");
    }

    before(async () => {
        const { settings, assets } = await clusterOf();
        plane = await startControlPlane(assets, ["etcd", "kube-apiserver"]);
        await plane.apply("manifests/rbac/");
        await plane.api("/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "default" } });

        // An etcd of its own, so that the API server outlives whatever happens to it.
        const [pki, data] = [plane.path(settings.paths.certificates), scratchFolder()];
        const ports: Record<string, number[]> = {};
        for (const name of ["cp-1", "cp-2", "cp-3", "cp-4"]) ports[name] = [await freePort(), await freePort()];
        const peer = (name: string) => `http://127.0.0.1:${ports[name]![1]}`;
        startMember = (name) => {
            const client = `https://127.0.0.1:${ports[name]![0]}`;
            const flags = {
                name,
                "data-dir": path.join(data, name),
                ...{ "listen-client-urls": client, "advertise-client-urls": client },
                ...{ "listen-peer-urls": peer(name), "initial-advertise-peer-urls": peer(name) },
                "initial-cluster": Object.keys(ports).map((each) => `${each}=${peer(each)}`),
                ...{ "cert-file": `${pki}/etcd-server-cp-1.crt`, "key-file": `${pki}/etcd-server-cp-1.key` },
                ...{ "trusted-ca-file": `${pki}/etcd-ca-bundle.crt`, "client-cert-auth": true },
            };
            const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
            members.set(name, spawn(tool("etcd"), args, { stdio: "ignore" }));
        };
        Object.keys(ports).forEach(startMember);
        access = {
            ...accessOf(settings),
            paths: { ...settings.paths, certificates: pki, work: scratchFolder() },
            apiPort: Number(new URL(plane.server).port),
            etcd: { clientPort: ports["cp-1"]![0]!, hosts: {} },
            timeoutSeconds: 3,
        };
        await allHealthy();
    });
    after(() => Promise.all([plane?.stop(), ...[...members.keys()].map(kill)]));

    it("drains a worker, resets it, deletes its Node last, and can be repeated", async () => {
        await addNode("w-1");
        await addPod("web", "w-1", "ReplicaSet");
        await addPod("agent", "w-1", "DaemonSet");
        const connection = localMachine(async () => {
            assert.equal((await node("w-1")).spec.unschedulable, true);
            assert.deepEqual([await exists(`${pods}/web`), await exists(`${pods}/agent`)], [false, true]);
        });
        const titles = leavingSteps({ access, role: "worker", isReachable: true, clusterStays: true });
        assert.deepEqual(await leave("w-1", { connection }), titles);
        assert.equal(await exists("/api/v1/nodes/w-1"), false);
        assert.deepEqual(await leave("w-1"), [...titles.slice(0, 2), "reset_machine", "Deleting its Node"]);
    });

    it("names the pod and the budget that hold a drain, and uncordons", async () => {
        await addNode("w-2");
        await addPod("database", "w-2", "StatefulSet");
        const budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
        const spec = { minAvailable: 1, selector: { matchLabels: { app: "database" } } };
        await plane.api(budgets, { metadata: { name: "keep-one" }, spec });
        const status = {
            observedGeneration: 1,
            disruptionsAllowed: 0,
            currentHealthy: 1,
            desiredHealthy: 1,
            expectedPods: 1,
        };
        await patch(`${budgets}/keep-one/status`, { status });
        const connection = localMachine((entry) => assert.fail(entry));
        await assert.rejects(
            leave("w-2", { connection }),
            /Pod default\/database: The disruption budget keep-one needs 1/,
        );
        assert.equal((await node("w-2")).spec.unschedulable, undefined);
        assert.equal((await plane.api(`${pods}/database`)).metadata.deletionTimestamp, undefined);

        await assert.rejects(leave("w-2", { connection, signal: AbortSignal.timeout(1000) }), { name: "TimeoutError" });
        assert.equal((await node("w-2")).spec.unschedulable, undefined);

        assert.deepEqual(await leave("w-2", { connection: undefined }), ["Deleting its Node"]);
        assert.equal(await exists("/api/v1/nodes/w-2"), false);
    });

    it("evicts nothing beside a pod that nobody would replace, and keeps another's cordon", async () => {
        await addNode("w-3", { unschedulable: true });
        await addPod("bare", "w-3");
        await addPod("beside", "w-3", "ReplicaSet");
        await assert.rejects(leave("w-3"), /Pod default\/bare: no controller would replace it/);
        assert.equal((await node("w-3")).spec.unschedulable, true);
        assert.ok(await exists(`${pods}/beside`));
    });

    it("waits for a pod to stop only while its node is ready, and keeps the Node when the reset fails", async () => {
        await addNode("w-4");
        await addPod("slow", "w-4", "ReplicaSet", 30);
        await assert.rejects(leave("w-4"), /Pod default\/slow: it is still stopping/);
        await patch("/api/v1/nodes/w-4/status", { status: { conditions: [{ type: "Ready", status: "Unknown" }] } });
        const connection = localMachine(() => assert.fail("the disk is read-only"));
        await assert.rejects(leave("w-4", { connection }), /Cannot reset w-4: the disk is read-only/);
        assert.equal((await node("w-4")).spec.unschedulable, true);
    });

    it("refuses a machine that is another node", async () => {
        const work = scratchFolder();
        writeFiles(work, { record: "format=1 role=controller name=cp-1\n" });
        const elsewhere = { ...access, paths: { ...access.paths, work } };
        await assert.rejects(leave("w-4", { access: elsewhere }), /reached as w-4 is cp-1/);
    });

    it("frees the turn of a controller that is lost, and no other's", async () => {
        const configMaps = "/api/v1/namespaces/kube-system/configmaps";
        await plane.api(configMaps, { metadata: { name: "cluster-bootstrap-turn" }, data: { holder: "cp-8" } });
        await leave("cp-9", { connection: undefined });
        assert.ok(await exists(`${configMaps}/cluster-bootstrap-turn`));
        await leave("cp-8", { connection: undefined });
        assert.ok(!(await exists(`${configMaps}/cluster-bootstrap-turn`)));
    });

    it("removes a controller's member after its API server stops, and before the reset", async () => {
        await addNode("cp-4");
        const seen: unknown[] = [];
        const connection = localMachine(async (entry) => seen.push([entry, (await memberNames()).includes("cp-4")]));
        const titles = await leave("cp-4", { connection });
        assert.deepEqual(titles, leavingSteps({ access, role: "controller", isReachable: true, clusterStays: true }));
        assert.deepEqual(seen, [
            ["stop_control_plane", true],
            ["reset_machine", false],
        ]);
        await leave("cp-4");
        assert.deepEqual(await memberNames(), ["cp-1", "cp-2", "cp-3"]);
    });

    it("changes nothing if the rest would have no quorum", async () => {
        await addNode("cp-2");
        await kill("cp-3");
        await eventually("a leader", async () => (await listed()).filter(({ healthy }) => healthy).length === 2);
        const onStep = (title: string) => assert.fail(title);
        await assert.rejects(leave("cp-2", { onStep }), /Without cp-2, etcd would have no quorum: cp-3 of the 2/);
        assert.deepEqual(await memberNames(), ["cp-1", "cp-2", "cp-3"]);
    });

    it("removes a dead member, and then a leader, which hands over first", async () => {
        assert.deepEqual(await leave("cp-3", { connection: undefined }), [
            "Removing its etcd member",
            "Deleting its Node",
        ]);
        const relay = new Relay(access, via);
        const [first, second] = (await listed()).sort((a, b) => a.name.localeCompare(b.name));
        const leaderAt = async (url?: string) =>
            (await relay.etcd<{ leader: string }>(`${url}/v3/maintenance/status`, {})).body?.leader;
        await relay.etcd(`${first!.clientUrl}/v3/maintenance/transfer-leadership`, { targetID: second!.id });
        await eventually("cp-2 to lead", async () => (await leaderAt(first!.clientUrl)) === second!.id);
        const watching: typeof via = {
            async script(script) {
                if (script.includes("member/remove")) assert.equal(await leaderAt(first!.clientUrl), first!.id);
                return via.script(script);
            },
        };
        await leave("cp-2", { via: watching });
        assert.deepEqual(await memberNames(), ["cp-1"]);
        await assert.rejects(leave("cp-1"), /cp-1 is etcd's last member/);
    });

    it("only resets when the whole cluster goes", async () => {
        assert.deepEqual(await leave("cp-1", { via: undefined }), [
            "Removing its units, keys and data",
            "reset_machine",
        ]);
    });
});
