// One cluster, from Kubernetes 1.32 and leaves that are near their end, through all that one `apply` can do.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { roots } from "../../../core/pki/types";
import { actionsOf } from "../../../core/planner";
import { Lab, merge, serveMirror, succeeded, until, webPod } from "../harness";
import { memberNames } from "../mistakes/support";
import { Operator, skipWithoutOperator } from "../operator";
import { outline, planAndApply, planOf, withoutLoss } from "../planned";

const controllers = ["c1", "c2", "c3"];
const day = 24 * 3_600_000;

describe("a cluster that is only ever edited and applied", { skip: skipWithoutOperator() }, () => {
    let lab: Lab;
    let operator: Operator;
    let steps = 0;
    const step = (name, work) => it(name, (test) => lab.logging(() => work(test)));
    const nodes = async () => JSON.parse(await operator.kubectl("get", "nodes", "-ojson")).items;
    const daysLeft = async () => {
        const { validTo } = new X509Certificate(await lab.node("c2").read("/etc/kubernetes/pki/apiserver-c2.crt"));
        return (Date.parse(validTo) - Date.now()) / day;
    };

    async function apply(test, ...flags) {
        let done;
        const work = async () => (done = await planAndApply(operator, ...flags));
        test.diagnostic(await withoutLoss(operator, "w1", `step${steps++}`, work));
        test.after(done.compare);
        return done.plan;
    }

    before(async () => {
        lab = await Lab.create({ kubernetes: "1.32.3" });
        await lab.logging(async () => {
            const mirror = await serveMirror(lab, ["1.32.3", "1.33.4", "1.34.3"]);
            const changes = {
                install: { kubernetes: "binaries", mirror: mirror.url },
                enableAggregation: true,
                pools: { spot: {} },
            };
            operator = await Operator.create(lab, [...controllers, "w1"], changes);
            lab.writeDescription(lab.describe(controllers, ["w1"], { ...changes, ssh: { user: "ops" } }));
            await operator.edit({});
            const preload = `--require ${path.resolve(__dirname, "../../support/clock-ahead.js")}`;
            const env = { NODE_OPTIONS: preload, CLOCK_AHEAD_HOURS: `${-355 * 24}` };
            succeeded("up", await operator.start(["up", "cluster.yaml", "--yes"], { env }).ended);
            await lab.install([...controllers, "w1"]);
            await operator.addPoolMember("spot-a", "spot");
        });
    });
    after(() => lab.destroy());

    step("renews leaves that are near their end, with no edit", async (test) => {
        assert.ok((await daysLeft()) < 11);
        await apply(test);
        assert.ok((await daysLeft()) > 360);
    });

    step("repairs edited files, a lost manifest and stopped units, and restarts what read an edit", async (test) => {
        const scheduler = () => lab.node("c3").run("pgrep -x kube-scheduler");
        const running = await scheduler();
        await lab
            .node("c3")
            .run("echo '# mine' >>/etc/kubernetes/scheduler.conf; systemctl stop cluster-bootstrap-reconciler");
        await lab.node("c2").run("rm /etc/kubernetes/manifests/etcd.yaml; chmod 666 /etc/kubernetes/kubelet.yaml");
        await lab.node("w1").run("systemctl stop kubelet");
        // A scheduler or a controller manager that led from there loses its lease, and starts again.
        let since = Date.now();
        await until("c2's API server alone to miss its etcd", async () => {
            const { down } = actionsOf((await planOf(operator)).stages)[0];
            if (down.join() !== "etcd,kube-apiserver") since = Date.now();
            return Date.now() - since > 20_000;
        });
        const plan = await apply(test);
        assert.deepEqual(outline(plan)[0].slice(0, 4), [
            "Repair c2",
            "Repair c3",
            "Repair w1",
            "Check that the repairs hold",
        ]);
        assert.notEqual(await scheduler(), running);
    });

    step("goes from 1.32 to 1.34 and rotates every root in one apply, with a pool", async (test) => {
        const { metadata, spec } = webPod("default", "tenant", { tolerations: [] });
        const template = { metadata: { labels: metadata.labels }, spec };
        await lab.apply({
            apiVersion: "apps/v1",
            kind: "Deployment",
            metadata,
            spec: { selector: { matchLabels: metadata.labels }, template },
        });
        await operator.kubectl("rollout", "status", "deployment/tenant");
        const records = async () =>
            (await nodes()).map((node) => node.metadata.annotations["cluster-bootstrap/record"]);
        const keysIn = (texts) =>
            texts.flatMap((text) => [...text.matchAll(/(?:Ca|Key)=(\S+)/g)].map(([, key]) => key));
        const oldKeys = keysIn(await records());

        await operator.supplyImages(merge(operator.description, { kubernetesVersion: "1.33.4" }));
        const rotation = Object.fromEntries(roots.map((root) => [root, { generation: 2 }]));
        await operator.edit({ kubernetesVersion: "1.34.3", pki: { rotation } });
        assert.match(
            (await planOf(operator, "--via", "1.33.4")).warnings.map((it) => it.message).join(),
            /stops before .*default\/tenant-/,
        );
        const plan = await apply(test, "--via", "1.33.4", "--restart-workloads");

        const where = ({ step }) => `${step.kubernetes} ${Object.values(step.rotation).join("")}`;
        assert.deepEqual(plan.stages.map(where), [
            "1.33.4 00000",
            "1.34.3 00000",
            "1.34.3 11111",
            "1.34.3 22222",
            "1.34.3 33333",
        ]);
        assert.deepEqual(
            (await nodes()).map(({ spec, status }) => [status.nodeInfo.kubeletVersion.slice(0, 5), spec.unschedulable]),
            Array(5).fill(["v1.34", undefined]),
        );
        const keys = keysIn(await records());
        assert.deepEqual([keys.length, keys.filter((key) => key.includes(",") || oldKeys.includes(key))], [17, []]);
        assert.match(
            await lab.node("c1").run("tar -xOf /var/lib/cluster-bootstrap/before-upgrade.tar record"),
            /kubernetes=1\.33\.4/,
        );
        assert.equal(await operator.kubectl("get", "deployment/tenant", "-ojsonpath={.metadata.generation}"), "3");
        assert.doesNotMatch(
            await operator.kubectl("get", "-A", "jobs,secrets,leases,pods", "-oname"),
            /cluster-bootstrap-(update|apply)/,
        );
        await operator.run("verify");
    });

    step("takes a controller that runs out, after another has joined", async (test) => {
        await operator.addMachine("c4", { kubernetes: "1.34.3" });
        const apiServers = ["c2", "c3", "c4"].map((name) => lab.address(name));
        await operator.edit({
            apiServers,
            nodes: { c1: undefined, c4: { role: "controller", address: lab.address("c4") } },
        });
        const titles = outline(await apply(test)).flat();
        assert.ok(titles[0] === "Join c4" && titles.indexOf("Update w1") < titles.indexOf("Remove c1"), titles.join());
        assert.deepEqual(await memberNames(lab.node("c2")), ["c2", "c3", "c4"]);
        await lab.node("c1").run("test ! -e /etc/kubernetes -a ! -e /var/lib/etcd/member");
    });

    step("shrinks to one controller", async (test) => {
        await operator.edit({ apiServers: [lab.address("c4")], nodes: { c2: undefined, c3: undefined } });
        await apply(test);
        assert.deepEqual(await memberNames(lab.node("c4")), ["c4"]);
        assert.deepEqual(
            (await nodes()).map(({ metadata }) => metadata.name),
            ["c4", "spot-a", "w1"],
        );
    });
});
