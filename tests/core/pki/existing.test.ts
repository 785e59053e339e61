import assert from "node:assert/strict";
import { createPrivateKey, X509Certificate } from "node:crypto";
import { test } from "node:test";
import { checkExistingPki } from "../../../core/validate/existing-keys";
import { pkiFiles } from "../../../core/pki/files";
import { issueSecrets } from "../../../core/pki/issue";
import { expiryOf, hour } from "../../../core/pki/x509";
import { formatProblem } from "../../../core/problems";
import { caExtensions, newKey, opensslCa, verifyLeaves } from "../../support/certificates";
import { minimal, settingsOf } from "../../support/clusters";

const rsa = newKey("rsa");
const root = opensslCa("root");
const intermediate = opensslCa("intermediate", { signer: root, days: 100 });
const encoded = (key, type, more = {}) => createPrivateKey(key).export({ type, format: "pem", ...more });
const secret = Buffer.alloc(32, 7).toString("base64");

// Built past the settings' own checks, so that each case reaches the check under test.
function given(existing, rotation = {}) {
    const settings = settingsOf({ pki: { rotation } }, minimal);
    return { ...settings, pki: { ...settings.pki, existing: { serviceAccountKey: rsa, ...existing } } };
}

for (const [kind, key, type] of [
    ["RSA", rsa, "pkcs1"],
    ["RSA", rsa, "pkcs8"],
    ["P-256", newKey(), "sec1"],
    ["P-384", newKey("P-384"), "pkcs8"],
]) {
    test(`a CA with a ${kind} key in ${type} signs`, async () => {
        const ca = opensslCa("own", { key });
        const settings = given({ clusterCa: { cert: ca.cert.replaceAll("\n", "\r\n"), key: encoded(key, type) } });
        assert.deepEqual(checkExistingPki(settings, new Date()), { errors: [], warnings: [] });
        const files = pkiFiles(settings, await issueSecrets(settings, new Date()));
        assert.equal(files["ca.crt"], ca.cert);
        verifyLeaves(files);
        // Go finds the signer by the bytes of its name, so the PrintableString must survive.
        assert.ok(new X509Certificate(files["admin.crt"]).raw.includes(Buffer.from("\x13\x03own")));
    });
}

test("an intermediate signs, no leaf outlives it, and its root may not log in", async () => {
    const settings = given({ clusterCa: { cert: intermediate.cert + root.cert, key: intermediate.key } });
    const files = pkiFiles(settings, await issueSecrets(settings, new Date()));
    verifyLeaves(files);
    assert.deepEqual([files["ca.crt"], files["ca-bundle.crt"]], [intermediate.cert, intermediate.cert]);
    assert.deepEqual(expiryOf(files["admin.crt"]), expiryOf(intermediate.cert));
});

test("a supplied root is never replaced, but may be dropped or certified again", async () => {
    const now = new Date();
    const encryptionKeys = [
        { name: "new", secret },
        { name: "old", secret, provider: "aescbc" },
    ];
    const first = await issueSecrets(given({ clusterCa: root, encryptionKeys }), now);
    assert.deepEqual(first.encryptionKey, {
        active: { ...encryptionKeys[0], provider: "secretbox" },
        others: [encryptionKeys[1]],
    });
    assert.deepEqual(await issueSecrets(given({ serviceAccountKey: undefined }), now, first), first);

    const others = {
        clusterCa: opensslCa("root"),
        etcdCa: root,
        serviceAccountKey: newKey(),
        encryptionKeys: [encryptionKeys[0]],
    };
    await assert.rejects(issueSecrets(given(others), now, first), /4 problems[^]*differs from the root of trust/);

    const prolonged = opensslCa("root", { key: root.key, days: 5000 });
    assert.equal(
        (await issueSecrets(given({ clusterCa: prolonged }), now, first)).clusterCa.active.cert,
        prolonged.cert,
    );
});

test("a new stack does not pass over a supplied root", async () => {
    const settings = given({ clusterCa: root }, { clusterCa: { generation: 2, phase: "drop" } });
    await assert.rejects(issueSecrets(settings, new Date()), /pki\.existing\.clusterCa: is generation 1/);
});

const withExtensions = (...extensions) => ({ clusterCa: opensslCa("odd", { extensions }) });
const locked = encoded(root.key, "pkcs8", { cipher: "aes-128-cbc", passphrase: "pass" });
for (const [list, expected, existing, hoursAhead = 0] of [
    ["errors", /cert: is not a CA/, withExtensions("basicConstraints=CA:FALSE")],
    ["errors", /cert: may not sign/, withExtensions(caExtensions[0], "keyUsage=digitalSignature")],
    ["warnings", /cert: has no key usage/, withExtensions(caExtensions[0])],
    [
        "warnings",
        /cert: has no subject key/,
        withExtensions(...caExtensions, "subjectKeyIdentifier=none", "authorityKeyIdentifier=none"),
    ],
    ["warnings", /cert: limits its extended/, withExtensions(...caExtensions, "extendedKeyUsage=serverAuth")],
    ["errors", /key: does not belong/, { clusterCa: { ...root, key: rsa } }],
    ["errors", /key: is encrypted/, { clusterCa: { ...root, key: locked } }],
    ["errors", /key: is not a private key/, { clusterCa: { ...root, key: "/etc/ca.key" } }],
    ["errors", /cert: is not a certificate/, { clusterCa: { ...root, cert: root.key } }],
    ["errors", /cert: expired on/, { clusterCa: root }, 90000],
    ["errors", /cert: is not valid before/, { clusterCa: root }, -48],
    [
        "errors",
        /certificate 2 did not sign/,
        { clusterCa: { ...intermediate, cert: intermediate.cert + opensslCa("root").cert } },
    ],
    ["warnings", /does not end in a self-signed root/, { clusterCa: intermediate }],
    ["warnings", /etcdCa: is also clusterCa/, { clusterCa: root, etcdCa: root }],
    ["errors", /serviceAccountKey: is of a kind/, { serviceAccountKey: newKey("P-224") }],
    ["errors", /\[0\]\.secret: is not a key/, { encryptionKeys: [{ name: "a", secret: secret.slice(8) }] }],
    [
        "errors",
        /\[1\]\.name: is taken/,
        {
            encryptionKeys: [
                { name: "a", secret },
                { name: "a", secret },
            ],
        },
    ],
]) {
    test(`among the ${list}: ${expected.source}`, () => {
        const findings = checkExistingPki(given(existing), new Date(Date.now() + hoursAhead * hour));
        assert.equal(findings[list].length, 1);
        assert.match(formatProblem(findings[list][0]), expected);
        assert.doesNotMatch(JSON.stringify(findings), /[A-Za-z0-9+/]{30}/);
    });
}
