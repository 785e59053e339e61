import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "yaml";
import { publicManifests, renderAssets } from "../../core/assets";
import { issueSecrets } from "../../core/pki/issue";
import { everything, sampleSecrets, settingsOf } from "../support/clusters";

test("assets hold the secrets that public manifests mask", async () => {
    const settings = settingsOf({}, everything);
    const manifests = publicManifests(settings);
    const assets = renderAssets(settings, await issueSecrets(settings, new Date()), manifests);
    for (const secret of [sampleSecrets.token, sampleSecrets.proxyPassword]) {
        assert.ok(JSON.stringify(assets).includes(secret));
        assert.ok(!JSON.stringify(manifests).includes(secret));
    }
    assert.deepEqual(
        Object.keys(manifests).filter((path) => !(path in assets)),
        [],
    );
    assert.equal(assets["auth/test-config"], assets["auth/kubeconfig"]);
    assert.match(parse(assets["auth/kubeconfig"]).clusters[0].cluster.server, /^https:\/\/k8s\.example\.org:/);
    assert.match(parse(assets["auth/kubeconfig-kubelet"]).clusters[0].cluster.server, /^https:\/\/api\.example\.com:/);
});

test("the kubelet's kubeconfig has a token, or without TLS bootstrap a certificate", async () => {
    for (const [enableTlsBootstrap, field] of [
        [true, "token"],
        [false, "client-certificate-data"],
    ]) {
        const settings = settingsOf({ enableTlsBootstrap, pools: {} });
        const assets = renderAssets(settings, await issueSecrets(settings, new Date()));
        assert.equal(Object.keys(parse(assets["auth/kubeconfig-kubelet"]).users[0].user)[0], field);
    }
});
