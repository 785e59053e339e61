import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { parse } from "yaml";
import { toYamlStream } from "../../../core/manifest";
import { ControlPlane, eventually, freePort, loopbackCluster } from "../../support/control-plane";
import { officialPlugin, repository, type Run, TestStack } from "../../support/engine";
import { skipWithout } from "../../support/tools";

const program = `
    if (input.pending) input.cluster.nodes["cp-2"] = { role: "controller", address: pulumi.output(pulumi.unknown) };
    const cluster = new library.ClusterBootstrap("test", input.cluster);
    if (input.addons) new library.ClusterAddons("addons", { cluster, ...input.addons });
    module.exports = { assets: cluster.assets };`;

const [widgetCrd, policyCrd] = [
    ["example.com", ["v1", "v1api2020"], "Widget", "widgets"],
    ["cilium.io", ["v2", "v2alpha1"], "CiliumClusterwideNetworkPolicy", "ciliumclusterwidenetworkpolicies"],
].map(([group, names, kind, plural]) => {
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const versions = names.map((name, at) => ({ name, served: true, storage: at === 0, schema }));
    return {
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        metadata: { name: `${plural}.${group}` },
        spec: { scope: "Cluster", group, names: { kind, plural }, versions },
    };
});

/** `later` spells the same objects in other ways. */
const ownManifests = (later = false) =>
    toYamlStream([
        { apiVersion: `example.com/${later ? "v1" : "v1api2020"}`, kind: "Widget", metadata: { name: "own" } },
        {
            apiVersion: `cilium.io/${later ? "v2" : "v2alpha1"}`,
            kind: "CiliumClusterwideNetworkPolicy",
            metadata: { name: "own" },
        },
        {
            apiVersion: "rbac.authorization.k8s.io/v1",
            kind: "ClusterRole",
            metadata: { name: "own", namespace: later ? "kube-system" : "own" },
        },
        { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "own", namespace: "own" } },
        { apiVersion: "v1", kind: "Namespace", metadata: { name: "own" } },
        widgetCrd,
    ]);
const respelt = [
    "/apis/example.com/v1/widgets/own",
    "/apis/cilium.io/v2/ciliumclusterwidenetworkpolicies/own",
    "/apis/rbac.authorization.k8s.io/v1/clusterroles/own",
];

const ofKubernetes = ({ changes }: Run) => changes.filter(({ type }) => type.includes("kubernetes"));
const summary = (run: Run) =>
    ofKubernetes(run)
        .map(({ op, name }) => `${op} ${name.replace(/^addons-|-\w{6}$/g, "")}`)
        .sort();

describe(
    "ClusterAddons on the real engine and API server",
    { skip: skipWithout("pulumi", "etcd", "kube-apiserver", "kube-controller-manager") },
    () => {
        const plane = new ControlPlane();
        let stack: TestStack;
        /** The cluster's arguments. Each test goes on from the last. */
        let cluster: object;
        const input = (changes = {}) => ({
            cluster: (cluster = { ...cluster, ...changes }),
            addons: { timeoutSeconds: 300 },
        });
        const pki = { issuer: "builtin", protect: false };
        const coredns = () => plane.api("/apis/apps/v1/namespaces/kube-system/deployments/coredns");
        const exists = async (path: string) => (await plane.request(path, plane.leaf("break-glass"))).status === 200;
        const tokens = async () => (await plane.api("/api/v1/namespaces/kube-system/secrets")).items;

        async function assertNoSecrets(text: string) {
            const key = parse(plane.assets["auth/kubeconfig"]!).users[0].user["client-key-data"];
            const encoded: string[] = (await tokens()).map(
                ({ data }: { data: Record<string, string> }) => data["token-secret"],
            );
            assert.ok(encoded.length > 0);
            for (const secret of [key, ...encoded, ...encoded.map(atob)]) assert.ok(!text.includes(secret));
        }

        before(async () => {
            const kubernetes = officialPlugin("kubernetes") ?? `${repository}/tests/stand-ins/kubernetes`;
            stack = await TestStack.create({ program, providers: { kubernetes } });
            cluster = {
                ...loopbackCluster,
                apiServersExternal: ["127.0.0.1"],
                apiServer: { bindPort: await freePort() },
                pki,
                cni: "cilium",
                // The provider's deletions wait for it.
                controllerManager: { extraFlags: ["--controllers=garbage-collector-controller"] },
                encryptPodTraffic: true,
                blockedMetadataCidrs: ["169.254.169.254/32"],
                extraManifests: { own: ownManifests() },
            };
        });
        after(async () => {
            stack?.remove();
            await plane.stop();
        });

        it("says what it waited for when the API never comes", async () => {
            await stack.up({ cluster });
            await plane.install((await stack.outputs()).assets);
            const { ok, text } = await stack.tryUp({ cluster, addons: { timeoutSeconds: 1 } });
            assert.equal(ok, false);
            assert.match(text, /Timed out after 1 s waiting for the API .*ECONNREFUSED/);
        });

        it("waits for the API and for an operator's kinds, and takes over the first boot's objects", async () => {
            for (const name of ["etcd", "kube-apiserver"]) plane.launch(name);
            await eventually("the API", () => plane.probe("kube-apiserver", "readinessProbe"), 400);
            // Until the administrators are bound, the API refuses the kubeconfig.
            const running = stack.tryUp(input());
            const firstBoot = Object.entries(plane.assets).filter(([path]) =>
                /coredns|tokens|cilium\/config/.test(path),
            );
            await eventually("kube-system", () => exists("/api/v1/namespaces/kube-system"));
            await plane.kubectl(["apply", "--server-side", "--field-manager=cluster-bootstrap", "-f-"], {
                input: firstBoot.map(([, text]) => text).join("---\n"),
            });
            const { metadata } = await coredns();
            await plane.apply("manifests/rbac/admins.yaml");
            await eventually(
                "the operator",
                () => exists("/apis/apps/v1/namespaces/kube-system/deployments/cilium-operator"),
                400,
            );
            // Longer than the provider itself retries an unknown kind.
            await new Promise((resolve) => setTimeout(resolve, 4000));
            await plane.api("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", policyCrd);

            const { ok, text } = await running;
            assert.ok(ok, text);
            const taken = (await coredns()).metadata;
            assert.equal(taken.uid, metadata.uid);
            assert.deepEqual(
                taken.managedFields.map(({ manager }: { manager: string }) => manager),
                ["cluster-bootstrap"],
            );
            assert.ok(await exists("/apis/cilium.io/v2/ciliumclusterwidenetworkpolicies/block-metadata-access"));
            assert.ok(await exists("/apis/example.com/v1/widgets/own"));
            await assertNoSecrets(text + stack.stateText());
        });

        it("keeps an object whose apiVersion changes, or whose needless namespace does", async () => {
            const uids = () => Promise.all(respelt.map(async (path) => (await plane.api(path)).metadata.uid));
            const earlier = await uids();
            const run = await stack.up(input({ extraManifests: { own: ownManifests(true) } }));
            assert.deepEqual(await uids(), earlier);
            // The official provider drops a needless namespace before it compares.
            assert.match(
                ofKubernetes(run)
                    .map(({ op }) => op)
                    .join(),
                /^update(,update){1,2}$/,
            );
        });

        it("previews a change line by line, and deletes what has left, but no namespace or CRD", async () => {
            await plane.start("kube-controller-manager");
            const [before, tokensBefore] = [await coredns(), await tokens()];
            const changed = input({
                dns: { upstreamServers: ["192.0.2.53"] },
                encryptPodTraffic: false,
                extraManifests: {},
                nodes: { "cp-1": loopbackCluster.nodes!["cp-1"] },
            });
            const preview = await stack.preview(changed);
            assert.match(
                preview.text,
                /addons-ConfigMap\/kube-system\/coredns[^~]*~ data[^]*?forward \. 192\.0\.2\.53/,
            );
            await assertNoSecrets(preview.text);

            const run = await stack.up(changed);
            assert.deepEqual(summary(run), summary(preview));
            assert.deepEqual(new Set(ofKubernetes(run).map(({ op }) => op)), new Set(["update", "delete"]));
            assert.notDeepEqual((await coredns()).spec.template.metadata, before.spec.template.metadata);
            const { data } = await plane.api("/api/v1/namespaces/kube-system/configmaps/cilium-config");
            assert.equal(data["enable-wireguard"], undefined);
            assert.equal((await tokens()).length, tokensBefore.length - 1);
            const paths = ["/api/v1/namespaces/own/configmaps/own", ...respelt];
            assert.deepEqual(await Promise.all(paths.map(exists)), [false, false, false, false]);
            assert.equal((await plane.api("/api/v1/namespaces/own")).status.phase, "Active");
            assert.ok(await exists("/apis/example.com/v1/widgets"));
        });

        it("replaces nothing for a renewed kubeconfig, a new CA or an address that is not known", async () => {
            const renewed = input({
                pki: { ...pki, renewTrigger: "1", rotation: { clusterCa: { generation: 2, phase: "trust" } } },
            });
            const preview = await stack.preview({ ...renewed, pending: true });
            assert.ok(preview.ok, preview.text);
            assert.deepEqual(new Set(ofKubernetes(preview).map(({ op }) => op)), new Set(["update"]));
            assert.deepEqual(summary(await stack.up(renewed)), ["update kubernetes"]);
        });

        it("is destroyed when the API is gone", async () => {
            await plane.stop();
            await stack.succeed(["destroy", "--yes", "--skip-preview"]);
            assert.deepEqual(stack.resources(), []);
        });
    },
);
