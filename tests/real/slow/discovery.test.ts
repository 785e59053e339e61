// The issuer's two documents, held against what a real API server serves and signs.
import assert from "node:assert/strict";
import { createPublicKey, generateKeyPairSync, verify } from "node:crypto";
import { after, describe, it } from "node:test";
import { renderAssets } from "../../../core/assets";
import { discoveryPaths } from "../../../core/control-plane/discovery";
import { existingRoots } from "../../../core/pki/existing";
import { issueKeys } from "../../../core/pki/issue";
import { pkiPlan, secretsOf } from "../../../core/pki/plan";
import { rotationAt } from "../../../core/pki/rotation";
import { resolveSettings } from "../../../core/validate";
import { ControlPlane, eventually, loopbackCluster } from "../../support/control-plane";
import { skipWithout } from "../../support/tools";

describe("public discovery", { skip: skipWithout("etcd", "kube-apiserver", "kubectl") }, () => {
    const issuer = "https://bucket.example.com/prod/";
    // The first key is an elliptic one, and ours are RSA, so the rotation has both kinds.
    const serviceAccountKey = generateKeyPairSync("ec", { namedCurve: "P-384" })
        .privateKey.export({ type: "sec1", format: "pem" })
        .toString();
    const plane = new ControlPlane();
    let previous;
    after(() => plane.stop());

    async function runAt(position: number, publicDiscovery = true) {
        const settings = resolveSettings({
            ...loopbackCluster,
            apiServer: { publicDiscovery, serviceAccountIssuers: [issuer, "https://earlier.example.com"] },
            pki: { existing: { serviceAccountKey }, rotation: { serviceAccountKey: rotationAt(position) } },
        });
        const isFirst = !previous;
        const request = { plan: pkiPlan(settings), existing: existingRoots(settings), now: new Date(), previous };
        previous = await issueKeys(request);
        await plane.stop("kube-apiserver");
        await plane.install(renderAssets(settings, secretsOf(settings, previous)));
        await plane.start(...(isFirst ? ["etcd"] : []), "kube-apiserver");
        if (!isFirst) return;
        await plane.apply("manifests/rbac/");
        await plane.api("/api/v1/namespaces/kube-system/serviceaccounts", { metadata: { name: "app" } });
        await eventually("the binding", async () => (await plane.request(discoveryPaths.keys)).status === 200);
    }

    for (const [position, algorithms] of [["ES384"], ["ES384", "RS256"], ["RS256", "ES384"], ["RS256"]].entries()) {
        it(`gives anybody the assets' bytes, which verify a token, with ${algorithms.join(" and ")}`, async () => {
            await runAt(position);
            for (const path of Object.values(discoveryPaths)) {
                assert.deepEqual(await plane.request(path), { status: 200, text: plane.assets[`discovery${path}`] });
            }
            const { keys } = JSON.parse(plane.assets["discovery/openid/v1/jwks"]);
            assert.deepEqual(
                keys.map(({ alg }) => alg),
                algorithms,
            );
            const configuration = JSON.parse(plane.assets["discovery/.well-known/openid-configuration"]);
            assert.equal(configuration.jwks_uri, "https://bucket.example.com/prod/openid/v1/jwks");

            const { status } = await plane.api("/api/v1/namespaces/kube-system/serviceaccounts/app/token", {
                spec: { audiences: ["sts.amazonaws.com"] },
            });
            const parts = status.token.split(".");
            const [header, claims, signature] = parts.map((part) => Buffer.from(part, "base64url"));
            const { kid, alg } = JSON.parse(header);
            const key = createPublicKey({ key: keys.find((it) => it.kid === kid), format: "jwk" });
            const signed = Buffer.from(parts.slice(0, 2).join("."));
            assert.ok(verify(`sha${alg.slice(2)}`, signed, { key, dsaEncoding: "ieee-p1363" }, signature));
            assert.equal(JSON.parse(claims).iss, configuration.issuer);
        });
    }

    it("opens no other path that the API server lists", async () => {
        const { paths } = await plane.api("/");
        const open: string[] = [];
        for (const path of [...paths, "/", "/api/v1/secrets"]) {
            if ((await plane.request(path)).status !== 401) open.push(path);
        }
        assert.deepEqual(open.sort(), [...Object.values(discoveryPaths), "/healthz", "/livez", "/readyz"].sort());
    });

    it("closes both again when it is turned off, even while the bindings remain", async () => {
        await runAt(3, false);
        for (const path of Object.values(discoveryPaths)) assert.equal((await plane.request(path)).status, 401);
    });
});
