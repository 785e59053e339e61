import assert from "node:assert/strict";
import { createPrivateKey, X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";
import { parse } from "yaml";
import { issueKubeconfig } from "../../operations/kubeconfig";
import { assetFolderOf } from "../support/asset-folder";
import { run } from "../support/control-plane";
import { contentsOf, scratchFolder } from "../support/folders";
import { skipWithout, tool } from "../support/tools";

const now = new Date("2030-01-01T00:00:00Z");
const decoded = (text) => Buffer.from(text, "base64").toString();
const pathsOf = (problems) => problems.map((problem) => problem.path);
const refusalOf = (options, at = now) =>
    issueKubeconfig(options, at).then(
        () => assert.fail("It was issued."),
        (error) => error,
    );

describe("a person's kubeconfig", () => {
    let assetDir, assets;
    before(async () => ({ assetDir, assets } = await assetFolderOf({}, now)));

    it("has a client certificate of the cluster's CA with the names as given, and writes nothing", async () => {
        const earlier = contentsOf(assetDir);
        const options = { assetDir, user: "ada: #1", groups: ["readers", "ops", "readers"], ttl: "1d1h30m" };
        const { kubeconfig, expires, warnings } = await issueKubeconfig(options, now);
        const { user } = parse(kubeconfig).users[0];
        const certificate = new X509Certificate(decoded(user["client-certificate-data"]));
        const { CN, O } = certificate.toLegacyObject().subject;
        assert.deepEqual([CN, [...O].sort()], ["ada: #1", ["ops", "readers"]]);
        assert.deepEqual(certificate.keyUsage, ["1.3.6.1.5.5.7.3.2"]);
        assert.ok(certificate.verify(new X509Certificate(assets["tls/ca.crt"]).publicKey));
        assert.ok(certificate.checkPrivateKey(createPrivateKey(decoded(user["client-key-data"]))));
        assert.deepEqual([expires, new Date(certificate.validTo)], Array(2).fill(new Date("2030-01-02T01:30:00Z")));
        assert.deepEqual(warnings, []);
        assert.deepEqual(contentsOf(assetDir), earlier);
    });

    it("ends with the CA, and warns of that and of names that have rights", async () => {
        const options = { assetDir, user: "system:node:cp-1", groups: ["system:masters", "a,b"], ttl: "99999d" };
        const { expires, warnings } = await issueKubeconfig(options, now);
        assert.deepEqual(expires, new Date(new X509Certificate(assets["tls/ca.crt"]).validTo));
        assert.deepEqual(pathsOf(warnings), ["user", "group", "group", "ttl"]);
    });

    it("is refused with every problem at once", async () => {
        const slips = await refusalOf({ assetDir: scratchFolder(), user: "ada ", groups: [""], ttl: "1 week" });
        assert.deepEqual(pathsOf(slips.problems), ["user", "group", "ttl", "assetDir"]);
        assert.deepEqual(pathsOf((await refusalOf({ assetDir })).problems), ["user"]);
        const both = await refusalOf({ assetDir, oidc: true, user: "ada", ttl: "1h" });
        assert.deepEqual(pathsOf(both.problems), ["user", "ttl"]);
        assert.match((await refusalOf({ assetDir, oidc: true })).message, /needs apiServer\.oidc/);
        assert.match((await refusalOf({ assetDir, user: "ada" }, new Date("2100-01-01"))).message, /CA ended on/);
    });

    it("is refused without the CA's own key", async () => {
        const other = await assetFolderOf({}, now);
        const [key, options] = [path.join(other.assetDir, "tls/ca.key"), { assetDir: other.assetDir, user: "ada" }];
        fs.writeFileSync(key, assets["tls/ca.key"]);
        assert.match((await refusalOf(options)).message, /is not the key of tls\/ca\.crt/);
        fs.writeFileSync(key, assets["tls/ca.key"].slice(0, 90));
        assert.match((await refusalOf(options)).message, /has a damaged tls\/ca\.key/);
        fs.rmSync(key);
        assert.match((await refusalOf(options)).message, /lacks tls\/ca\.key/);
    });

    it("for OIDC has kubelogin's entry, as kubectl reads it", { skip: skipWithout("kubectl") }, async () => {
        const oidc = { issuerUrl: "https://id.example.com", clientId: "a b", usernameClaim: "email" };
        const folder = await assetFolderOf({ apiServer: { oidc } }, now);
        const file = path.join(scratchFolder(), "config");
        fs.writeFileSync(file, (await issueKubeconfig({ assetDir: folder.assetDir, oidc: true })).kubeconfig);
        const view = await run(tool("kubectl"), ["config", "view", "--minify", "-ojson", `--kubeconfig=${file}`]);
        const { exec, ...others } = JSON.parse(view).users[0].user;
        assert.deepEqual(others, {});
        assert.deepEqual(
            [exec.command, ...exec.args],
            [
                ...["kubectl", "oidc-login", "get-token", "--oidc-issuer-url=https://id.example.com"],
                ...["--oidc-client-id=a b", "--oidc-extra-scope=email"],
            ],
        );
    });
});
