import assert from "node:assert/strict";
import { describe, it } from "node:test";
import fc from "fast-check";
import { gapsOf } from "../../core/artifacts/gaps";
import { publicManifests } from "../../core/assets";
import { formatImage, parseImage } from "../../core/node/image-places";
import { listArtifacts } from "../../core/report/artifacts";
import { maskedFiles } from "../../core/report/machine-files";
import { machinesOf } from "../../core/settings/machine";
import { checkArguments, resolveSettings } from "../../core/validate";
import { arbitraryCluster } from "../support/arbitrary-clusters";
import { everything, minimal, samples, standard } from "../support/clusters";

const list = (changes, options = {}) => listArtifacts({ ...standard, ...changes }, options);
const targetsOf = (artifacts, source) => artifacts.filter((it) => it.source === source).map(({ target }) => target);
const sources = (artifacts) => artifacts.map(({ source }) => source);
const pod = (name, spec) =>
    JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name, namespace: "kube-system" }, spec });

/** Judged by the text of the files, which the list is not made from. */
function assertComplete(description) {
    const settings = resolveSettings({ ...description, runtime: { ...description.runtime, registryMirrors: {} } });
    const machines = machinesOf(settings).map(({ kind, name }) => maskedFiles(settings, { [kind]: name }));
    const text = [publicManifests(settings), ...machines].flatMap(Object.values).join("\n");
    const named = [...text.matchAll(/^[ -]*(?:image:|sandbox_image =|pause_image =) "?([^\s"]+)/gm)];
    const listed = listArtifacts({ ...description, runtime: settings.runtime }).images.map(({ target }) => target);
    assert.ok(named.length > 0);
    assert.deepEqual(
        named.map(([, image]) => formatImage(parseImage(image))).filter((image) => !listed.includes(image)),
        [],
    );
}

describe("the images of artifacts", () => {
    for (const [name, sample] of Object.entries(samples)) it(`are complete: ${name}`, () => assertComplete(sample));

    it("are complete for any cluster", () => {
        const valid = arbitraryCluster.filter((description) => checkArguments(description).errors.length === 0);
        fc.assert(fc.property(valid, assertComplete), { seed: 1, numRuns: 10 });
    });

    it("keep their upstream names as sources, also those that are given", () => {
        const containerImages = { coredns: "example/coredns:1", haproxy: "r.example.com/k8s/own:1" };
        const { images } = list({
            imageRegistry: "r.example.com/k8s",
            containerImages,
            apiServer: { localProxyPort: 7443 },
        });
        assert.deepEqual(targetsOf(images, "registry.k8s.io/kube-proxy:v1.36.2"), [
            "r.example.com/k8s/kube-proxy:v1.36.2",
        ]);
        assert.deepEqual(targetsOf(images, "docker.io/example/coredns:1"), ["r.example.com/k8s/example/coredns:1"]);
        assert.deepEqual(targetsOf(images, containerImages.haproxy), [containerImages.haproxy]);
        assert.ok(images.every(({ target }) => target.startsWith("r.example.com/k8s/")));
    });

    it("go to each mirror of each machine that runs them", () => {
        const mirrored = (...urls) => ({ runtime: { registryMirrors: { "registry.k8s.io": urls } } });
        const { images } = list({
            ...mirrored("https://a.example.com", "https://b.example.com:5000/v2/k8s/"),
            pools: { edge: mirrored("https://edge.example.com") },
        });
        const usual = ["a.example.com", "b.example.com:5000/k8s"];
        const at = (name) => targetsOf(images, `registry.k8s.io/${name}`).map((it) => it.replace(`/${name}`, ""));
        assert.deepEqual(at("kube-proxy:v1.36.2"), [...usual, "edge.example.com"]);
        assert.deepEqual(at("kube-apiserver:v1.36.2"), usual);
    });

    it("have those of the user's manifests and static pods, wherever a pod's spec stands", () => {
        const digest = `sha256:${"a".repeat(64)}`;
        const spec = {
            initContainers: [{ name: "a", image: "busybox" }],
            containers: [{ name: "b", image: `quay.io/b/b:1@${digest}` }],
            volumes: [{ name: "c", image: { reference: "quay.io/c/data:1" } }],
        };
        const job = { schedule: "@daily", jobTemplate: { spec: { template: { spec } } } };
        const metadata = { name: "a", namespace: "kube-system" };
        const { images } = list({
            extraManifests: { a: JSON.stringify({ apiVersion: "batch/v1", kind: "CronJob", metadata, spec: job }) },
            staticPods: {
                own: { roles: ["worker"], manifest: pod("own", { containers: [{ name: "d", image: "d/d:1" }] }) },
            },
        });
        assert.deepEqual(
            sources(images).filter((image) => !sources(list({}).images).includes(image)),
            ["docker.io/d/d:1", "docker.io/library/busybox:latest", `quay.io/b/b:1@${digest}`, "quay.io/c/data:1"],
        );
    });

    it("have a pause image that a runtime's own configuration names", () => {
        const configs = {
            containerd: '[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "quay.io/own/pause:1"',
            crio: '[crio.image]\npause_image = "quay.io/own/pause:1"',
        };
        for (const [cri, extraConfig] of Object.entries(configs)) {
            assert.ok(sources(list({ runtime: { cri, extraConfig } }).images).includes("quay.io/own/pause:1"), cri);
        }
    });

    it("follow patches, and drop only what nothing runs any more", () => {
        const image = (at, value) => JSON.stringify([{ op: "replace", path: `${at}/containers/0/image`, value }]);
        const patches = [
            {
                target: { kind: "Deployment", name: "coredns" },
                patch: image("/spec/template/spec", "quay.io/own/dns:1"),
            },
            {
                target: { kind: "Pod", name: "kube-scheduler" },
                patch: "spec: {initContainers: [{name: own, image: quay.io/own/scheduler:1}]}",
            },
        ];
        const [before, after] = [sources(list({}).images), sources(list({ patches }).images)];
        assert.deepEqual(
            after.filter((it) => !before.includes(it)),
            ["quay.io/own/dns:1", "quay.io/own/scheduler:1"],
        );
        assert.match(before.filter((it) => !after.includes(it)).join(" "), /^\S+\/coredns:\S+$/);
    });
});

describe("the downloads of artifacts", () => {
    const names = (changes, options = {}) =>
        sources(list(changes, options).downloads).map((url) => url.split("/").at(-1));
    const onlyRuntime = { kubernetes: "image", runtime: "apt" };

    it("have each architecture's programs and sums, and no credential", () => {
        const { downloads } = list({ install: { mirror: "https://robot:s3cret%40x@m.example.com/files" } });
        assert.equal(downloads.length, 19);
        for (const { source, target } of downloads) {
            assert.equal(target, source.replace("https://", "https://m.example.com/files/"));
        }
        const runc = (options) => names({}, options).filter((name) => name.startsWith("runc"));
        assert.deepEqual(runc({}), ["runc.amd64", "runc.arm64", "runc.sha256sum"]);
        assert.deepEqual(runc({ architectures: ["arm64"] }), ["runc.arm64", "runc.sha256sum"]);
        for (const architectures of [[], ["x86"], "amd64"])
            assert.throws(() => list({}, { architectures }), /architectures/);
    });

    it("have a pool's own, and none without machines", () => {
        const pools = { own: { runtime: { enabled: ["runc", "youki"] } } };
        assert.deepEqual(names({ install: onlyRuntime }), []);
        const checksums = { "youki-amd64": "a".repeat(64), "youki-arm64": "b".repeat(64) };
        assert.match(
            names({ install: { ...onlyRuntime, checksums }, pools }).join(" "),
            /^youki\S+aarch64\S+ youki\S+x86_64\S+$/,
        );
        assert.deepEqual(listArtifacts(minimal).downloads, []);
    });

    it("of a pinned program have no file of sums, nor an architecture whose sum would be refused", () => {
        const pinned = names({ install: { checksums: { "runc-amd64": "a".repeat(64) } } });
        assert.deepEqual(
            pinned.filter((name) => name.startsWith("runc")),
            ["runc.amd64"],
        );
    });
});

it("artifacts says what it cannot list, and only that", () => {
    const gaps = (description) => gapsOf(resolveSettings(description), listArtifacts(description)).join("\n");
    assert.equal(gaps(standard), "");
    assert.equal(gaps(everything), "Not listed: the distribution's packages (age).");
    const said = gaps({
        ...standard,
        imageRegistry: "r.example.com",
        install: { runtime: "apt" },
        charts: { csi: { chart: "csi", repository: "https://charts.example.com", version: "1.0.0" } },
        pools: { storage: { host: { packages: ["open-iscsi"] } } },
        extraManifests: { a: pod("a", { containers: [{ name: "a", image: "ghcr.io/a/a:1" }] }) },
    });
    for (const part of [
        /charts \(csi\)/,
        /which apt installs/,
        /\(open-iscsi\)/,
        /an operator/,
        /straight from ghcr\.io\./,
    ]) {
        assert.match(said, part);
    }
});
