// Two real API servers on one etcd go through the planner's steps, one at a time. The agent's own functions check each
// change and rewrite the Secrets. No kubelet runs, so the test restarts the API servers.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { parse } from "yaml";
import { renderAssets } from "../../../core/assets";
import { descriptionAt, stepOf, stepsBetween } from "../../../core/changes/steps";
import { controllerRecord, recordText } from "../../../core/node/record";
import { issueKeys } from "../../../core/pki/issue";
import { pkiPlan, secretsOf } from "../../../core/pki/plan";
import { resolveSettings } from "../../../core/validate";
import { runShell } from "../../core/node/support";
import { ControlPlane, eventually, freePort, loopbackCluster } from "../../support/control-plane";
import { scratchFolder, writeFiles } from "../../support/folders";
import { encryptersIn, startPlugin } from "../../support/kms";
import { skipWithout, tool } from "../../support/tools";

describe("KMS", { skip: skipWithout("etcd", "kube-apiserver", "kubectl") }, () => {
    const folder = scratchFolder();
    const [vault, cloud] = ["vault", "cloud"].map((name) => ({ name, endpoint: `unix://${folder}/${name}/socket` }));
    const controllers = ["a", "b"].map((name) => ({ name, plane: new ControlPlane(), record: "" }));
    const [first, second] = controllers;
    const [secrets, plain] = ["/api/v1/namespaces/kube-system/secrets", "not-for-etcd"];
    const stop = {};
    const written: string[] = [];
    let [base, present, keys] = [];

    async function render(description) {
        const settings = resolveSettings(description);
        keys = await issueKeys({ plan: pkiPlan(settings), existing: {}, now: new Date(), previous: keys });
        const issued = secretsOf(settings, keys);
        return { assets: renderAssets(settings, issued), record: recordText(controllerRecord(settings, issued)) };
    }

    /** What a script does before it installs its files. Only one runs here, so it takes no turn. */
    function prepare({ name, plane, record }, RECORD: string) {
        const lines = `set -euo pipefail; PATH=${path.dirname(tool("kubectl"))}:$PATH
            take_turn() { :; }; is_disruptive() { :; }; addons_hold_old_keys() { false; }
            find_api || true; at guard; run_steps list_cluster_preparation`;
        const places = { RELEASE: plane.root, WORK: plane.root, PKI: "/etc/kubernetes/pki", OWN_API: plane.server };
        return runShell(lines, { ...places, OTHER_APIS: "", NAME: name, TIMEOUT: 20, before: record, RECORD });
    }

    async function activate(controller, { assets, record }) {
        const { name, plane } = controller;
        const config = "tls/encryption-config.yaml";
        if (plane.assets[config] !== assets[config]) {
            await plane.stop("kube-apiserver");
            await plane.install(assets);
            await plane.start("kube-apiserver");
        }
        controller.record = record;
        const metadata = { name, annotations: { "cluster-bootstrap/record": record } };
        await plane.api(
            `/api/v1/nodes/${name}?fieldManager=test`,
            { apiVersion: "v1", kind: "Node", metadata },
            applied,
        );
    }
    const applied = { method: "PATCH", headers: { "content-type": "application/apply-patch+yaml" } };

    /** Each writes a Secret that the other has to read, and both have all earlier ones. */
    async function assertShared() {
        for (const [writer, reader] of [controllers, [second, first]]) {
            const name = `secret-${String(written.length).padStart(3, "0")}`;
            await writer.plane.api(secrets, { metadata: { name }, stringData: { a: plain }, immutable: true });
            written.push(name);
            assert.equal(atob((await reader.plane.api(`${secrets}/${name}`)).data.a), plain);
            const { items } = await reader.plane.api(secrets);
            assert.deepEqual(
                items.map(({ metadata, data }) => [metadata.name, atob(data.a)]),
                written.map((secret) => [secret, plain]),
            );
        }
    }

    async function change(controller, release) {
        const { status, output } = prepare(controller, release.record);
        assert.equal(status, 0, output);
        await activate(controller, release);
        return output;
    }

    async function moveTo(changes) {
        const description = { ...base, ...changes };
        const goal = stepOf(resolveSettings(description));
        for (const step of stepsBetween(present, goal)) {
            const release = await render(descriptionAt(description, step, goal));
            for (const controller of controllers) {
                await change(controller, release);
                await assertShared();
            }
        }
        present = goal;
    }

    const encrypters = async () =>
        encryptersIn(await first.plane.etcdctl(["get", "/registry/secrets/", "--prefix", "-wjson"]), plain);
    const rotated = { pki: { rotation: { encryptionKey: { generation: 2 } } } };

    before(async () => {
        for (const plugin of [vault, cloud]) stop[plugin.name] = await startPlugin(plugin);
        base = { ...loopbackCluster, etcd: { ...loopbackCluster.etcd, clientPort: await freePort() } };
        present = stepOf(resolveSettings(base));
        const release = await render(base);
        for (const controller of controllers) {
            await controller.plane.install(release.assets);
            symlinkSync(".", controller.plane.path("files"));
            await controller.plane.start(...(controller === first ? ["etcd"] : []), "kube-apiserver");
            await activate(controller, release);
        }
        await first.plane.apply("manifests/rbac/");
        await assertShared();
        assert.deepEqual(await encrypters(), ["secretbox:v1:generation-1"]);
    });
    after(() => Promise.all([...controllers.map(({ plane }) => plane.stop()), stop.vault?.(), stop.cloud?.()]));

    it("refuses a controller that would get two phases ahead of another", async () => {
        const at = (phase) => render({ ...base, apiServer: { kms: vault, kmsMigration: { phase } } });
        const { status, output } = prepare({ ...first, record: (await at("read")).record }, (await at("write")).record);
        assert.notEqual(status, 0);
        assert.match(output, /Refused.*b is at own\./);
    });

    it("moves every Secret to a plugin, whose folder the pod mounts", async () => {
        await moveTo({ apiServer: { kms: vault } });
        assert.deepEqual(await encrypters(), ["kms:v2:vault"]);
        const { volumes } = parse(first.plane.assets["static-manifests/cp-1/kube-apiserver.yaml"]).spec;
        assert.ok(volumes.some(({ hostPath }) => hostPath.path === `${folder}/vault`));
    });

    it("leaves them there through a rotation of our own key", async () => {
        await moveTo({ apiServer: { kms: vault }, ...rotated });
        assert.deepEqual(await encrypters(), ["kms:v2:vault"]);
    });

    it("moves them to another plugin, after which the first is not needed", async () => {
        await moveTo({ apiServer: { kms: cloud }, ...rotated });
        assert.deepEqual(await encrypters(), ["kms:v2:cloud"]);
        await stop.vault();
        await assertShared();
    });

    it("starts on the configuration that a restore joins together", async () => {
        const config = "etc/kubernetes/pki/encryption-config.yaml";
        const { plane } = second;
        const older = await render({ ...base, apiServer: { kms: cloud }, ...rotated });
        const { stdout } = runShell(`providers_with_keys ${plane.path(config)}`);
        assert.match(stdout, /secretbox/);
        writeFiles(plane.root, { [config]: older.assets["tls/encryption-config.yaml"] + stdout });
        await plane.stop("kube-apiserver");
        await plane.start("kube-apiserver");
        await assertShared();
    });

    it("moves them back to our own key", async () => {
        await moveTo(rotated);
        assert.deepEqual(await encrypters(), ["secretbox:v1:generation-2"]);
        await stop.cloud();
        await assertShared();
    });

    it("finds the way back from a plugin that is lost before it has written, though no API server is ready", async () => {
        const { plane } = first;
        const reading = await render({
            ...base,
            ...rotated,
            apiServer: { kms: vault, kmsMigration: { phase: "read" } },
        });
        await plane.stop("kube-apiserver");
        await plane.install(reading.assets);
        plane.launch("kube-apiserver");
        await eventually("the plugin alone to be missed", async () => {
            const { text } = await plane.request("/readyz");
            return text.match(/\[-\]\S+/g)?.join() === "[-]kms-providers";
        });
        first.record = reading.record;
        assert.match(await change(first, await render({ ...base, ...rotated })), /Migrating the Secrets/);
        await assertShared();
    });
});
