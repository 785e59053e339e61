// Whichever issuer it is and whatever has changed, a preview has the keys that the update keeps, and no others.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import * as pulumi from "@pulumi/pulumi";
import { types } from "../../components/types";
import { ClusterBootstrap } from "../../index";
import { applyKeys } from "../../provider/keys";
import { reveal } from "../../provider/values";
import { externalEtcd, standard } from "../support/clusters";
import { watchOutputs } from "../support/every-output";
import { mockRevisions } from "../support/revisions";

const nodes = { "cp-1": standard.nodes["cp-1"], "worker-1": standard.nodes["worker-1"] };
const clusters = {
    "TLS bootstrap": { ...standard, kubeadm: { enabled: true } },
    "no TLS bootstrap": { ...standard, enableTlsBootstrap: false, pools: {} },
    "external etcd": externalEtcd,
};

/** The outputs that are made of a leaf. Besides these, only what holds every leaf waits for one. */
const madeOf = {
    admin: /^kubeconfig$/,
    "break-glass": /^breakGlassKubeconfig$/,
    // The workers' revision rises with this leaf.
    kubelet: /^kubeletKubeconfig$|^nodes\.worker-1\./,
    "etcd-client": /^etcd\.client/,
    "node-worker-1": /^nodes\.worker-1\./,
};
const madeOfAll = /^(assets|certificates|nodes\.cp-1\..*)$/;

async function preview(args, storeFor) {
    async function newResource({ type, inputs }) {
        if (type === types.revisions) return { id: "id", state: mockRevisions(inputs) };
        return { id: "id", state: type === types.keys ? { store: JSON.stringify(await storeFor(inputs)) } : {} };
    }
    await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "test", "test", true);
    let seen;
    await pulumi.runtime.runInPulumiStack(async () => {
        const cluster = new ClusterBootstrap("test", {
            ...args,
            nodes,
            cni: "none",
            cniVersion: undefined,
            pki: { issuer: "builtin" },
        });
        seen = watchOutputs(cluster);
    });
    await pulumi.runtime.disconnect();
    return seen;
}

describe("a leaf that is yet to be issued hides the outputs that hold it, and changes no other", () => {
    for (const [title, args] of Object.entries(clusters)) {
        it(`with ${title}`, async () => {
            let store;
            const whole = await preview(args, async (inputs) => {
                return (store = JSON.parse(reveal((await applyKeys(inputs, false)).store)));
            });
            assert.ok(Object.values(whole).every(Boolean));
            for (const leaf of Object.keys(store.leaves)) {
                const seen = await preview(args, () => ({ ...store, leaves: { ...store.leaves, [leaf]: undefined } }));
                const hidden = (output) => madeOfAll.test(output) || madeOf[leaf]?.test(output);
                const expected = Object.entries(whole).map(([output, digest]) => [
                    output,
                    hidden(output) ? null : digest,
                ]);
                assert.deepEqual(seen, Object.fromEntries(expected), leaf);
            }
        });
    }
});
