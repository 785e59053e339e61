// The contract that both issuers keep, on the real engine. A suite's tests are the life of one stack, in order.
// Updates skip the preview, so every refusal here also holds without one.
import assert from "node:assert/strict";
import { createPrivateKey } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { parse } from "yaml";
import { digestOf } from "../../core/pki/existing";
import { roots } from "../../core/pki/types";
import { expiryOf, readCertificates } from "../../core/pki/x509";
import { newKey, opensslCa, verifyLeaves, verifyStrictly } from "../support/certificates";
import { minimal, sampleSecrets } from "../support/clusters";
import { clusterProgram, officialPlugin, TestStack, tlsIssuerTools } from "../support/engine";
import { share } from "../support/repetitions";
import { skipWithout } from "../support/tools";
import { skipWithoutUpstream } from "../support/upstream";

const base = {
    ...minimal,
    kubernetesVersion: "1.35.0",
    cni: "none",
    enableAggregation: true,
    assetDir: "assets",
    proxy: { url: `http://user:${sampleSecrets.proxyPassword}@proxy.example.com:3128` },
};
const isLeaf = (file) => /(?<!ca|-bundle|-chain)\.crt$/.test(file);
const isRoot = (file) => /^(ca|etcd-ca|front-proxy-ca|service-account|encryption)\b/.test(file);
const differing = (a, b) =>
    Object.keys({ ...a, ...b })
        .filter((file) => a[file] !== b[file])
        .sort();
const encryptionKeysOf = (files) =>
    parse(files["encryption-config.yaml"]).resources[0].providers.flatMap(({ secretbox }) => secretbox?.keys ?? []);

function assertRefused(run, reason) {
    assert.equal(run.ok, false, run.text);
    assert.match(run.text, reason);
}

function assertNoSecrets(text, files, token) {
    const keys = Object.entries(files).flatMap(([file, pem]) => (file.endsWith(".key") ? [pem.split("\n")[1]] : []));
    const secrets = [
        ...keys,
        ...encryptionKeysOf(files).map(({ secret }) => secret),
        token,
        sampleSecrets.proxyPassword,
    ];
    assert.deepEqual(
        secrets.filter((secret) => text.includes(secret)),
        [],
    );
    assert.doesNotMatch(text, /PRIVATE KEY/);
}

function contract(issuer, other) {
    let stack;
    let pki = { issuer };
    let changes = {};
    const args = (more = {}, morePki = {}) => ({ ...base, ...changes, ...more, pki: { ...pki, ...morePki } });
    const asset = (file) => fs.readFileSync(path.join(stack.folder, "assets", file), "utf8");
    const files = () =>
        Object.fromEntries(
            fs.readdirSync(path.join(stack.folder, "assets/tls")).map((file) => [file, asset(`tls/${file}`)]),
        );
    const token = () => parse(asset("auth/kubeconfig-kubelet")).users[0].user.token.split(".")[1];
    const keyResources = () => stack.resources().filter(({ type }) => /:(Keys|PrivateKey|RandomBytes)$/.test(type));

    /** Updates, keeps the arguments for later tests, and gives the files of tls/ that changed. */
    async function update(morePki = {}, more = {}) {
        const earlier = files();
        await stack.up(args(more, morePki));
        [pki, changes] = [
            { ...pki, ...morePki },
            { ...changes, ...more },
        ];
        return differing(earlier, files());
    }

    before(async () => {
        stack = await TestStack.create({ program: clusterProgram, tls: true });
    });
    after(() => stack.remove());

    test("a first preview measures boot files with throwaway keys, and writes nothing", async () => {
        const nodes = { "cp-1": { role: "controller", address: "10.0.1.11" } };
        assertRefused(
            await stack.preview(args({ nodes, bootFiles: { maxBytes: 16384 } })),
            /nodes\.cp-1: Its cloudInit has \d+ bytes/,
        );
        assert.equal(fs.existsSync(path.join(stack.folder, "assets")), false);
    });

    const root = opensslCa("root");
    const intermediate = opensslCa("intermediate", { signer: root });
    const clusterCa = { cert: intermediate.cert + root.cert, key: intermediate.key };

    test("chains verify strictly under made and supplied CAs; state has protected roots and no secret", async () => {
        pki = { issuer, existing: { clusterCa } };
        const run = await stack.up(args());
        verifyLeaves(files());
        assert.equal(files()["ca.crt"], intermediate.cert);
        assert.equal(createPrivateKey(files()["admin.key"]).asymmetricKeyDetails.namedCurve, "prime256v1");
        assert.equal(createPrivateKey(files()["service-account.key"]).asymmetricKeyType, "rsa");
        assertNoSecrets(stack.stateText() + run.text, files(), token());
        // The seed shows in no file, but the record has its digest.
        const ids = stack.resources().map(({ id = "" }) => Buffer.from(id, "base64").toString("hex"));
        const marks = ids.map((id) => digestOf(["stack", id]));
        assert.match(asset(".assets.json"), /"stack"/);
        assert.ok(!marks.some((mark) => asset(".assets.json").includes(mark)), "an id is the seed");
        assert.ok(!stack.stateText().includes(path.join(stack.folder, "assets")));
        assert.equal(keyResources().filter(({ protect }) => protect).length, issuer === "tls" ? 5 : 1);
    });

    test("a second update changes nothing, and heals the asset folder", async () => {
        const earlier = files();
        fs.rmSync(path.join(stack.folder, "assets"), { recursive: true });
        assert.deepEqual((await stack.up(args())).changes, []);
        assert.deepEqual(files(), earlier);
    });

    test("a preview shows a manifest's change, the certificates to be issued and no key", async () => {
        const more = { apiServersIps: ["203.0.113.10"], dns: { upstreamServers: ["192.0.2.53"] } };
        const { ok, text } = await stack.preview(args(more));
        assert.ok(ok, text);
        assert.match(text, /^\s*\+.*forward \. 192\.0\.2\.53/m);
        assert.match(text, /Certificates to be issued: apiserver-controller-1$/m);
        assertNoSecrets(text, files(), token());
    });

    test("a new SAN reissues the API server's leaf alone, and a CA outlasts caValidityHours and an upgrade", async () => {
        const changed = await update(
            { caValidityHours: 20000 },
            { apiServersIps: ["203.0.113.10"], kubernetesVersion: "1.36.2" },
        );
        assert.deepEqual(changed, ["apiserver-controller-1.crt"]);
        verifyStrictly(files()["ca-chain.crt"], { a: files()[changed[0]] }, ["-verify_ip", "203.0.113.10"]);
    });

    test("state alone refuses what would lose a root or break the cluster", async () => {
        const held = () =>
            keyResources()
                .map(({ urn, outputs }) => [urn, outputs.id, outputs.publicKeyPem])
                .sort();
        const earlier = held();
        const without = { assetDir: undefined };
        assertRefused(await stack.tryUp(args(without, { issuer: other })), /marked for protection/);
        assertRefused(
            await stack.tryUp(args(without, { existing: { clusterCa: root } })),
            /pki\.existing\.clusterCa: differs/,
        );
        assertRefused(
            await stack.preview(args({ ...without, serviceCidr: "10.9.0.0/24" })),
            /serviceCidr: cannot change/,
        );
        const skipping = { rotation: { etcdCa: { generation: 2, phase: "sign" } } };
        const run = await stack.tryUp(args(without, skipping));
        assertRefused(run, /pki\.rotation\.etcdCa: /);
        assert.doesNotMatch(run.text, /error serializing/);
        assert.deepEqual(held(), earlier);
    });

    test("inside the window an ordinary update renews every leaf on its key, and a preview warns before", async () => {
        const earlier = files();
        try {
            stack.env.CLOCK_AHEAD_HOURS = `${8760 - 800}`;
            assert.match((await stack.preview(args())).text, /certificates expire from \d{4}-\d\d-\d\d on: .*admin/);
            stack.env.CLOCK_AHEAD_HOURS = `${8760 - 700}`;
            if (officialPlugin("tls")) stack.bringLeafEndsForward(8760 - 700);
            assert.deepEqual(await update(), Object.keys(earlier).filter(isLeaf).sort());
        } finally {
            delete stack.env.CLOCK_AHEAD_HOURS;
        }
        const later = files();
        for (const leaf of Object.keys(earlier).filter(isLeaf)) {
            assert.ok(expiryOf(later[leaf]) > expiryOf(earlier[leaf]), leaf);
        }
    });

    test("renewTrigger renews every leaf with a new key, and no root", async () => {
        assert.deepEqual(
            await update({ renewTrigger: "today" }),
            Object.keys(files())
                .filter((file) => !isRoot(file))
                .sort(),
        );
        verifyLeaves(files());
    });

    test("keyAlgorithm replaces no root", async () => {
        const { ok, text, changes } = await stack.preview(args({}, { keyAlgorithm: "RSA" }));
        assert.ok(ok, text);
        assert.match(text, /pki\.keyAlgorithm: etcdCa, frontProxyCa: a CA that exists keeps its key/);
        assert.deepEqual(
            changes.filter(({ op, name }) => op !== "update" && /-(ca|account|encryption)-g1$|pki$/.test(name)),
            [],
        );
    });

    test("every root moves to the other issuer through pki.existing, and only so", async () => {
        const [earlier, home] = [files(), stack];
        const pair = (name) => ({ cert: earlier[`${name}.crt`], key: earlier[`${name}.key`] });
        const existing = {
            clusterCa,
            etcdCa: pair("etcd-ca"),
            frontProxyCa: pair("front-proxy-ca"),
            serviceAccountKey: earlier["service-account.key"],
            encryptionKeys: encryptionKeysOf(earlier),
        };
        stack = await TestStack.create({ program: clusterProgram, tls: true });
        try {
            // A copy of the stack, whose protection is lifted.
            fs.cpSync(path.join(home.folder, "assets"), path.join(stack.folder, "assets"), { recursive: true });
            stack.write("Pulumi.test.yaml", fs.readFileSync(path.join(home.folder, "Pulumi.test.yaml"), "utf8"));
            stack.write(
                ".pulumi/stacks/test/test.json",
                home.stateText().replaceAll('"protect": true', '"protect": false'),
            );
            assertRefused(await stack.tryUp(args({}, { issuer: other })), /pki\.issuer: the keys are kept by/);
            const wrong = { ...existing, serviceAccountKey: newKey() };
            assertRefused(
                await stack.tryUp(args({}, { issuer: other, existing: wrong })),
                /other roots of trust .*\(serviceAccountKey\)/,
            );
            assert.deepEqual(files(), earlier);
            await stack.up(args({}, { issuer: other, existing }));
            assert.deepEqual(differing(earlier, files()).filter(isRoot), []);
            verifyLeaves(files());
            assert.equal(
                keyResources().some(({ type }) => type.endsWith(":Keys")),
                other === "builtin",
            );
        } finally {
            stack.remove();
            stack = home;
        }
    });

    test("all five roots rotate: trust both, sign with the new, drop the old, and take it all back", async () => {
        const phase = (phase) => ({
            rotation: Object.fromEntries(roots.map((root) => [root, { generation: 2, phase }])),
        });
        const trusted = [
            "ca-bundle.crt",
            "ca-chain.crt",
            "encryption-config.yaml",
            "etcd-ca-bundle.crt",
            "front-proxy-ca-bundle.crt",
            "service-account.pub",
        ];
        const old = files();
        assert.deepEqual(await update(phase("trust")), trusted);
        const both = files();
        assert.deepEqual(
            encryptionKeysOf(both).map(({ name }) => name),
            ["generation-1", "generation-2"],
        );

        assert.deepEqual(await update(phase("sign")), Object.keys(old).sort());
        verifyLeaves({ ...files(), ...Object.fromEntries(trusted.map((file) => [file, both[file]])) });
        verifyStrictly(files()["ca-chain.crt"], { a: old["admin.crt"] });
        assert.deepEqual(encryptionKeysOf(files()), encryptionKeysOf(both).reverse());

        assert.deepEqual(await update({ ...phase("drop"), existing: {} }), trusted);
        verifyLeaves(files());
        assert.equal(readCertificates(files()["ca-chain.crt"]).length, 1);
        assert.throws(() => verifyStrictly(files()["ca-chain.crt"], { a: old["admin.crt"] }));

        const rootsIn = (all) => Object.entries(all).filter(([file]) => isRoot(file));
        const dropped = files();
        await update({ rotation: {}, existing: { clusterCa } }, { kubernetesVersion: "1.35.0" });
        assert.deepEqual(rootsIn(files()), rootsIn(old));
        verifyLeaves(files());
        await update(phase("drop"));
        assert.deepEqual(rootsIn(files()), rootsIn(dropped));
    });

    // A stand-in's refresh only repeats the state.
    const skip = skipWithoutUpstream("pulumi", "pulumi-resource-tls", "pulumi-resource-random");
    test("a refresh changes nothing, and destroy needs the protection lifted", { skip }, async () => {
        const earlier = files();
        await stack.succeed(["refresh", "--yes", "--skip-preview", "--expect-no-changes"]);
        assertNoSecrets(stack.stateText(), earlier, token());
        assertRefused(await stack.run(["destroy", "--yes"]), /protect/);
        assert.deepEqual(await update({ protect: false }), []);
        await stack.succeed(["destroy", "--yes", "--skip-preview"]);
        assert.deepEqual(stack.resources(), []);
    });
}

describe("issuers", { skip: skipWithout(...tlsIssuerTools) }, () => {
    for (const issuer of share(["builtin", "tls"], (issuer) => issuer === "builtin")) {
        describe(issuer, () => contract(issuer, issuer === "tls" ? "builtin" : "tls"));
    }
});
