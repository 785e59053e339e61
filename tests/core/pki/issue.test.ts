import assert from "node:assert/strict";
import { createPrivateKey, X509Certificate } from "node:crypto";
import { before, test } from "node:test";
import { parse } from "yaml";
import { rootFingerprint } from "../../../core/pki/existing";
import { pkiFiles } from "../../../core/pki/files";
import { issueSecrets } from "../../../core/pki/issue";
import { fittingLifetime } from "../../../core/pki/plan";
import { keyWarnings } from "../../../core/pki/report";
import { roots } from "../../../core/pki/types";
import { expiryOf, hour, readCertificates } from "../../../core/pki/x509";
import { verifyLeaves, verifyStrictly } from "../../support/certificates";
import { dualStack, settingsOf } from "../../support/clusters";

const now = new Date();
const later = (hours) => new Date(now.getTime() + hours * hour);
const cluster = (changes = {}) => settingsOf({ enableAggregation: true, ...changes }, dualStack);
const rotated = (phase) =>
    cluster({ pki: { rotation: Object.fromEntries(roots.map((root) => [root, { generation: 2, phase }])) } });
const reissued = (a, b) => Object.keys(b.leaves).filter((name) => a.leaves[name]?.cert !== b.leaves[name].cert);
let first;
before(async () => {
    first = await issueSecrets(cluster(), now);
});

test("chains verify strictly, against their own CA only, and on a clock that is a little behind", () => {
    const files = pkiFiles(cluster(), first);
    verifyLeaves(files, ["-attime", `${Math.floor(now.getTime() / 1000) - 240}`]);
    verifyStrictly(files["ca.crt"], { a: files["apiserver-cp-1.crt"] }, [
        "-purpose",
        "sslserver",
        "-verify_ip",
        "fd00:1::11",
    ]);
    assert.throws(() => verifyStrictly(files["ca.crt"], { a: files["etcd-client.crt"] }));
    assert.throws(() =>
        verifyStrictly(files["etcd-ca.crt"], { a: files["etcd-client.crt"] }, ["-purpose", "sslserver"]),
    );
});

test("keys are P-256 and each leaf's own, but the service-account key is RSA", () => {
    const leaves = Object.values(first.leaves);
    assert.equal(new Set(leaves.map(({ key }) => key)).size, leaves.length);
    for (const { cert, key } of [...leaves, first.clusterCa.active]) {
        assert.equal(createPrivateKey(key).asymmetricKeyDetails.namedCurve, "prime256v1");
        assert.ok(new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)));
    }
    assert.equal(createPrivateKey(first.serviceAccountKey.active).asymmetricKeyType, "rsa");
});

test("a CA lasts ten years and a leaf one", () => {
    assert.equal(Math.round((expiryOf(first.etcdCa.active.cert) - now) / hour), 87600);
    assert.equal(Math.round((expiryOf(first.leaves.admin.cert) - now) / hour), 8760);
});

test("leaves renew inside the window and not before, on the same keys", async () => {
    assert.deepEqual(await issueSecrets(cluster(), later(8760 - 721), first), first);
    const renewed = await issueSecrets(cluster(), later(8760 - 719), first);
    assert.deepEqual(reissued(first, renewed), Object.keys(first.leaves));
    assert.equal(renewed.leaves.admin.key, first.leaves.admin.key);
    assert.deepEqual(renewed.store.roots, first.store.roots);
    assert.match(keyWarnings(cluster(), first.store, later(8760 - 800))[0].message, /certificates expire from .*admin/);
    assert.deepEqual(keyWarnings(cluster(), first.store, now), []);
});

test("a new SAN reissues the API server's leaf alone, and a new order none", async () => {
    const wider = await issueSecrets(cluster({ apiServersIps: ["203.0.113.1", "203.0.113.2"] }), now, first);
    assert.deepEqual(reissued(first, wider), ["apiserver-cp-1"]);
    assert.deepEqual(await issueSecrets(cluster({ apiServersIps: ["203.0.113.2", "203.0.113.1"] }), now, wider), wider);
});

test("keyAlgorithm and caValidityHours reach no root that exists, and a warning says so", async () => {
    const settings = cluster({ pki: { keyAlgorithm: "RSA", caValidityHours: 20000 } });
    const next = await issueSecrets(settings, now, first);
    assert.deepEqual(next.store.roots, first.store.roots);
    assert.equal(createPrivateKey(next.leaves.admin.key).asymmetricKeyType, "rsa");
    verifyLeaves(pkiFiles(settings, next));
    const warnings = keyWarnings(settings, next.store, now);
    assert.deepEqual(
        warnings.map(({ path }) => path),
        ["pki.keyAlgorithm", "pki.caValidityHours"],
    );
    assert.match(warnings[0].message, /pki\.rotation/);
});

test("no leaf outlives its CA, and one that ends with it is not renewed again", async () => {
    const last = await issueSecrets(cluster(), later(87600 - 100), first);
    assert.deepEqual(expiryOf(last.leaves.admin.cert), expiryOf(first.clusterCa.active.cert));
    assert.deepEqual(await issueSecrets(cluster(), later(87600 - 50), last), last);
    assert.match(keyWarnings(cluster(), last.store, later(87600 - 50))[0].message, /this CA expires .* Rotate it/);
});

test("a CA of ours that has expired is certified again, once, with its key and name", async () => {
    const when = later(90000);
    const again = await issueSecrets(cluster(), when, first);
    for (const root of ["clusterCa", "etcdCa", "frontProxyCa"]) {
        assert.equal(rootFingerprint(again[root].active), rootFingerprint(first[root].active));
        assert.ok(expiryOf(again[root].active.cert) > later(90000 + 87599));
    }
    assert.deepEqual(reissued(first, again), Object.keys(first.leaves));
    assert.ok(
        new X509Certificate(first.leaves.admin.cert).checkIssued(new X509Certificate(again.clusterCa.active.cert)),
    );
    assert.deepEqual(await issueSecrets(cluster(), later(90001), again), again);
});

test("an expired CA that was supplied issues nothing", async () => {
    const pki = { existing: { clusterCa: first.clusterCa.active } };
    const settings = cluster({ pki, enableTlsBootstrap: false, pools: {} });
    await assert.rejects(issueSecrets(settings, later(90000), first), /has expired/);
});

test("an expired CA can be rotated", async () => {
    const when = later(90000);
    const signing = await issueSecrets(rotated("sign"), when, await issueSecrets(rotated("trust"), when, first));
    assert.ok(expiryOf(signing.leaves.admin.cert) > when);
});

test("a lifetime in whole hours fits under the CA, and changes rarely", () => {
    const plan = { leafValidityHours: 8760, earlyRenewalHours: 720 };
    const lifetimes = Array.from({ length: 9000 }, (_, index) => ({
        left: index + 1,
        ...fittingLifetime(plan, index + 1),
    }));
    assert.ok(lifetimes.every((at) => at.validityHours <= at.left && at.earlyRenewalHours < at.validityHours));
    assert.equal(new Set(lifetimes.map(({ validityHours }) => validityHours)).size, 14);
});

test("a rotation trusts both, signs with the new, then drops the old", async () => {
    const trust = await issueSecrets(rotated("trust"), now, first);
    const sign = await issueSecrets(rotated("sign"), now, trust);
    const drop = await issueSecrets(rotated("drop"), now, sign);
    for (const root of roots) {
        const [old, next] = [first[root].active, trust[root].others[0]];
        assert.notDeepEqual(next, old);
        assert.deepEqual(trust[root].active, old);
        assert.deepEqual(sign[root], { active: next, others: [old] });
        assert.deepEqual(drop[root], { active: next, others: [] });
    }
    assert.deepEqual([reissued(first, trust), reissued(sign, drop)], [[], []]);
    assert.notEqual(sign.leaves.admin.key, first.leaves.admin.key);

    const files = pkiFiles(rotated("sign"), sign);
    verifyLeaves(files);
    assert.equal(readCertificates(files["ca.crt"]).length, 1);
    assert.equal(new Set(readCertificates(files["ca-bundle.crt"]).map(({ subject }) => subject)).size, 2);
    assert.equal(files["service-account.pub"].match(/BEGIN PUBLIC KEY/g).length, 2);
    const provider = ({ name, secret }) => ({ secretbox: { keys: [{ name, secret }] } });
    const providers = [provider(sign.encryptionKey.active), provider(first.encryptionKey.active), { identity: {} }];
    assert.deepEqual(parse(files["encryption-config.yaml"]).resources, [{ resources: ["secrets"], providers }]);

    await assert.rejects(issueSecrets(rotated("sign"), now, first), /5 problems[^]*one phase at a time/);
});

test("a dropped key stays, unused, until the next rotation begins, and is never made again", async () => {
    const third = cluster({ pki: { rotation: { etcdCa: { generation: 3, phase: "trust" } } } });
    third.pki.rotation = { ...rotated("drop").pki.rotation, etcdCa: third.pki.rotation.etcdCa };
    let drop = first;
    for (const phase of ["trust", "sign", "drop"]) drop = await issueSecrets(rotated(phase), now, drop);
    assert.ok(
        !Object.values(pkiFiles(rotated("drop"), drop))
            .join()
            .includes(first.clusterCa.active.cert),
    );

    const back = await issueSecrets(cluster(), now, drop);
    const again = await issueSecrets(rotated("drop"), now, back);
    for (const root of roots) assert.deepEqual([back[root], again[root]], [first[root], drop[root]]);
    verifyLeaves(pkiFiles(cluster(), back));

    const next = await issueSecrets(third, now, drop);
    assert.deepEqual(Object.keys(next.store.roots.etcdCa), ["2", "3"]);
    await assert.rejects(issueSecrets(rotated("sign"), now, next), /1 problem[^]*etcdCa: needs generation 1/);

    // As the first release left it.
    const released = { ...drop.store, revisions: undefined, roots: {} };
    for (const root of roots) released.roots[root] = { 2: drop.store.roots[root][2] };
    assert.deepEqual((await issueSecrets(rotated("drop"), now, { store: released })).store, released);
    await assert.rejects(issueSecrets(rotated("sign"), now, { store: released }), /5 problems[^]*does not hold/);
});

test("a store of a newer format is refused", async () => {
    await assert.rejects(
        issueSecrets(cluster(), now, { ...first, store: { ...first.store, formatVersion: 2 } }),
        /newer/,
    );
});
