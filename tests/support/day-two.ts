// A cluster's changes as a program meets them: on the real engine, with a preview first, and with every output read.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { roots } from "../../core/pki/types";
import { TestStack } from "./engine";

const program = `
    const { watchOutputs } = require(${JSON.stringify(path.join(__dirname, "every-output.js"))});
    const seen = watchOutputs(new library.ClusterBootstrap("test", input));
    process.on("exit", () => require("node:fs").writeFileSync("seen.json", JSON.stringify(seen)));`;

const worker = "nodes.worker-1.installScript";
const pool = "pools.general.cloudInit";
const controller = "nodes.cp-1.ignition";

/**
 * `changes` is an output that it must change. Only one with `hides` may hide a worker's file from the preview: it makes a
 * root, or changes every worker and so gives them a new revision.
 */
const change = (title, changes, apply, { hides = false } = {}) => ({ title, changes, apply, hides });
const rotate = (root, phase) =>
    change(`${root}: ${phase}`, controller, (args) => (args.pki.rotation[root] = { generation: 2, phase }), {
        hides: phase === "trust" || root === "clusterCa",
    });

/** In order. The changes of a round can share an update, and none hides the others' outputs from its preview. */
export const rounds = [
    [
        change("renewal", "kubeconfig", (args) => (args.pki.renewTrigger = "1")),
        change("a worker's token", worker, (args) => (args.nodes["worker-1"].tokenGeneration = 2)),
        change("a pool's token", pool, (args) => (args.pools.general.tokenGeneration = 2)),
        change("a new name for the API", "certificates", (args) => args.apiServers.push("api.example.org")),
        change("a new worker", "manifests", (args) => (args.nodes["worker-2"] = { role: "worker" })),
        change("a new pool", "manifests", (args) => (args.pools.other = {})),
    ],
    roots.map((root) => rotate(root, "trust")),
    roots.map((root) => rotate(root, "sign")),
    [
        ...roots.map((root) => rotate(root, "drop")),
        change("a new controller", "certificates", (args) => {
            args.nodes["cp-2"] = { role: "controller", address: "10.0.1.12" };
        }),
        change("every token", "kubeletKubeconfig", (args) => (args.joining = { tokenGeneration: 2 }), { hides: true }),
        change("an upgrade", "images", (args) => (args.kubernetesVersion = "1.36.2"), { hides: true }),
        change("a worker leaves", "manifests", (args) => delete args.nodes["worker-2"]),
    ],
    [
        change("no TLS bootstrap", worker, (args) => Object.assign(args, { enableTlsBootstrap: false, pools: {} })),
        change("a controller leaves", "certificates", (args) => delete args.nodes["cp-2"]),
    ],
];

/** These renew or add a worker's own certificate. */
export const roundsWithoutBootstrap = [
    [
        change("renewal without TLS bootstrap", worker, (args) => (args.pki.renewTrigger = "2")),
        change("a new worker with a certificate", "certificates", (args) => (args.nodes.late = { role: "worker" })),
    ],
];

/** One test for each list of changes, which together are the life of one stack. */
export function testChanges(issuer: string, updates) {
    const args = {
        clusterName: "test",
        apiServers: ["api.example.com"],
        kubernetesVersion: "1.35.0",
        cni: "none",
        enableAggregation: true,
        etcd: { founders: ["cp-1"] },
        nodes: { "cp-1": { role: "controller", address: "10.0.1.11" }, "worker-1": { role: "worker" } },
        pools: { general: {} },
        pki: { issuer, rotation: {} },
    };
    let stack;
    let current;
    async function outputsOf(running) {
        const { ok, text } = await running;
        assert.ok(ok, text);
        return JSON.parse(fs.readFileSync(path.join(stack.folder, "seen.json"), "utf8"));
    }

    before(async () => {
        stack = await TestStack.create({ program, tls: issuer === "tls" });
        current = await outputsOf(stack.tryUp(args));
    });
    after(() => stack?.remove());

    for (const changes of updates) {
        test(changes.map(({ title }) => title).join(", "), async () => {
            const earlier = current;
            for (const { apply } of changes) apply(args);
            const previewed = await outputsOf(stack.preview(args));
            current = await outputsOf(stack.tryUp(args));

            for (const [output, digest] of Object.entries(current)) {
                assert.ok(digest, `the update left ${output} unknown`);
                assert.ok([null, digest].includes(previewed[output]), `the preview was wrong about ${output}`);
            }
            for (const { changes: output } of changes) assert.notEqual(current[output], earlier[output], output);
            // An unknown file previews as a replaced machine, or as a run of its script.
            if (pool in current && !changes.some(({ hides }) => hides)) {
                assert.deepEqual([previewed[worker], previewed[pool]], [current[worker], current[pool]]);
            }
        });
    }
}
