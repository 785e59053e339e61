import assert from "node:assert/strict";
import { test } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { ClusterBootstrap } from "../../components/cluster-bootstrap";
import { isKnown, outputOf, valueOf } from "../../components/outputs";
import { applyKeys } from "../../provider/keys";
import { standard } from "../support/clusters";
import { inDnsContainer } from "../support/patches";
import { scriptIn } from "../support/rendered";
import { mockRevisions } from "../support/revisions";

const { target, patch } = inDnsContainer("env: [{name: A, value: opensesame}]");

async function build(args, preview = false) {
    const inputsSeen = [];
    async function newResource({ type, name, inputs }) {
        inputsSeen.push(inputs);
        if (type.endsWith(":Revisions")) return { id: name, state: mockRevisions(inputs) };
        if (!type.endsWith(":Keys") || preview) return { id: name, state: {} };
        return { id: name, state: { store: (await applyKeys(inputs, false)).store.value } };
    }
    await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "project", "stack", preview);
    const cluster = new ClusterBootstrap("prod", { ...standard, pki: { issuer: "builtin" }, ...args });
    await valueOf(cluster.assets);
    await pulumi.runtime.waitForRPCs();
    return { cluster, inPublic: JSON.stringify([inputsSeen, await valueOf(cluster.manifests)]) };
}

test("a patch from a secret Output reaches the boot files, and nothing public", async () => {
    const { cluster, inPublic } = await build({ patches: [{ target, patch: pulumi.secret(patch) }] });
    assert.doesNotMatch(inPublic, /opensesame/);
    assert.match(scriptIn(await valueOf(cluster.nodes["cp-1"].installScript)), /opensesame/);
    assert.equal(await pulumi.isSecret(cluster.manifests), false);
});

test("a patch from another Output is public", async () => {
    assert.match((await build({ patches: [{ target, patch: pulumi.output(patch) }] })).inPublic, /opensesame/);
});

test("a preview takes an unknown patch and unknown resolvers", async () => {
    const dns = { stubDomains: { "a.example": outputOf(undefined), "b.example": [outputOf(undefined)] } };
    const { cluster } = await build({ patches: [{ target, patch: outputOf(undefined) }], dns }, true);
    assert.equal(await isKnown(cluster.manifests), false);
});

test("an Output inside a free-form value is refused", async () => {
    const felix = { externalNodesList: [pulumi.secret("192.0.2.0/24")] };
    await assert.rejects(build({ calico: { felix } }), /calico.felix.externalNodesList: .*without Outputs/);
});
