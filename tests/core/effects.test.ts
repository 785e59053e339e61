import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { describe, it } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { accessOf } from "../../core/access";
import { chartReleases } from "../../core/addons/charts";
import { publicManifests, renderAssets } from "../../core/assets";
import { bootFileAssets, checkBootFileSizes } from "../../core/boot";
import { issueSecrets } from "../../core/pki/issue";
import { checkArguments, resolveSettings } from "../../core/validate";
import { declaredArguments, splitDoc } from "../../scripts/generate/declarations";
import { apt, commonExamples, loginExamples, podText, registry } from "../support/argument-examples";
import { dualStack, everything, externalEtcd, minimal } from "../support/clusters";
import { changed } from "../support/descriptions";

const now = new Date("2026-01-01T00:00:00Z");
const quiet = { ...minimal, kubernetesVersion: "1.36.2", cni: "none" };
const nodes = { cp: { role: "controller", address: "10.0.1.11" }, a: { role: "worker" } };
const clusters = {
    "with nodes": { ...quiet, etcdServers: [], nodes, pools: { a: {} } },
    "without nodes": quiet,
};

const recipient = everything.etcd.backup.recipient;
const oidc = { "apiServer.oidc": everything.apiServer.oidc };
const calico = { cni: "calico", cniVersion: "3.32.1" };
const taint = { key: "a", effect: "NoSchedule" };
const trust = { generation: 2, phase: "trust" };
const files = { caFile: "/etc/etcd/ca.crt", certFile: "/etc/etcd/a.crt", keyFile: "/etc/etcd/a.key" };
const onDisk = { etcd: { ...externalEtcd.etcd, credentials: files } };
const pgp = "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nAAAA\n-----END PGP PUBLIC KEY BLOCK-----\n";

/** A value for each argument that is not its default, and what else has to be set for it to make sense. */
function changesWith(own) {
    const pair = ({ cert, key }) => ({ cert, key });
    const { admin, scheduler } = own.leaves;
    const asPem = {
        etcd: {
            ...externalEtcd.etcd,
            credentials: { caCert: own.etcdCa.active.cert, clientCert: admin.cert, clientKey: admin.key },
        },
    };
    const marks = (owner) => ({
        [`${owner}.roles`]: [["a"]],
        [`${owner}.labels`]: [{ a: "b" }],
        [`${owner}.taints.0.key`]: ["b", { [`${owner}.taints`]: [taint] }],
        [`${owner}.taints.0.value`]: ["b", { [`${owner}.taints`]: [taint] }],
        [`${owner}.taints.0.effect`]: ["NoExecute", { [`${owner}.taints`]: [taint] }],
        [`${owner}.tokenGeneration`]: [2],
        // tests/core/overrides.test.ts tries every key of these.
        [`${owner}.kubelet`]: [{ extraConfig: "maxPods: 50" }],
        [`${owner}.runtime`]: [{ cri: "crio" }],
        [`${owner}.host`]: [{ kernelModules: ["ip_vs"] }],
        [`${owner}.bootFiles`]: [{ maxBytes: 100 }],
    });
    return {
        ...commonExamples,
        kubernetesVersion: ["1.35.0"],
        cni: ["cilium"],
        cniVersion: ["3.32.4", calico],
        "calico.crds": [calicoCrds(), calico],
        metadataExemptNamespaces: [["a"], { ...calico, blockedMetadataCidrs: ["192.0.2.1/32"] }],
        nodeCidrs: [["10.0.1.0/24"], { "proxy.url": "http://a:3128" }],
        nodeCidrMaskSizeIpv4: [25],
        nodeCidrMaskSizeIpv6: [68, { podCidr: dualStack.podCidr }],
        "nodes.a.role": ["controller", { "nodes.a.address": "10.0.1.12" }],
        "nodes.a.address": ["10.0.1.21"],
        ...marks("nodes.a"),
        ...loginExamples("nodes.a.ssh"),
        ...marks("pools.a"),
        "pki.caValidityHours": [9000, { "pki.rotation.clusterCa": trust }],
        "pki.earlyRenewalHours": [4000],
        "pki.existing.clusterCa": [pair(own.clusterCa.active)],
        "pki.existing.etcdCa": [pair(own.etcdCa.active)],
        "pki.existing.frontProxyCa": [pair(own.frontProxyCa.active), { enableAggregation: true }],
        "pki.existing.serviceAccountKey": [own.serviceAccountKey.active],
        "pki.existing.encryptionKeys": [[{ name: "a", secret: own.encryptionKey.active.secret, provider: "aescbc" }]],
        ...Object.fromEntries(
            ["clusterCa", "etcdCa", "serviceAccountKey", "encryptionKey"].map((root) => [
                `pki.rotation.${root}`,
                [trust],
            ]),
        ),
        "pki.rotation.frontProxyCa": [trust, { enableAggregation: true }],
        "etcd.mode": ["stacked", { etcd: externalEtcd.etcd }],
        "etcd.version": ["3.5.24"],
        "etcd.founders": [[]],
        "etcd.endpoints": [externalEtcd.etcd.endpoints],
        "etcd.credentials.caCert": [own.clusterCa.active.cert, asPem],
        "etcd.credentials.clientCert": [admin.cert + scheduler.cert, asPem],
        "etcd.credentials.clientKey": [`# Ours\n${admin.key}`, asPem],
        ...Object.fromEntries(
            Object.keys(files).map((key) => [`etcd.credentials.${key}`, ["/etc/etcd/other", onDisk]]),
        ),
        "etcd.prefix": ["/a"],
        "etcd.extraFlags": [["--log-level=warn"]],
        "etcd.backup.recipient": [recipient],
        "apiServer.authorizationModes": [["RBAC", "Node"]],
        "apiServer.oidc.issuerUrl": ["https://b.example.com", oidc],
        ...Object.fromEntries(
            ["clientId", "usernameClaim", "usernamePrefix", "groupsClaim", "groupsPrefix"].map((key) => [
                `apiServer.oidc.${key}`,
                ["other", oidc],
            ]),
        ),
        "apiServer.oidc.caCert": [own.clusterCa.active.cert, oidc],
        "controllerManager.extraFlags": [["--v=2"]],
        "proxy.url": ["http://a:3128"],
        "proxy.noProxy": [["b"], { "proxy.url": "http://a:3128" }],
        "kubeProxy.enabled": [false],
        "runtime.default": ["crun", { "runtime.enabled": ["runc", "crun"], "install.runtime": "image" }],
        "runtime.enabled": [["runc", "crun"], { "install.runtime": "image" }],
        "runtime.handlers": [{ nvidia: { binary: "/usr/bin/nvidia-container-runtime" } }],
        "runtime.registries.a.caCert": [own.clusterCa.active.cert, registry],
        "runtime.extraConfig": ["oom_score = -1"],
        "kubelet.extraConfig": ["maxPods: 200"],
        // tests/core/host-additions.test.ts tries every key of these two.
        "host.files": [{ "/etc/a": { content: "a" } }],
        staticPods: [{ a: { manifest: podText } }],
        "install.repository.signingKey": [pgp, apt],
        ...Object.fromEntries(
            ["certificates", "work", "log", "binaries"].map((key) => [`paths.${key}`, ["/srv/other"]]),
        ),
        "joining.tokenGeneration": [2],
        "bootFiles.maxBytes": [100],
    };
}

function calicoCrds() {
    const settings = resolveSettings(minimal);
    return publicManifests(settings)["manifests/calico/crds.yaml"].replace(
        "metadata:\n",
        "metadata:\n  labels: {own: crds}\n",
    );
}

/** These decide Pulumi's resources and not what is rendered, or are only compared with another argument. */
const elsewhere = ["pki.issuer", "pki.protect", "apiServer.serviceIp"];

const apply = (description, changes) =>
    Object.entries(changes).reduce((result, [path, value]) => changed(result, path.split("."), value), description);

// Leaves of the first issue have 3,960 hours left by then.
const later = new Date(now.getTime() + 200 * 24 * 3600 * 1000);
const first = issueSecrets(resolveSettings(clusters["with nodes"]), now);
const changes = issueSecrets(resolveSettings(quiet), now).then(changesWith);

function rendered(settings, secrets) {
    return {
        assets: () => renderAssets(settings, secrets),
        // Only these: the rest of the record repeats arguments, and would hide that one of them changes no file.
        logins: () => Object.values(accessOf(settings).nodes).map(({ login }) => login),
        charts: () => chartReleases(settings),
        "boot files": () => [...bootFileAssets(settings, secrets)],
        "size check": () => checkBootFileSizes(settings, secrets),
    };
}

const baselines = new Map();

async function baselineOf(description) {
    const key = JSON.stringify(description);
    if (!baselines.has(key)) {
        const settings = resolveSettings(description);
        const secrets = await issueSecrets(settings, now, await first);
        const outputs = Object.values(rendered(settings, secrets)).map((render) => render());
        baselines.set(key, { secrets, outputs });
    }
    return baselines.get(key);
}

async function changesOutput(path, before, settings) {
    const baseline = await baselineOf(before);
    if (path.startsWith("pki.existing")) {
        // Keys that are supplied belong to a new stack, whose other keys differ anyway. So look for these very ones.
        const given = settings.pki.existing[path.split(".")[2]];
        const assets = Object.values(renderAssets(settings, await issueSecrets(settings, now))).join("");
        return assets.includes(given.key ?? given[0].secret ?? given);
    }
    // A CA that exists keeps its lifetime, so that one has to be made afresh.
    const secrets = await issueSecrets(
        settings,
        later,
        path === "pki.caValidityHours" ? await first : baseline.secrets,
    );
    if (path === "pki.caValidityHours") {
        return (
            Date.parse(new X509Certificate(secrets.clusterCa.others[0].cert).validTo) ===
            later.getTime() + 9000 * 3600 * 1000
        );
    }
    return Object.values(rendered(settings, secrets)).some(
        (render, index) => !isDeepStrictEqual(render(), baseline.outputs[index]),
    );
}

describe("every argument that Terraform lacks", () => {
    it("has a case", async () => {
        const declared = declaredArguments().filter(({ doc }) => doc !== undefined);
        const inherited = declared.filter(({ doc }) => splitDoc(doc).terraform).map(({ pattern }) => pattern);
        const covered = [...Object.keys(await changes), ...elsewhere, ...inherited].map((path) =>
            path.replace(/\.(a|0)\./g, ".*."),
        );
        const related = (a, b) => `${a}.`.startsWith(`${b}.`);
        const missing = declared.filter(
            ({ pattern }) => !covered.some((path) => related(pattern, path) || related(path, pattern)),
        );
        assert.deepEqual(
            missing.map(({ path }) => path),
            [],
        );
    });

    for (const [name, cluster] of Object.entries(clusters)) {
        it(`changes what is rendered, or else warns that it has no effect, in a cluster ${name}`, async () => {
            const faults = [];
            for (const [path, [value, context = {}]] of Object.entries(await changes)) {
                if (!cluster.nodes && /^(nodes|pools|pki)\./.test(path)) continue;
                const before = apply(cluster, context);
                const { settings, errors, warnings } = checkArguments(apply(before, { [path]: value }));
                assert.deepEqual(errors, [], path);
                const about = ({ path: at }) => `${path}.`.startsWith(`${at}.`) || at.startsWith(`${path}.`);
                const warned = warnings.some((warning) => about(warning) && /no effect/.test(warning.message));
                const effective = await changesOutput(path, before, settings);
                if (warned && cluster.nodes) faults.push(`${path} is said to have no effect`);
                else if (effective === warned)
                    faults.push(`${path} ${warned ? "has an effect after all" : "is ignored"}`);
            }
            assert.deepEqual(faults, []);
        });
    }
});
