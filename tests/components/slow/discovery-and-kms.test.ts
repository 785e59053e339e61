// On the real engine, with both issuers. A suite's tests are the life of one stack, in order.
import assert from "node:assert/strict";
import { createPublicKey } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { TestStack, tlsIssuerTools } from "../../support/engine";
import { skipWithout } from "../../support/tools";

/** With `pending`, the controller's address is one that no preview knows. */
const program = `
    const { pending, ...args } = input;
    const address = pulumi.output(pending && pulumi.runtime.isDryRun() ? pulumi.unknown : "192.0.2.11");
    const cluster = new library.ClusterBootstrap("test", { ...args, nodes: { c1: { role: "controller", address } } });
    const { serviceAccountJwks, openidConfiguration, server } = cluster;
    for (const [name, output] of Object.entries({ serviceAccountJwks, openidConfiguration, server })) {
        output.apply(() => pulumi.log.info(name + " is known"));
    }
    module.exports = { serviceAccountJwks, openidConfiguration };`;

for (const issuer of ["builtin", "tls"]) {
    describe(`the ${issuer} issuer`, { skip: skipWithout(...tlsIssuerTools) }, () => {
        let stack: TestStack;
        let rotation = {};
        const args = (apiServer = {}) => ({
            clusterName: "test",
            apiServers: ["api.example.com"],
            cni: "none",
            assetDir: "assets",
            apiServer: { publicDiscovery: true, serviceAccountIssuers: ["https://bucket.example.com"], ...apiServer },
            pki: { issuer, rotation },
        });
        const asset = (file) => fs.readFileSync(path.join(stack.folder, "assets", file), "utf8");

        /** The moduli in the output, once it is seen to be public, and to hold the keys that controllers are given. */
        async function published(): Promise<string[]> {
            const { outputs } = stack.resources().find(({ type }) => type === "pulumi:pulumi:Stack");
            assert.deepEqual(outputs, {
                serviceAccountJwks: asset("discovery/openid/v1/jwks"),
                openidConfiguration: asset("discovery/.well-known/openid-configuration"),
            });
            const moduli = JSON.parse(outputs.serviceAccountJwks).keys.map(({ n }) => n);
            const trusted = asset("tls/service-account.pub").split(/(?=-----BEGIN)/);
            assert.deepEqual(
                moduli,
                trusted.map((pem) => createPublicKey(pem).export({ format: "jwk" }).n),
            );
            return moduli;
        }

        before(async () => {
            stack = await TestStack.create({ program, tls: true });
            await stack.up(args());
        });
        after(() => stack.remove());

        it("has both documents in a preview that lacks the controller's address", async () => {
            const { ok, text } = await stack.preview({ ...args(), pending: true });
            assert.ok(ok, text);
            assert.deepEqual(text.match(/\w+(?= is known)/g)?.sort(), ["openidConfiguration", "serviceAccountJwks"]);
        });

        it("publishes the keys of each phase of a rotation", async () => {
            const seen = [await published()];
            for (const phase of ["trust", "sign", "drop"]) {
                rotation = { serviceAccountKey: { generation: 2, phase } };
                await stack.up(args());
                seen.push(await published());
            }
            const [old, next] = seen[1];
            assert.deepEqual(seen, [[old], [old, next], [next, old], [next]]);
        });

        it("takes a migration to KMS phase by phase, and refuses a leap either way", async () => {
            const kms = { name: "vault", endpoint: "unix:///run/kms/socket" };
            async function assertRefused(apiServer) {
                const earlier = asset("tls/encryption-config.yaml");
                const { ok, text } = await stack.tryUp(args(apiServer));
                assert.ok(!ok && /would leave Secrets unreadable/.test(text), text);
                assert.equal(asset("tls/encryption-config.yaml"), earlier);
            }
            await assertRefused({ kms });
            for (const phase of ["read", "write"]) await stack.up(args({ kms, kmsMigration: { phase } }));
            await stack.up(args({ kms }));
            await assertRefused({});
        });
    });
}
