import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { publicManifests, renderAssets } from "../../../core/assets";
import { bootFileAssets } from "../../../core/boot";
import { nodeDescriber, restartMarks } from "../../../core/node/describe";
import { managedObjects } from "../../../core/node/managed";
import { tryPatch } from "../../../core/patches";
import { issueSecrets } from "../../../core/pki/issue";
import { listArtifacts } from "../../../core/report/artifacts";
import { maskSettings } from "../../../core/settings";
import { nodeMachine } from "../../../core/settings/machine";
import { checkArguments, checkPartial, resolveSettings, unknownValue } from "../../../core/validate";
import { addonsOf } from "../../support/addons";
import { standard } from "../../support/clusters";
import { inDnsContainer, inDnsPod, invalidPatches, patchOf, soundPatches } from "../../support/patches";
import { objectsOf, podsIn, variablesIn } from "../../support/rendered";

const manifest = "{apiVersion: v1, kind: Pod, spec: {containers: [{name: tool, image: example.com/tool:1}]}}";
const base = { ...standard, apiServer: { localProxyPort: 7443 }, staticPods: { tool: { manifest } } };
const secrets = issueSecrets(resolveSettings(base), new Date());
const settingsWith = (...patches) => resolveSettings({ ...base, patches });
const said = (problems) =>
    problems.filter(({ path }) => path.startsWith("patches")).map(({ path, message }) => `${path}: ${message}`);
const errorsOf = (...patches) => said(checkArguments({ ...base, patches }).errors);
const warningsOf = (...patches) => said(checkArguments({ ...base, patches }).warnings);
const inMain = (name, fields) => patchOf(`Pod/${name}`, `spec: {containers: [{name: ${name}, ${fields}}]}`);
const withFlag = (name, value) => patchOf(`Pod/${name}`, [{ op: "add", path: "/spec/containers/0/command/-", value }]);
const sidecar = (name) => patchOf(`Pod/${name}`, `spec: {containers: [{name: beside, image: example.com/${name}:2}]}`);

function assertRefused(cases) {
    for (const [patch, expected] of cases) {
        const errors = errorsOf(patch);
        assert.equal(errors.length, 1, `${patch.patch}: ${errors}`);
        assert.match(errors[0], /^patches\[0\]\./);
        assert.match(errors[0], expected);
    }
}

describe("a patch is refused", () => {
    it("only if it is unsound", () => {
        for (const patch of soundPatches) assert.deepEqual([...errorsOf(patch), ...warningsOf(patch)], [], patch.patch);
    });

    it("if it matches nothing", () => {
        const elsewhere = { target: { kind: "Deployment", name: "coredns", namespace: "default" }, patch: "{}" };
        assertRefused([
            [patchOf("Deployment/core-dns", "{}"), /target: matches nothing.*did you mean the name coredns/],
            [patchOf("deployment/coredns", "{}"), /did you mean the kind Deployment/],
            [patchOf("Deployment/kube-proxy", "{}"), /of that name there is .*a DaemonSet/],
            [patchOf("Pod/apiserver-1", "{}"), /there are etcd, kube-apiserver, .*haproxy, tool/],
            [elsewhere, /is in kube-system/],
        ]);
    });

    it("if it fails", () => {
        const json = (operation) => patchOf("Deployment/coredns", [operation]);
        assertRefused([
            [patchOf("Deployment/coredns", "patches/coredns.yaml"), /give the patch's text, not a path/],
            [patchOf("Deployment/coredns", "spec:\n\treplicas: 1"), /line 2 is not valid YAML/],
            [patchOf("Deployment/coredns", "$patch: delete"), /removes the apiVersion, kind, name or namespace/],
            [patchOf("Deployment/coredns", "metadata: {name: other}"), /changes or removes/],
            [inDnsPod("containers: [{image: a}]"), /containers has an item without name/],
            [inDnsPod("volumes: [{name: none, $patch: delete}]"), /no item with the name that the patch deletes/],
            [inDnsPod("tolerations: [{key: a, $patch: delete}]"), /is replaced as a whole/],
            [inDnsPod("affinity: {$patch: remove}"), /neither "delete" nor "replace"/],
            [json({ op: "replace", path: "/spec/replica", value: 1 }), /operation 1 finds no spec.replica; did you/],
            [json({ op: "remove", path: "/spec/template/spec/volumes/1" }), /that list has 1 items/],
            [json({ op: "add", path: "spec.replicas", value: 1 }), /needs a path such as/],
            [json({ op: "add", path: "/spec/paused" }), /needs a value/],
            [json({ op: "test", path: "/spec/replicas", value: 9 }), /finds another value/],
            [json({ op: "move", from: "/spec", path: "/spec/template" }), /finds no spec/],
            [json({ op: "add", path: "/__proto__/x", value: 1 }), /finds no __proto__/],
            [json({ op: "replace", path: "", value: 1 }), /changes or removes/],
            [json({ spec: {} }), /needs an op/],
        ]);
    });

    it("if it leaves an invalid object", () => assertRefused(invalidPatches));

    it("if it takes away what we rely on", () => {
        const unlabelled = "metadata: {labels: {app.kubernetes.io/managed-by: null}}";
        assertRefused([
            [inMain("etcd", "image: example.com/etcd:1"), /containerImages/],
            [inMain("etcd", "readinessProbe: null"), /change only that probe's timing/],
            [inMain("etcd", "command: [etcd]"), /use etcd.extraFlags/],
            [inMain("etcd", "env: [{name: CLUSTER_BOOTSTRAP_POD, value: a}]"), /use another name/],
            [inMain("etcd", "volumeMounts: null"), /keep ours/],
            [inMain("haproxy", "command: [haproxy]"), /finds HAProxy by its command/],
            [inMain("tool", "envFrom: [{secretRef: {name: a}}]"), /a static pod cannot refer to/],
            [patchOf("Pod/etcd", "spec: {hostNetwork: false}"), /keep spec.hostNetwork/],
            [patchOf("Pod/etcd", "spec: {restartPolicy: Never}"), /as long as the node/],
            [patchOf("Pod/etcd", "metadata: {labels: {tier: null}}"), /status finds it/],
            [patchOf("Pod/etcd", [{ op: "replace", path: "/spec/containers/0/name", value: "a" }]), /waits for/],
            [withFlag("kube-scheduler", "--profiling=true"), /has --profiling already.*scheduler.extraFlags/],
            [withFlag("kube-scheduler", "v=2"), /no whole flag/],
            [withFlag("kube-apiserver", "--oidc-client-id=a"), /would not run/],
            [withFlag("kube-apiserver", "--etcd-servers-overrides=/events#https://a.example:2379"), /moves data/],
            [patchOf("Deployment/coredns", unlabelled), /a rotation finds it/],
            [patchOf("Service/kube-dns", "spec: {clusterIP: 10.3.0.11}"), /spec.clusterIP cannot change/],
            [patchOf("ClusterRoleBinding/cluster-bootstrap:node-renewal", "subjects: []"), /only its metadata/],
        ]);
    });

    it("by the last form of its object, and for the faults that it brought", () => {
        const mount = inDnsContainer("volumeMounts: [{name: zones, mountPath: /zones}]");
        assert.deepEqual(errorsOf(mount, inDnsPod("volumes: [{name: zones, emptyDir: {}}]")), []);
        const harmless = patchOf("Deployment/coredns", "spec: {minReadySeconds: 1}");
        assert.match(errorsOf(harmless, mount, harmless).join(), /^patches\[1\].patch: [^\]]*$/);
    });

    it("not while it, or what it names or builds on, is unknown", () => {
        const later = patchOf("Deployment/coredns", [{ op: "remove", path: "/spec/paused" }]);
        const patches = [{ ...later, patch: unknownValue }, later, patchOf("Pod/own", "{}")];
        const { errors, warnings } = checkPartial({ ...base, patches, staticPods: { a: { manifest: unknownValue } } });
        assert.deepEqual(said([...errors, ...warnings]), []);
    });
});

it("a patch without effect, or one that Helm will undo, gets a warning", () => {
    assert.match(warningsOf(patchOf("Pod/etcd", "# later\n")).join(), /is empty/);
    assert.match(warningsOf(patchOf("Pod/etcd", "spec: {hostNetwork: true}")).join(), /changes nothing/);
    const patches = [patchOf("DaemonSet/cilium", "spec: {minReadySeconds: 1}")];
    const { warnings } = checkArguments({ ...base, cni: "cilium", cniVersion: "1.20.5", cniInstall: "helm", patches });
    assert.match(said(warnings).join(), /lasts only until Helm takes/);
});

it("text with a BOM, CRLF and several documents is applied in order", () => {
    const text =
        "\ufeffspec:\r\n  replicas: 1\r\n---\r\n- {op: copy, from: /spec/replicas, path: /spec/minReadySeconds}";
    const { spec } = addonsOf({ patches: [patchOf("Deployment/coredns", text)] }).get("Deployment", "coredns");
    assert.deepEqual([spec.replicas, spec.minReadySeconds], [1, 1]);
});

it("a patch changes neither its argument nor a second place that shares a value", () => {
    const labels = { a: "b" };
    const object = { apiVersion: "a.example/v1", kind: "Own", metadata: { name: "a", labels }, spec: { labels } };
    const result = tryPatch(object, "[{op: add, path: /spec/labels/c, value: d}]").object;
    assert.deepEqual([labels, result.metadata.labels, result.spec.labels], [labels, { a: "b" }, { a: "b", c: "d" }]);
});

describe("patched objects", () => {
    const pods = ["kube-apiserver", "haproxy", "tool"];
    const patches = [...pods.map(sidecar), inDnsContainer("image: example.com/dns:2")];

    it("are in the manifests, the boot files, ClusterAddons and the list of images", async () => {
        const settings = settingsWith(...patches);
        const script = new Map(bootFileAssets(settings, await secrets)).get("nodes/cp-1/install.sh");
        const [api] = objectsOf(podsIn(script)["kube-apiserver.yaml"]);
        assert.deepEqual(
            api.spec.containers.map(({ name, env }) => [name, env?.at(-1).name]),
            [
                ["beside", undefined],
                ["kube-apiserver", "CLUSTER_BOOTSTRAP_POD"],
            ],
        );
        const listed = listArtifacts({ ...base, patches }).images.map(({ source }) => source);
        for (const image of pods.map((name) => `example.com/${name}:2`)) {
            assert.match(/^IMAGES=.*/m.exec(variablesIn(script))[0], new RegExp(image));
            assert.ok(listed.includes(image), image);
        }
        assert.ok(listed.includes("example.com/dns:2"));
        assert.match(publicManifests(settings)["static-manifests/cp-1/kube-apiserver.yaml"], /name: beside/);
        const managed = managedObjects(settings).find(
            ({ identity }) => identity === "Deployment.apps/kube-system/coredns",
        );
        assert.deepEqual(
            [managed.object.spec.template.spec.containers[0].image, managed.secret],
            ["example.com/dns:2", false],
        );
    });

    it("restart, and nothing else does", async () => {
        const marksOf = async (settings) =>
            restartMarks(nodeDescriber(settings, await secrets)(nodeMachine(settings, "cp-1")));
        const before = await marksOf(settingsWith());
        for (const name of pods) {
            const after = await marksOf(settingsWith(sidecar(name)));
            assert.deepEqual(
                Object.keys(after).filter((program) => after[program] !== before[program]),
                [name],
            );
        }
    });

    it("that are ConfigMaps replace the pods that read them", () => {
        const digests = (...patches) => {
            const { template } = addonsOf({ patches });
            return ["coredns", "kube-proxy"].map(
                (name) => template(name).metadata.annotations["cluster-bootstrap/config"],
            );
        };
        const [before, after] = [digests(), digests(patchOf("ConfigMap/coredns", "data: {Corefile: '.:53 {}'}"))];
        assert.deepEqual([after[0] === before[0], after[1] === before[1]], [false, true]);
        assert.deepEqual(digests(patchOf("ConfigMap/coredns", "metadata: {labels: {a: b}}")), before);
    });

    it("show no secret in public, and no error quotes one", async () => {
        const marked = (patch) => ({ ...patch, patch: `# secret\n${patch.patch}` });
        for (const patch of [
            marked(inDnsContainer("env: [{name: A, value: opensesame}]")),
            inDnsContainer("env: [{name: DB_PASSWORD, value: opensesame}]"),
            inDnsContainer("args: [--vault-token=opensesame]"),
        ]) {
            const settings = settingsWith(patch);
            assert.doesNotMatch(JSON.stringify([publicManifests(settings), maskSettings(settings)]), /opensesame/);
            assert.match(renderAssets(settings, await secrets)["manifests/coredns/deployment.yaml"], /opensesame/);
            const hidden = managedObjects(settings).filter(({ secret }) => secret);
            assert.deepEqual(
                hidden.map(({ identity }) => identity),
                ["Deployment.apps/kube-system/coredns"],
            );
        }
        const errors = errorsOf(
            marked(inDnsContainer("stdin: opensesame")),
            withFlag("etcd", "--log-level=opensesame"),
        );
        assert.ok(errors.length > 0);
        assert.doesNotMatch(errors.join(), /opensesame/);
        for (const patch of soundPatches) assert.deepEqual(maskSettings({ patches: [patch] }).patches, [patch]);
    });
});
