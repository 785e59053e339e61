// Host files, hooks and static pods whose texts are secret or unknown Outputs, with Pulumi's mocks.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { ClusterBootstrap } from "../../components/cluster-bootstrap";
import { isKnown, outputOf, valueOf } from "../../components/outputs";
import { applyKeys } from "../../provider/keys";
import { standard } from "../support/clusters";
import { scriptIn } from "../support/rendered";
import { mockRevisions } from "../support/revisions";

/** Nothing in it looks like a credential. */
const word = "rosebud";
const manifest = `{apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: a, args: [${word}]}]}}`;

async function build(wrap, preview) {
    const inputs = [];
    async function newResource(resource) {
        const { type, name: id } = resource;
        inputs.push(resource.inputs);
        if (type.endsWith(":Revisions")) return { id, state: mockRevisions(resource.inputs) };
        if (!type.endsWith(":Keys")) return { id, state: {} };
        return { id, state: { store: (await applyKeys(resource.inputs, false)).store.value } };
    }
    await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "project", "stack", preview);
    const host = { files: { "/etc/a": { content: wrap(word) } }, hooks: { afterInstall: wrap(word) } };
    const cluster = new ClusterBootstrap("prod", {
        ...standard,
        pki: { issuer: "builtin" },
        scheduler: { extraFlags: ["--config=/etc/a"] },
        host,
        pools: { general: { host } },
        staticPods: { a: { manifest: wrap(manifest) } },
    });
    await valueOf(cluster.assets);
    await pulumi.runtime.waitForRPCs();
    return { cluster, inputs };
}

test("secret texts reach the boot files, and no public output or input", async () => {
    const { cluster, inputs } = await build(pulumi.secret, false);
    const { installScript } = cluster.nodes["cp-1"];
    assert.equal(scriptIn(await valueOf(installScript)).split(word).length - 1, 3);
    assert.ok(await pulumi.isSecret(installScript));
    const open = [];
    for (const [name, output] of Object.entries(cluster)) {
        if (!pulumi.Output.isInstance(output) || (await pulumi.isSecret(output))) continue;
        open.push(name);
        assert.ok(!JSON.stringify((await valueOf(output)) ?? "").includes(word), name);
    }
    assert.ok(open.includes("manifests") && open.includes("artifacts"), open.join());
    assert.ok(!JSON.stringify(inputs).includes(word));
});

test("unknown texts preview, and leave the boot files unknown", async () => {
    const { cluster } = await build(() => outputOf(undefined), true);
    assert.equal(await isKnown(cluster.nodes["cp-1"].installScript), false);
});
