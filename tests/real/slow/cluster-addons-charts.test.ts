import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, it } from "node:test";
import { ciliumPaths, isServed, networkChart, neverReady, sampleChart } from "../../support/charts";
import { ControlPlane, freePort, loopbackCluster } from "../../support/control-plane";
import { officialPlugin, repository, type Run, TestStack } from "../../support/engine";
import { skipWithout, tool } from "../../support/tools";

const program = `
    const fs = require("node:fs");
    if (input.pending) input.cluster.charts.a.values = pulumi.output(pulumi.unknown);
    const cluster = new library.ClusterBootstrap("test", input.cluster);
    if (input.addons) new library.ClusterAddons(input.addons, { cluster });
    cluster.nodes["cp-1"].cloudInit.apply(() => fs.writeFileSync("known", String(input.pending)));
    module.exports = { assets: cluster.assets, cniValues: cluster.cniValues };`;

const skip = skipWithout("pulumi", "etcd", "kube-apiserver", "helm@3");

describe("ClusterAddons' charts, on the real engine, Helm and API server", { skip }, () => {
    const plane = new ControlPlane();
    let stack: TestStack;
    let cluster: object;
    let uid: string;
    const input = (changes = {}) => ({ cluster: (cluster = { ...cluster, ...changes }), addons: "addons" });
    const sample = "/api/v1/namespaces/own/configmaps/a";
    const own = (values?: object) => sampleChart(values, { namespace: "own" });
    const cilium = networkChart({ hubble: { enabled: true } });
    const ofKubernetes = ({ changes }: Run) =>
        changes.filter(({ type }) => type.startsWith("kubernetes")).map(({ op, name }) => `${op} ${name}`);

    async function assertHelmKeepsCilium() {
        assert.equal((await plane.api(ciliumPaths.agent)).metadata.uid, uid);
        assert.equal((await plane.api(ciliumPaths.config)).data["enable-hubble"], "true");
        assert.equal((await plane.api(ciliumPaths.operator)).spec.replicas, 0);
    }

    before(async () => {
        const kubernetes = officialPlugin("kubernetes") ?? `${repository}/tests/stand-ins/kubernetes`;
        stack = await TestStack.create({
            program,
            providers: { kubernetes },
            env: { STAND_IN_HELM: tool("helm", "3") },
        });
        cluster = {
            ...loopbackCluster,
            ...{ apiServersExternal: ["127.0.0.1"], apiServer: { bindPort: await freePort() } },
            ...{ pki: { issuer: "builtin", protect: false }, cni: "cilium", host: { startupTimeoutSeconds: 20 } },
        };
        await stack.up({ cluster });
        await plane.install((await stack.outputs()).assets);
        await plane.start("etcd", "kube-apiserver", "kube-controller-manager");
        await plane.apply("manifests/rbac/");
    });
    after(async () => {
        stack?.remove();
        await plane.stop();
    });

    it("installs a release, and keeps its values out of the state and the log", async () => {
        const { text } = await stack.up(input({ charts: { a: own({ word: "hunter2-hunter2" }) } }));
        assert.equal((await plane.api(sample)).data.word, "hunter2-hunter2");
        assert.doesNotMatch(text + stack.stateText(), /hunter2/);
        ({ uid } = (await plane.api(ciliumPaths.agent)).metadata);
    });

    it("previews values that are not known, and still knows the boot files", async () => {
        const preview = await stack.preview({ ...input(), pending: true });
        assert.ok(preview.ok, preview.text);
        assert.deepEqual(ofKubernetes(preview), ["update addons-chart-a"]);
        assert.equal(fs.readFileSync(`${stack.folder}/known`, "utf8"), "true");
    });

    it("goes back from an upgrade that does not turn ready", async () => {
        const { ok, text } = await stack.tryUp(
            input({ charts: { a: own({ word: "broken", objects: [neverReady] }) } }),
        );
        assert.equal(ok, false);
        assert.match(text, /rolled back/);
        assert.equal((await plane.api(sample)).data.word, "hunter2-hunter2");
    });

    it("hands a Cilium that it has managed over to Helm, without deleting it", async () => {
        const run = await stack.up(input({ cniInstall: "helm", charts: { a: own(), cilium } }));
        assert.deepEqual(
            ofKubernetes(run)
                .filter((step) => !/^delete addons-Role(Binding)?\.|^delete addons-Namespace/.test(step))
                .sort(),
            ["create addons-chart-cilium", "update addons-chart-a"],
        );
        assert.equal((await plane.api(sample)).data.word, "default");
        await assertHelmKeepsCilium();
        assert.equal((await plane.api("/api/v1/namespaces/cilium-secrets")).status.phase, "Active");
        assert.match((await stack.outputs()).cniValues, /^k8sServiceHost: api\.example\.com$/m);
        assert.deepEqual(ofKubernetes(await stack.up(input())), []);
    });

    it("uninstalls a release that has left, but never the network's", async () => {
        await stack.up(input({ cni: "none", cniInstall: undefined, charts: {} }));
        assert.equal(await isServed(plane, sample), false);
        await assertHelmKeepsCilium();
    });

    it("changes nothing of Cilium when it comes after the handover, and is refused without cniInstall", async () => {
        await stack.up(input({ cni: "cilium", cniInstall: "helm" }));
        await assertHelmKeepsCilium();
        const { ok, text } = await stack.tryUp(input({ cniInstall: "embedded" }));
        assert.equal(ok, false);
        assert.match(text, /Cilium has been handed over to Helm/);
        await assertHelmKeepsCilium();
    });
});
