// etcd and the control plane are real. No kubelet runs, so the tests write what kubelets and nodes' scripts report.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { after, before, describe, it } from "node:test";
import tls from "node:tls";
import { statusReport } from "../../../cli/status";
import { clientWithin } from "../../../api/client";
import { parseScript } from "../../../operations/status/folder";
import { writeAssetCopy } from "../../../storage/asset-copy";
import { renderAssets } from "../../../core/assets";
import { bootFileAssets } from "../../../core/boot";
import { recordText } from "../../../core/node/record";
import { issueSecrets } from "../../../core/pki/issue";
import { resolveSettings } from "../../../core/validate";
import { allPrograms, clusterOf, eventually, freePort, loopbackCluster } from "../../support/control-plane";
import { ControlPlane, startControlPlane } from "../../support/control-plane";
import { scratchFolder, writeFiles } from "../../support/folders";
import { etcdReleases, skipWithout } from "../../support/tools";

const day = 86400_000;
// With kubeadm, peer certificates are good for loopback.
const description = { pools: { general: {} }, kubeadm: { enabled: true } };
type Assets = Record<string, string>;

/** A folder's static pods, for controllers cp-1, cp-2 and so on at these loopback ports. */
function placeControllers(assetDir: string, assets: Assets, ...places: Pick<ControlPlane, "port">[]) {
    fs.rmSync(`${assetDir}/static-manifests`, { recursive: true, force: true });
    places.forEach((place, index) => {
        for (const program of allPrograms) {
            const pod = assets[`static-manifests/cp-1/${program}.yaml`]!.replaceAll("192.0.2.11", "127.0.0.1");
            const mapped = pod.replace(/(?<=:|secure-port=)(2379|2380|6443)\b/g, (port) => `${place.port(+port)}`);
            writeFiles(assetDir, { [`static-manifests/cp-${index + 1}/${program}.yaml`]: mapped });
        }
    });
}

async function nowhere() {
    const port = await freePort();
    return { port: () => port };
}

async function checksOf(options: { assetDir: string; kubeconfig: string; timeout?: string }, now = new Date()) {
    const { status, checks } = await statusReport({ timeout: "30", ...options }, now);
    const byName = Object.fromEntries(checks.map((check) => [check.name, check]));
    return { status, byName, levels: checks.map((check) => `${check.name}:${check.status}`).join(" ") };
}

async function servedAt(port: number) {
    const socket = tls.connect({ host: "127.0.0.1", port, rejectUnauthorized: false }).on("error", () => {});
    await once(socket, "secureConnect");
    const { fingerprint256 } = socket.getPeerCertificate();
    socket.destroy();
    return fingerprint256;
}

describe("status on a real control plane", { skip: skipWithout(...allPrograms) }, () => {
    const assetDir = scratchFolder();
    let plane: ControlPlane;
    let assets: Assets;
    let expired: Assets;
    let renewed: Assets;
    let foreign: Assets;

    const report = (changes = {}, now?: Date) =>
        checksOf({ assetDir, kubeconfig: plane.kubeconfig(), ...changes }, now);
    const place = (...places: Pick<ControlPlane, "port">[]) => placeControllers(assetDir, assets, ...places);
    const patch = (target: string, body: object) =>
        plane.api(target, body, { method: "PATCH", headers: { "content-type": "application/merge-patch+json" } });
    const remove = (target: string) => plane.request(target, { ...plane.leaf("break-glass"), method: "DELETE" });
    const lease = (name: string) => `/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/${name}`;
    const coredns = "/apis/apps/v1/namespaces/kube-system/deployments/coredns";
    const kubeProxy = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy";
    const pods = "/api/v1/namespaces/kube-system/pods";
    const elected = ["kube-controller-manager", "kube-scheduler"];
    const readiness = (ready: boolean) => ({ conditions: [{ type: "Ready", status: ready ? "True" : "False" }] });

    async function register(name: string, ready: boolean, annotations: object) {
        await remove(`/api/v1/nodes/${name}`);
        await plane.api("/api/v1/nodes", { metadata: { name, annotations }, status: readiness(ready) });
    }

    function reported(script: string, changes?: object) {
        const { digest, record } = parseScript(fs.readFileSync(`${assetDir}/${script}/install.sh`, "utf8"));
        return {
            "cluster-bootstrap/files": changes ? "other" : digest,
            "cluster-bootstrap/record": recordText({ ...record, ...changes }),
        };
    }

    /** Both programs load a new certificate without a restart. */
    async function serve(from: Assets, leaf: string, port: number) {
        const files = { [`${leaf}.crt`]: from[`tls/${leaf}.crt`]!, [`${leaf}.key`]: from[`tls/${leaf}.key`]! };
        writeFiles(plane.path("/etc/kubernetes/pki"), files);
        const { fingerprint256 } = new X509Certificate(files[`${leaf}.crt`]!);
        await eventually(`${leaf} to be served`, async () => (await servedAt(plane.port(port))) === fingerprint256);
    }

    before(async () => {
        const first = await clusterOf(description, new Date(Date.now() - 400 * day));
        const secrets = await issueSecrets(first.settings, new Date(Date.now() - day), first.secrets);
        const later = resolveSettings({ ...loopbackCluster, ...description, pki: { renewTrigger: "again" } });
        expired = first.assets;
        assets = renderAssets(first.settings, secrets);
        renewed = renderAssets(later, await issueSecrets(later, new Date(), secrets));
        foreign = (await clusterOf(description)).assets;
        plane = await startControlPlane(assets, ["etcd", "kube-apiserver"]);
        const files = [...Object.entries(assets), ...bootFileAssets(first.settings, secrets)];
        writeAssetCopy(assetDir, first.settings, secrets.store, files);
        place(plane);
    });
    after(() => plane?.stop());

    it("advises break-glass while the administrators have no rights, and to nobody else", async () => {
        assert.equal((await plane.request("/api/v1/nodes", plane.leaf("admin"))).status, 403);
        const { byName } = await report();
        assert.equal(byName.nodes!.status, "unknown");
        assert.match(byName.nodes!.message, /manifests\/rbac\/admins.yaml with the break-glass/);
        await plane.apply("manifests/rbac/");

        const { cert, key } = plane.leaf("reconciler");
        assert.equal((await plane.request("/api/v1/nodes", { cert, key })).status, 403);
        const weak = assets["auth/kubeconfig"]!.replace(/(client-certificate-data: ).*/, `$1${btoa(cert!)}`).replace(
            /(client-key-data: ).*/,
            `$1${btoa(key!)}`,
        );
        const other = await report({ kubeconfig: plane.kubeconfig(weak) });
        assert.equal(other.status, "unknown");
        assert.match(other.byName.nodes!.message, /User "cluster-bootstrap:reconciler" cannot list .* Grant this user/);
        assert.doesNotMatch(JSON.stringify(other), /break-glass/);
    });

    it("is critical with no node, no scheduler, no controller manager and no add-on", async () => {
        const { levels, byName } = await eventually("the binding", async () => {
            const found = await report();
            return !found.levels.includes("unknown") && found;
        });
        assert.equal(
            levels,
            "api:ok etcd:ok control-plane:critical nodes:critical dns:skipped files:skipped addons:critical",
        );
        assert.deepEqual(byName.nodes!.failing, ["cp-1: has not joined", "worker-1: has not joined"]);
        assert.deepEqual(
            byName["control-plane"]!.failing,
            elected.map((name) => `${name}: none is running, for none holds its lease`),
        );
        assert.deepEqual(byName.addons!.failing, [
            "Deployment coredns: is in manifests/coredns, but not in the cluster",
            "Service kube-dns: is in manifests/coredns, but not in the cluster",
            "DaemonSet kube-proxy: is in manifests/kube-proxy, but not in the cluster",
        ]);
    });

    it("sees the scheduler and the controller manager work, and sees them die", async () => {
        await plane.start(...elected);
        await eventually("their leases", async () => (await report()).byName["control-plane"]!.status === "ok");
        // This machine's clock plays no part.
        assert.equal((await report({}, new Date(Date.now() + day))).byName["control-plane"]!.status, "ok");

        await plane.stop(...elected);
        for (const name of elected) {
            await assert.rejects(plane.probe(name, "livenessProbe"), /has exited/);
            // Or the test would wait a quarter of a minute.
            await patch(lease(name), { spec: { leaseDurationSeconds: 1 } });
        }
        const check = await eventually("both leases to run out", async () => {
            const found = (await report()).byName["control-plane"]!;
            return found.failing.length === 2 && found;
        });
        assert.equal(check.status, "critical");
        assert.match(check.failing[1]!, /^kube-scheduler: none is working, for its lease was last renewed \d+ s ago$/);
        for (const name of elected) await patch(lease(name), { spec: { leaseDurationSeconds: 3600 } });
    });

    it("is critical while an add-on has no ready pod, and warns while it lacks some", async () => {
        await plane.apply("manifests/coredns/", "manifests/kube-proxy/");
        const none = (await report()).byName.addons!;
        assert.deepEqual(
            [none.status, ...none.failing],
            ["critical", "Deployment coredns: has no ready pod", "DaemonSet kube-proxy: has no ready pod"],
        );
        await patch(`${coredns}/status`, { status: { replicas: 2, readyReplicas: 2 } });
        await patch(`${kubeProxy}/status`, { status: { desiredNumberScheduled: 2, numberReady: 1 } });
        const some = (await report()).byName.addons!;
        assert.deepEqual([some.status, ...some.failing], ["warning", "DaemonSet kube-proxy: 1 of 2 pods ready"]);
        await patch(`${kubeProxy}/status`, { status: { numberReady: 2 } });
    });

    it("is ok when all is well, over several pages of nodes", async () => {
        await register("cp-1", true, { ...reported("nodes/cp-1"), "cluster-bootstrap/dns": "ok" });
        await register("worker-1", true, reported("nodes/worker-1"));
        for (const program of allPrograms) {
            const name = `${program}-cp-1`;
            const labels = { tier: "control-plane", component: program };
            await plane.api(pods, {
                metadata: { name, labels, annotations: { "kubernetes.io/config.mirror": "x" } },
                spec: { nodeName: "cp-1", containers: [{ name: "a", image: "a" }] },
            });
            await patch(`${pods}/${name}/status`, { status: readiness(true) });
        }
        const annotations = reported("pools/general");
        const items = Array.from({ length: 250 }, (_, index) => ({
            apiVersion: "v1",
            kind: "Node",
            metadata: { name: `auto-${index}`, annotations },
            status: readiness(true),
        }));
        const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
        await plane.kubectl(["create", "--validate=false", "-f", "-"], { input });
        const { status, byName } = await report();
        assert.deepEqual(
            Object.values(byName).map(({ message }) => message),
            [
                `${plane.server} is ready; 1 of 1 servers reached directly`,
                "1 of 1 members healthy",
                "4 of 4 static pods ready",
                "252 of 252 ready",
                "every name resolves on 1 of 1 controllers",
                "252 of 252 nodes run the folder's files",
                "3 of 3 in order",
            ],
        );
        assert.equal(status, "ok");
    });

    it("names the node that is down, the name that fails, and the pods that are not ready or are missing", async () => {
        await register("cp-1", true, { ...reported("nodes/cp-1"), "cluster-bootstrap/dns": "a.test,b.test" });
        await register("worker-1", false, reported("nodes/worker-1"));
        await patch(`${pods}/kube-scheduler-cp-1/status`, { status: readiness(false) });
        await remove(`${pods}/kube-controller-manager-cp-1?gracePeriodSeconds=0`);
        const { status, byName } = await report();
        assert.equal(status, "warning");
        assert.deepEqual(byName.nodes!.failing, ["worker-1: not ready"]);
        assert.deepEqual(byName.dns!.failing, ["a.test: no answer on cp-1", "b.test: no answer on cp-1"]);
        assert.deepEqual(byName["control-plane"]!.failing, [
            "kube-scheduler-cp-1: not ready",
            "kube-controller-manager-cp-1: missing",
        ]);
    });

    it("reads each node's record, and its mark of a run that has not ended", async () => {
        await register("worker-1", true, reported("nodes/worker-1", { kubernetes: "1.32.3" }));
        const current = reported("nodes/cp-1");
        await register("cp-1", true, { ...current, "cluster-bootstrap/applying": current["cluster-bootstrap/files"] });
        const [controller, worker] = (await report()).byName.files!.failing;
        assert.equal(
            controller,
            "cp-1: its script is running, or was interrupted or failed: see its log and run it again",
        );
        assert.match(worker!, /^worker-1: is too far behind \(Kubernetes 1.32.3, .*script refuses/);
    });

    it("tells by its certificate that a controller is newer than the folder", async () => {
        await register("cp-1", true, reported("nodes/cp-1", {}));
        assert.match((await report()).byName.files!.failing[0]!, /^cp-1: .* which are newer cannot be known/);
        await serve(renewed, "apiserver-cp-1", 6443);
        assert.match((await report()).byName.files!.failing[0]!, /^cp-1: is newer than the folder .* Do not run/);
        await serve(assets, "apiserver-cp-1", 6443);
    });

    it("sees the expiry of the certificates that are served", async () => {
        const { byName } = await report({}, new Date(Date.now() + 344 * day));
        assert.equal(byName.api!.status, "warning");
        assert.match(byName.etcd!.failing[0]!, /^cp-1: its certificate expires in (19|20) days$/);
    });

    for (const [kind, source, fault] of [
        ["an expired", () => expired, /certificate.* expired 3[45] days ago/],
        ["a foreign", () => foreign, /certificate.* is from a CA that is not trusted here \(CN=/],
    ] as const) {
        it(`is critical when every member serves ${kind} certificate, though the API server is ready`, async () => {
            for (const [leaf, port] of [
                ["etcd-server-cp-1", 2379],
                ["etcd-peer-cp-1", 2380],
            ] as const) {
                await serve(source(), leaf, port);
                const { byName } = await report();
                await serve(assets, leaf, port);
                assert.deepEqual([byName.api!.status, byName.etcd!.status], ["ok", "critical"], leaf);
                assert.match(byName.etcd!.failing[0]!, fault);
            }
        });

        it(`is critical when the API server serves ${kind} certificate`, async () => {
            await serve(source(), "apiserver-cp-1", 6443);
            const { api } = (await report()).byName;
            await serve(assets, "apiserver-cp-1", 6443);
            assert.equal(api!.status, "critical");
            assert.match(api!.message, fault);
            assert.match(api!.failing[0]!, fault);
        });
    }

    it("is critical for two clusters, by etcd and, where that is out of reach, by the API servers", async (t) => {
        const stray = await startControlPlane(assets, ["etcd", "kube-apiserver"]);
        t.after(() => (place(plane), stray.stop()));
        const idOf = async (it: ControlPlane) =>
            /"ClusterID" : (\d+)/.exec(await it.etcdctl(["member", "list", "-wfields"]))![1];
        assert.notEqual(await idOf(plane), await idOf(stray));

        place(plane, stray);
        const { etcd } = (await report()).byName;
        assert.deepEqual([etcd!.status, etcd!.message], ["critical", "2 of 2 members healthy"]);
        assert.match(etcd!.failing[0]!, /^these are separate etcd clusters: cp-1 \| cp-2\./);

        await stray.apply("manifests/rbac/");
        const closed = await freePort();
        place(...[plane, stray].map((it) => ({ port: (port: number) => (port === 6443 ? it.port(port) : closed) })));
        const { byName } = await eventually("the binding", async () => {
            const found = await report();
            return found.byName.api!.status === "critical" && found;
        });
        assert.match(byName.etcd!.message, /^the API server reaches it/);
        assert.deepEqual(byName.api!.failing, [`these serve different clusters: ${plane.server}, cp-1 | cp-2`]);
    });

    it("warns of one controller that is down, and asks the API server when it reaches none", async () => {
        place(plane, await nowhere());
        const { api, etcd } = (await report()).byName;
        assert.deepEqual([api!.status, etcd!.status, etcd!.message], ["warning", "warning", "1 of 2 members healthy"]);
        assert.match(api!.failing[0]!, /^cp-2: .*ECONNREFUSED/);
        assert.match(etcd!.failing.join("\n"), /^cp-2: .*ECONNREFUSED.*\ncp-2: is in the folder, but is not a member$/);
        place(await nowhere());
        const { byName } = await report();
        assert.deepEqual([byName.api!.status, byName.etcd!.status], ["ok", "ok"]);
        assert.match(byName.etcd!.message, /^the API server reaches it/);
    });

    it("is critical with credentials that the cluster refuses", async () => {
        const stranger = foreign["auth/kubeconfig"]!;
        const theirUser = assets["auth/kubeconfig"]!.replace(/users:[^]*/, /users:[^]*/.exec(stranger)![0]);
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

for (const version of etcdReleases) {
    describe(`status on etcd ${version}`, { skip: skipWithout(`etcd@${version}`, "etcdctl") }, () => {
        const assetDir = scratchFolder();
        const second = new ControlPlane();
        let first: ControlPlane;
        let assets: Assets;

        const check = async () => (await checksOf({ assetDir, kubeconfig: first.kubeconfig() })).byName.etcd!;
        const peerUrl = (plane: ControlPlane) => `https://127.0.0.1:${plane.port(2380)}`;

        before(async () => {
            assets = (await clusterOf({ ...description, etcd: { version } })).assets;
            first = await startControlPlane(assets, ["etcd"]);
            writeFiles(assetDir, assets);
            placeControllers(assetDir, assets, first);
        });
        after(() => Promise.all([first?.stop(), second.stop()]));

        it("is critical with an alarm", async () => {
            assert.deepEqual(await check(), {
                name: "etcd",
                status: "ok",
                message: "1 of 1 members healthy",
                failing: [],
            });
            const server = `https://127.0.0.1:${first.port(2379)}`;
            const target = { server, ca: assets["tls/etcd-ca.crt"], ...first.leaf("etcd-maintenance") };
            await clientWithin(30)(target, "/v3/maintenance/alarm", {
                action: "ACTIVATE",
                memberID: "1",
                alarm: "NOSPACE",
            });
            assert.match(await first.etcdctl(["alarm", "list"]), /NOSPACE/);
            const { status, failing } = await check();
            assert.equal(status, "critical");
            assert.match(failing.join("\n"), /^alarm NOSPACE: etcd takes no writes.*$/);
            await first.etcdctl(["alarm", "disarm"]);
        });

        it("names a member that the folder lacks, one that has not started, and a learner", async () => {
            const file = "static-manifests/cp-1/etcd.yaml";
            await second.install(assets);
            second.assets = {
                ...assets,
                [file]: assets[file]!.replace("--name=cp-1", "--name=cp-2")
                    .replace("-state=new", "-state=existing")
                    .replace(/(?<=--initial-cluster=)[^\s"]+/, `cp-1=${peerUrl(first)},cp-2=${peerUrl(second)}`),
            };
            await first.etcdctl(["member", "add", "cp-2", "--learner", `--peer-urls=${peerUrl(second)}`]);
            assert.deepEqual((await check()).failing, [
                `${peerUrl(second)}: is a member, but is not in the folder`,
                `${peerUrl(second)}: was added, but has not started`,
            ]);

            second.launch("etcd");
            await eventually("a learner", async () =>
                /started, cp-2, .*, true/.test(await first.etcdctl(["member", "list"])),
            );
            placeControllers(assetDir, assets, first, second);
            const { status, message, failing } = await check();
            assert.deepEqual([status, message], ["warning", "1 of 2 members healthy"]);
            assert.equal(failing.at(-1), "cp-2: is a learner, which neither votes nor serves an API server");
        });

        it("is ok with two voters, and critical when one is left without a leader", async () => {
            const id = /^\s*(\w+), started, cp-2/m.exec(await first.etcdctl(["member", "list"]))![1]!;
            await eventually("the promotion", () => first.etcdctl(["member", "promote", id]));
            await eventually("both to be healthy", async () => (await check()).status === "ok");
            await second.stop();
            await eventually("the leader to go", async () =>
                /no leader/.test(await first.etcdctl(["endpoint", "status"])),
            );
            const { status, failing } = await check();
            assert.deepEqual([status, failing[0]], ["critical", "cp-1: has no leader"]);
        });
    });
}
