// Wiring, secrecy and unknown values, with Pulumi's mocks. The builtin issuer's resource runs its real code.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { readArguments } from "../../components/arguments";
import { ClusterBootstrap } from "../../components/cluster-bootstrap";
import { isKnown, outputOf, valueOf } from "../../components/outputs";
import { listArtifacts } from "../../core/report/artifacts";
import { applyKeys } from "../../provider/keys";
import { newKey, opensslCa } from "../support/certificates";
import { cilium, minimal, standard, withWorkers } from "../support/clusters";
import { assertGolden } from "../support/golden";
import { scriptIn } from "../support/rendered";
import { mockRevisions } from "../support/revisions";

const builtin = { pki: { issuer: "builtin" } };
const unknown = () => outputOf(undefined);
const secretSignature = "4dabf18193072939515e22adb298388d";

/** `deployed` has a preview find the keys that an update has made. */
async function build(args, { preview = false, deployed = false } = {}) {
    const resources = [];
    async function newResource({ type, name, inputs }) {
        resources.push({ type, name, inputs });
        if (type.endsWith(":Revisions")) return { id: name, state: mockRevisions(inputs) };
        if (!type.endsWith(":Keys") || (preview && !deployed)) return { id: name, state: {} };
        return { id: name, state: { store: (await applyKeys(inputs, false)).store.value } };
    }
    await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "project", "stack", preview);
    const cluster = new ClusterBootstrap("prod", args);
    await valueOf(cluster.assets);
    await pulumi.runtime.waitForRPCs();
    return { cluster, resources, names: resources.map(({ type, name }) => `${type} ${name}`).sort() };
}

test("children keep their names and types", async () => {
    const rotating = { pki: { renewTrigger: "today", rotation: { etcdCa: { generation: 2, phase: "sign" } } } };
    const lists = [];
    for (const args of [{ ...cilium, ...builtin }, minimal, { ...minimal, cni: "none", ...rotating }]) {
        lists.push((await build(args, { preview: true })).names.join("\n"));
    }
    assertGolden(path.join(__dirname, "golden/children.txt"), `${lists.join("\n\n")}\n`);
});

test("secret arguments make no public output secret, and no secret is a plain input", async () => {
    const [clusterCa, serviceAccountKey] = [opensslCa("own"), newKey()];
    const { cluster, resources } = await build({
        ...standard,
        apiServers: pulumi.secret(["api.example.com"]),
        proxy: { url: "http://user:pr0xy-Passw0rd@proxy.example.com:3128" },
        pki: { issuer: "builtin", existing: { clusterCa: pulumi.secret(clusterCa), serviceAccountKey } },
    });
    const { etcd, nodes, pools } = cluster;
    const open = [
        "serviceAccountJwks",
        "openidConfiguration",
        "manifests",
        "server",
        "serverAdmin",
        "clusterDnsServiceIp",
        "caCert",
        "images",
        "certificates",
    ];
    const publicOutputs = [...open.map((name) => cluster[name]), etcd.endpoints, etcd.caCert, etcd.clientCert];
    const secretOutputs = [
        ...[
            cluster.kubeconfig,
            cluster.breakGlassKubeconfig,
            cluster.kubeletKubeconfig,
            cluster.assets,
            etcd.clientKey,
        ],
        ...[nodes["cp-1"], nodes["worker-1"], pools.general].flatMap((files) =>
            Object.keys(files).flatMap((form) => (form === "payloadName" ? [] : [files[form]])),
        ),
    ];
    for (const output of publicOutputs) assert.equal(await pulumi.isSecret(output), false);
    for (const output of secretOutputs)
        assert.deepEqual([await pulumi.isSecret(output), await isKnown(output)], [true, true]);

    const shown = [resources, await Promise.all(publicOutputs.map(valueOf))];
    const plain = JSON.stringify(shown, (_, value) => (value?.[secretSignature] ? undefined : value));
    assert.match(plain, /proxy\.example\.com/);
    assert.doesNotMatch(plain, /pr0xy-Passw0rd|PRIVATE KEY/);
    assert.equal(await valueOf(cluster.server), "https://api.example.com:6443");
    assert.equal(await valueOf(cluster.caCert), clusterCa.cert);
    assert.equal(await valueOf(cluster.clusterDnsServiceIp), "10.3.0.10");
    assert.ok(
        (await valueOf(cluster.certificates)).find(({ name }) => name === "apiserver-cp-2").sans.includes("10.0.1.12"),
    );
    assert.ok(!Object.keys(await valueOf(cluster.assets)).some((file) => /^(nodes|pools)\//.test(file)));
});

test("artifacts is public, waits for no worker's address, and a registry's password is only in boot files", async () => {
    const described = (password, address) => ({
        ...standard,
        ...builtin,
        nodes: { ...standard.nodes, late: { role: "worker", address } },
        imageRegistry: "r.example.com",
        containerImages: { coredns: "quay.io/own/coredns:1" },
        install: { mirror: "https://robot:r3gistry-Passw0rd@m.example.com" },
        runtime: { registries: { "r.example.com": { username: "robot", password } } },
    });
    const plain = described("r3gistry-Passw0rd", "10.0.1.30");
    const { cluster, resources } = await build(described(pulumi.secret("r3gistry-Passw0rd"), "10.0.1.30"));
    assert.equal(await pulumi.isSecret(cluster.artifacts), false);
    assert.deepEqual(await valueOf(cluster.artifacts), listArtifacts(plain));
    const shown = [resources, await valueOf(cluster.artifacts), await valueOf(cluster.assets)];
    assert.doesNotMatch(JSON.stringify(shown), /r3gistry-Passw0rd/);

    const preview = (args) => build(args, { preview: true });
    const { cluster: early } = await preview(described("r3gistry-Passw0rd", unknown()));
    assert.deepEqual(await valueOf(early.artifacts), listArtifacts(plain));
    assert.deepEqual((await preview(described(unknown(), "10.0.1.30"))).names, (await preview(plain)).names);
});

for (const issuer of ["builtin", "tls"]) {
    test(`${issuer}: a preview with unknown Outputs shows every resource, and no placeholder`, async () => {
        const described = (address, apiServers) => ({
            ...standard,
            apiServers,
            nodes: { "cp-1": { role: "controller", address } },
            pki: { issuer },
        });
        const plain = await build(described("10.0.1.11", ["api.example.com"]), { preview: true });
        const pending = await build(described(unknown(), unknown()), { preview: true });
        assert.deepEqual(pending.names, plain.names);
        assert.doesNotMatch(JSON.stringify(pending.resources), /\.invalid/);
        assert.deepEqual(
            [await isKnown(plain.cluster.manifests), await isKnown(pending.cluster.manifests)],
            [true, false],
        );
    });
}

test("a worker whose address is unknown hides only what depends on it, and a preview writes nothing", async () => {
    const assetDir = path.join(os.tmpdir(), `never-written-${process.pid}`);
    const nodes = { ...standard.nodes, late: { role: "worker", address: unknown() } };
    const { cluster } = await build({ ...standard, ...builtin, nodes }, { preview: true, deployed: true });
    const outputs = [
        cluster.kubeconfig,
        cluster.nodes["worker-1"].cloudInit,
        cluster.nodes.late.cloudInit,
        cluster.manifests,
    ];
    assert.deepEqual(await Promise.all(outputs.map(isKnown)), [true, true, false, false]);
    await build({ ...standard, ...builtin, assetDir }, { preview: true, deployed: true });
    assert.equal(fs.existsSync(assetDir), false);
});

test("workers add no resources, and next to nothing to their inputs", async () => {
    const [few, many] = [
        await build({ ...withWorkers(3), ...builtin }),
        await build({ ...withWorkers(5000), ...builtin }),
    ];
    assert.deepEqual(many.names, few.names);
    assert.ok(JSON.stringify(many.resources).length < JSON.stringify(few.resources).length + 1000);
});

test("bad arguments are refused together before any resource, and again once an Output is known", async () => {
    const { resources } = await build({ ...standard, ...builtin }, { preview: true });
    const count = resources.length;
    const bad = { ...standard, apiServers: unknown(), podCidr: "nonsense", netwrokMtu: 1400 };
    assert.throws(() => new ClusterBootstrap("bad", bad), { name: "InvalidInputError", message: /^2 problems/ });
    await pulumi.runtime.waitForRPCs();
    assert.equal(resources.length, count);

    await assert.rejects(readArguments({ ...standard, podCidr: pulumi.output("nonsense") }).resolve(), /podCidr: /);
    const extraManifests = { mine: pulumi.secret("apiVersion: v1\nkind: Namespace\nmetadata: {name: a}") };
    await assert.rejects(readArguments({ ...standard, extraManifests }).resolve(), /extraManifests\.mine: is a secret/);
});

test("an Output in one machine's settings is unknown to it alone, and reaches no stored input", async () => {
    const withCommand = (providerIdCommand) => ({
        ...standard,
        ...builtin,
        nodes: { ...standard.nodes, own: { role: "worker", kubelet: { providerIdCommand } } },
        pools: { general: {}, gpu: { kubelet: { providerIdCommand } } },
    });
    const { nodes, pools, manifests } = (await build(withCommand(unknown()), { preview: true, deployed: true }))
        .cluster;
    const scripts = [nodes.own, pools.gpu, nodes["cp-1"], nodes["worker-1"], pools.general].map((it) => it.cloudInit);
    assert.deepEqual(await Promise.all([...scripts, manifests].map(isKnown)), [false, false, true, true, true, true]);

    const { resources } = await build(withCommand(pulumi.secret("echo s3cret-id")));
    assert.doesNotMatch(JSON.stringify(resources), /s3cret-id/);
});

test("a payload is secret and its name is not, and both wait in a preview for their URL", async () => {
    const withUrl = (payloadUrl) => ({ ...standard, ...builtin, bootFiles: { payloadUrl, maxBytes: 4096 } });
    const pending = (await build(withUrl(unknown()), { preview: true })).cluster.pools.general;
    assert.deepEqual(await Promise.all([pending.payload, pending.payloadName].map(isKnown)), [false, false]);

    const { cluster, resources } = await build(withUrl(pulumi.secret("https://me:buck3t-pass@bucket.example.com")));
    const { payload, payloadName, ignition } = cluster.pools.general;
    assert.deepEqual(await Promise.all([payload, payloadName].map(pulumi.isSecret)), [true, false]);
    const name = `pools/general/${createHash("sha256")
        .update(await valueOf(payload))
        .digest("hex")}`;
    assert.equal(await valueOf(payloadName), name);
    assert.ok(scriptIn(await valueOf(ignition)).includes(`buck3t-pass@bucket.example.com/${name}`));
    assert.doesNotMatch(JSON.stringify(resources), /buck3t-pass/);
    assert.equal(await valueOf((await build({ ...standard, ...builtin })).cluster.pools.general.payload), "");
});
