// The fixtures are stacks of the first release, with throwaway keys. Never record them again: a failure here means
// that users would lose their keys. Their CAs last a century, and leaves that have run out are renewed on their keys.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { repository, TestStack, tlsIssuerTools } from "../support/engine";
import { skipWithout } from "../support/tools";

// A preview knows caCert only if it keeps all five roots and the tokens' seed.
const program = `
    const cluster = new library.ClusterBootstrap("test", input);
    module.exports = { caCert: cluster.caCert, kubeconfig: cluster.kubeconfig };
    cluster.caCert.apply((pem) => require("node:fs").writeFileSync("kept.crt", pem));`;
const providers = Object.fromEntries(
    ["tls", "random"].map((name) => [name, path.join(repository, "tests/stand-ins", name)]),
);

describe("a stored stack", { concurrency: 2, skip: skipWithout(...tlsIssuerTools) }, () => {
    for (const issuer of ["builtin", "tls"]) {
        test(`of the ${issuer} issuer loses no key, twenty years on`, async (t) => {
            const { args, state } = JSON.parse(
                fs.readFileSync(path.join(__dirname, `fixtures/${issuer}-stack.json`), "utf8"),
            );
            const stack = await TestStack.create({
                program,
                tls: true,
                providers,
                env: { CLOCK_AHEAD_HOURS: "175200" },
            });
            t.after(() => stack.remove());
            stack.write(
                "Pulumi.test.yaml",
                `encryptionsalt: ${state.checkpoint.latest.secrets_providers.state.salt}\n`,
            );
            stack.write(".pulumi/stacks/test/test.json", JSON.stringify(state));

            const { ok, text, steps } = await stack.preview(args);
            assert.ok(ok, text);
            const holdsKeys = ({ type }) => /:(Keys|PrivateKey|SelfSignedCert|RandomBytes)$/.test(type);
            const kept = steps.filter((step) => holdsKeys(step) && ["same", "update"].includes(step.op));
            assert.equal(kept.length, stack.resources().filter(holdsKeys).length);
            assert.equal(
                fs.readFileSync(path.join(stack.folder, "kept.crt"), "utf8"),
                stack.resources()[0].outputs.caCert,
            );
            assert.match(text, /Certificates to be issued: admin/);
        });
    }
});
