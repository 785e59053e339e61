// The control plane and the pods' commands are real. tests/stand-ins/kubelets.ts says what is not.
import assert from "node:assert/strict";
import { after, afterEach, before, describe, it } from "node:test";
import { verifyCluster } from "../../../operations/verify";
import { type Faults, startKubelets } from "../../stand-ins/kubelets";
import { assetFolderOf } from "../../support/asset-folder";
import { startCommand } from "../../support/command";
import { allPrograms, type ControlPlane, eventually, startControlPlane } from "../../support/control-plane";
import { skipWithout } from "../../support/tools";

describe("verify", { skip: skipWithout(...allPrograms, "coredns", "machine", "root") }, () => {
    let plane: ControlPlane;
    let kubelets: Awaited<ReturnType<typeof startKubelets>>;
    let assetDir: string;

    const ours = async () => (await plane.api("/api/v1/namespaces?labelSelector=cluster-bootstrap/verify")).items;
    const command = (...flags: string[]) =>
        startCommand(["verify", "--asset-dir", assetDir, "--kubeconfig", plane.kubeconfig(), ...flags], {
            cwd: assetDir,
        });

    /** Gives the problems of each check that has not passed. The time limit may be too short for the namespace. */
    async function troubleWith(faults: Faults) {
        kubelets.state.faults = faults;
        const { ok, checks } = await verifyCluster({ assetDir, kubeconfig: plane.kubeconfig(), timeoutSeconds: 12 });
        assert.equal(ok, false);
        const others = checks.filter(({ name, status }) => status !== "ok" && name !== "cleanup");
        return Object.fromEntries(others.map(({ name, problems, message }) => [name, problems.join("\n") || message]));
    }

    before(async () => {
        const cluster = await assetFolderOf({
            nodes: { "cp-1": { role: "controller", address: "192.0.2.11" } },
            // No kubelet sends heartbeats.
            controllerManager: { extraFlags: ["--controllers=*,-node-lifecycle-controller"] },
        });
        assetDir = cluster.assetDir;
        plane = await startControlPlane(cluster.assets);
        await plane.apply("manifests/rbac/");
        kubelets = await startKubelets(plane);
    });
    afterEach(async () => {
        await eventually("the namespace to go", async () => (await ours()).length === 0);
        kubelets.state.faults = {};
    });
    after(async () => {
        await kubelets?.stop();
        await plane?.stop();
    });

    it("fails without a node, and makes nothing", async () => {
        const { status, stdout } = await command("--timeout", "1").done;
        assert.match(stdout, /^failed +nodes .*\n +No node has registered/m);
        assert.match(stdout, /^skipped +dns +needs a node that is ready\nskipped +cleanup +nothing was made\n$/m);
        assert.equal(status, 1);
    });

    it("passes on one tainted controller, and leaves nothing", async () => {
        await kubelets.register("cp-1", {
            taints: [{ key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" }],
        });
        const { status, stdout } = await command().done;
        assert.equal(status, 0, stdout);
        assert.match(stdout, /^ok +pod-network +2 connections between pods on 1 node$/m);
        assert.deepEqual(await ours(), []);
    });

    it("passes across nodes, a cordoned one too", async () => {
        await kubelets.register("a");
        await kubelets.register("b", { unschedulable: true });
        const { status, stdout } = await command("--json").done;
        const { ok, checks } = JSON.parse(stdout);
        assert.deepEqual([status, ok], [0, true], stdout);
        assert.equal(
            checks.map(({ name }) => name).join(" "),
            "api nodes pods logs exec pod-network services dns cleanup",
        );
        assert.equal(checks[5].message, "6 connections between pods on 3 nodes");
    });

    it("names a node whose pod cannot start, and one whose kubelet refuses", async () => {
        const trouble = await troubleWith({ withoutPrograms: "a", refusing: "b" });
        assert.deepEqual(Object.keys(trouble), ["pods", "logs", "exec"]);
        assert.match(trouble.pods!, /^On a: it ended with status 127: .*bash.*No such file/);
        assert.match(trouble.logs!, /^On b: .*this kubelet refuses.*$/);
        assert.match(trouble.exec!, /^On b: .*this kubelet refuses.*$/);
    });

    it("tells a wrong MTU from a path that is closed", async () => {
        const trouble = await troubleWith({ narrow: "b" });
        assert.match(trouble["pod-network"]!, /^From a to b \(10\.2\.0\.\d+\): .*Check networkMtu$/m);
        assert.doesNotMatch(trouble["pod-network"]!, /From a to cp-1|From cp-1 to a/);
    });

    it("finds a Service that leads nowhere, and names that do not resolve", async () => {
        const trouble = await troubleWith({ withoutServices: "a", withoutDns: true });
        assert.deepEqual(Object.keys(trouble), ["services", "dns"]);
        assert.match(trouble.services!, /^From cp-1 to the Service of a pod on a \(10\.3\.0\.\d+\): No route to host$/);
        assert.match(
            trouble.dns!,
            /^On b: probe-3\..*\.svc\.cluster\.local\. does not resolve \(nameserver 10\.3\.0\.10\)$/m,
        );
    });

    it("removes the namespace on Ctrl-C", async () => {
        kubelets.state.faults = { refusing: "a" };
        const { child, done } = command();
        let seen = "";
        child.stdout.on("data", (text) => (seen += text));
        await eventually("the pods", () => /^ok +pods/m.test(seen));
        child.kill("SIGINT");
        const { status, stdout } = await done;
        assert.match(stdout, /^skipped +logs +interrupted$[^]*^ok +cleanup .* is being removed$/m);
        assert.equal(status, 1);
    });

    it("says that no scheduler runs", async () => {
        await plane.stop("kube-scheduler");
        const trouble = await troubleWith({});
        assert.match(trouble.pods!, /^On cp-1: no scheduler has looked at it$/m);
        assert.equal(trouble.dns, "needs a pod that is ready");
    });
});
