// The order of files, on the real engine.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { standard } from "../support/clusters";
import { TestStack, tlsIssuerTools } from "../support/engine";
import { contentsOf } from "../support/folders";
import { share } from "../support/repetitions";
import { skipWithout } from "../support/tools";

const program = `
    if (input.pending) input.nodes[input.pending].address = pulumi.runtime.isDryRun() ? pulumi.output(pulumi.unknown) : "10.0.9.9";
    const { pending, ...args } = input;
    const cluster = new library.ClusterBootstrap("test", args);
    const files = { controller: cluster.nodes["cp-1"], worker: cluster.nodes["worker-1"], pool: cluster.pools.general };
    for (const [name, { installScript }] of Object.entries(files)) {
        module.exports[name] = installScript;
        installScript.apply(() => pulumi.log.info("known: " + name));
    }`;

const revisionOf = (script: string) => Number(/^RECORD='.*revision=(\d+)/m.exec(script)?.[1]);
const knownIn = ({ text }) => [...new Set(text.match(/(?<=known: )\w+/g))].sort();

describe("revisions", { concurrency: 2 }, () => {
    for (const issuer of share(["builtin", "tls"], (issuer) => issuer === "builtin")) {
        const skip = skipWithout(...(issuer === "tls" ? tlsIssuerTools : ["pulumi"]));
        test(`${issuer}: rise with each change and only then, also after a restored backup`, { skip }, async (t) => {
            const stack = await TestStack.create({ program, tls: issuer === "tls" });
            t.after(() => stack.remove());
            const nodes = { "cp-1": standard.nodes["cp-1"], "worker-1": standard.nodes["worker-1"] };
            const a = { ...standard, nodes, pki: { issuer }, assetDir: path.join(stack.folder, "assets") };
            const b = { ...a, nodes: { ...nodes, added: { role: "worker", address: "10.0.9.9" } } };
            async function up(input) {
                await stack.up(input);
                const read = (machine) => fs.readFileSync(`${a.assetDir}/${machine}/install.sh`, "utf8");
                return { controller: read("nodes/cp-1"), worker: read("nodes/worker-1"), pool: read("pools/general") };
            }

            const first = await up(a);
            const backup = stack.stateText();
            assert.ok(Math.abs(revisionOf(first.worker) - Date.now()) < 3_600_000);
            const same = await stack.preview(a);
            assert.deepEqual([same.ok, same.changes, knownIn(same)], [true, [], ["controller", "pool", "worker"]]);
            const growing = await stack.preview({ ...b, pending: "added" });
            assert.deepEqual([growing.ok, knownIn(growing)], [true, ["pool", "worker"]]);

            const grown = await up(b);
            assert.ok(revisionOf(grown.controller) > revisionOf(first.controller));
            assert.ok(grown.worker === first.worker && grown.pool === first.pool);

            // Without a folder, the state alone gives the order.
            await stack.up({ ...a, assetDir: undefined });
            assert.ok(revisionOf((await stack.outputs()).controller) > revisionOf(grown.controller));

            fs.writeFileSync(path.join(stack.folder, ".pulumi/stacks/test/test.json"), backup);
            const restored = await up(a);
            assert.ok(revisionOf(restored.controller) > revisionOf(grown.controller));
            assert.ok(restored.worker === first.worker);

            const written = contentsOf(a.assetDir);
            await stack.up(a);
            assert.deepEqual(contentsOf(a.assetDir), written);
        });
    }
});
