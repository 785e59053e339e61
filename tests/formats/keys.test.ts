import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";
import { toYaml } from "../../core/manifest";
import { pkiFiles } from "../../core/pki/files";
import { issueSecrets } from "../../core/pki/issue";
import { loadExistingPki, readInputs } from "../../formats";
import { settingsOf } from "../support/clusters";
import { scratchFolder } from "../support/folders";
import { linesOf, refusal, writeFiles, type Files } from "../support/inputs";
import { skipWithout, tool } from "../support/tools";

const settings = settingsOf({ enableAggregation: true });
let ours: Record<string, string>;
const pair = (name: string) => ({ cert: ours[`${name}.crt`], key: ours[`${name}.key`] });
const roots = () => ({
    clusterCa: pair("ca"),
    etcdCa: pair("etcd-ca"),
    frontProxyCa: pair("front-proxy-ca"),
    serviceAccountKey: ours["service-account.key"],
});

/** `names` maps each new file to one of ours. */
function folderOf(names: Record<string, string>, more: Files = {}) {
    const folder = scratchFolder();
    writeFiles(
        { ...Object.fromEntries(Object.entries(names).map(([name, from]) => [name, ours[from] ?? ""])), ...more },
        folder,
    );
    return folder;
}
const both = (name: string, from: string) => ({ [`${name}.crt`]: `${from}.crt`, [`${name}.key`]: `${from}.key` });
const lokomotive = {
    ...both("tls/ca", "ca"),
    ...both("tls/etcd-ca", "etcd-ca"),
    ...both("tls/aggregation-ca", "front-proxy-ca"),
    "tls/service-account.key": "service-account.key",
};
const typhoon = {
    ...both("tls/k8s/ca", "ca"),
    "tls/k8s/aggregation-ca.crt": "front-proxy-ca.crt",
    "tls/k8s/service-account.key": "service-account.key",
    "tls/etcd/etcd-client-ca.crt": "etcd-ca.crt",
};
const ownFolder = (more: Files = {}) =>
    folderOf(Object.fromEntries(Object.keys(ours).map((name) => [`tls/${name}`, name])), more);
const encryption = (providers: object[], resources = ["secrets"]) =>
    toYaml({
        apiVersion: "apiserver.config.k8s.io/v1",
        kind: "EncryptionConfiguration",
        resources: [{ resources, providers }],
    });

describe("key folders", () => {
    before(async () => void (ours = pkiFiles(settings, await issueSecrets(settings, new Date()))));

    it("reads Lokomotive's, also as an editor on Windows saves it", () => {
        const { existing, warnings } = loadExistingPki(
            folderOf(lokomotive, { "tls/ca.key": `\uFEFF${ours["ca.key"]?.replaceAll("\n", " \r\n")}\r\n` }),
        );
        assert.deepEqual(existing, roots());
        assert.match(
            linesOf(warnings),
            /--service-account-issuer was not https:\/\/kubernetes\.default\.svc\.cluster\.local/,
        );
    });

    it("reads Typhoon's, with the etcd CA's key supplied apart", async () => {
        const folder = folderOf(typhoon);
        assert.match(
            await refusal(() => loadExistingPki(folder)),
            /etcd-client-ca\.crt: The etcd CA's key is not in this folder.*etcdCaKeyFile/,
        );
        const [etcdKey = "", proxyKey = "", inline = ""] = writeFiles({
            a: ours["etcd-ca.key"] ?? "",
            b: ours["front-proxy-ca.key"] ?? "",
            c: toYaml({ pki: { existing: { etcdCa: { key: ours["etcd-ca.key"] } } } }),
        });
        const { existing, warnings } = loadExistingPki(folder, { etcdCaKeyFile: etcdKey });
        assert.deepEqual([existing.etcdCa, existing.frontProxyCa], [pair("etcd-ca"), undefined]);
        assert.match(linesOf(warnings), /front-proxy CA's key is not in this folder/);
        assert.deepEqual((await readInputs([proxyKey, folder, etcdKey])).args.pki?.existing, roots());
        assert.deepEqual((await readInputs([folder, inline])).args.pki?.existing?.etcdCa, pair("etcd-ca"));
    });

    it("reads what the real kubeadm makes", { skip: skipWithout("kubeadm") }, () => {
        const folder = path.join(scratchFolder(), "pki");
        for (const phase of ["ca", "etcd-ca", "front-proxy-ca", "sa"]) {
            const version = phase === "sa" ? [] : ["--kubernetes-version=1.34.3"];
            execFileSync(tool("kubeadm"), ["init", "phase", "certs", phase, `--cert-dir=${folder}`, ...version], {
                stdio: "pipe",
            });
        }
        const read = (name: string) => fs.readFileSync(path.join(folder, name), "utf8");
        const ca = (name: string) => ({ cert: read(`${name}.crt`), key: read(`${name}.key`) });
        const { existing, warnings } = loadExistingPki(path.dirname(folder));
        assert.deepEqual(existing, {
            clusterCa: ca("ca"),
            etcdCa: ca("etcd/ca"),
            frontProxyCa: ca("front-proxy-ca"),
            serviceAccountKey: read("sa.key"),
        });
        assert.match(linesOf(warnings), /--encryption-provider-config/);
    });

    it("reads our own, so that another issuer keeps every root of trust", async () => {
        const again = settingsOf({ enableAggregation: true, pki: { existing: loadExistingPki(ownFolder()).existing } });
        const files = pkiFiles(again, await issueSecrets(again, new Date()));
        for (const name of [
            "ca.crt",
            "ca.key",
            "etcd-ca.key",
            "front-proxy-ca.key",
            "service-account.key",
            "encryption-config.yaml",
        ])
            assert.equal(files[name], ours[name], name);
    });

    it("refuses our own halfway through a rotation", async () => {
        const folder = ownFolder({
            "tls/ca-bundle.crt": `${ours["ca.crt"]}${ours["etcd-ca.crt"]}`,
            "tls/service-account.pub": ours["service-account.pub"]?.repeat(2) ?? "",
        });
        assert.match(
            await refusal(() => loadExistingPki(folder)),
            /ca-bundle\.crt: .*rotation is under way.*\n.*service-account\.pub: .*rotation is under way/,
        );
    });

    it("lists damaged, mismatched and missing files, quoting none", async () => {
        const folder = folderOf(
            { ...lokomotive, "tls/ca.key": "etcd-ca.key" },
            { "tls/etcd-ca.crt": "s3cr3t", "tls/service-account.key": "s3cr3t" },
        );
        const lines = await refusal(() => loadExistingPki(folder));
        assert.match(
            lines,
            /^tls\/ca\.key: It is not the key of .*\ntls\/etcd-ca\.crt: .*\ntls\/service-account\.key: .*$/,
        );
        assert.doesNotMatch(lines, /s3cr3t|BEGIN/);
        const stray = writeFiles({ key: ours["admin.key"] ?? "" });
        assert.match(await refusal(readInputs([folderOf(lokomotive), ...stray])), /^key: It is not the key of any CA/);
        assert.match(await refusal(readInputs(stray)), /Give that folder too/);
    });

    it("names the issuer and the encryption file that the old API server had, until they are given", async () => {
        const flags =
            "- --service-account-issuer=https://old.example.com\n- --encryption-provider-config=/etc/enc.yaml\n";
        const folder = folderOf(lokomotive, { "manifests/kube-apiserver.yaml": flags });
        assert.match(
            linesOf(loadExistingPki(folder).warnings),
            /issuer https:\/\/old\.example\.com\. .*\n.*encrypts with \/etc\/enc\.yaml/,
        );
        const more = writeFiles({
            a: "apiServer: { serviceAccountIssuers: ['https://old.example.com'] }",
            b: encryption([
                {
                    aescbc: {
                        keys: [
                            { name: 2, secret: "bmV3" },
                            { name: "one", secret: "b2xk" },
                        ],
                    },
                },
                { identity: {} },
            ]),
        });
        const { args, warnings } = await readInputs([folder, ...more]);
        assert.deepEqual(warnings, []);
        assert.deepEqual(args.pki?.existing?.encryptionKeys, [
            { name: "2", secret: "bmV3", provider: "aescbc" },
            { name: "one", secret: "b2xk", provider: "aescbc" },
        ]);
    });

    it("refuses encryption that would leave data unreadable", async () => {
        const load = (text: string) =>
            refusal(() => loadExistingPki(folderOf(lokomotive), { encryptionConfigFile: writeFiles({ text })[0] }));
        assert.match(await load(encryption([{ kms: { name: "a" } }])), /Only secretbox, aescbc and aesgcm/);
        assert.match(
            await load(encryption([{ identity: {} }], ["secrets", "configmaps"])),
            /Only Secrets are encrypted here/,
        );
    });
});
