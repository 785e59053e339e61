// Which revisions rise and which machines change, from one description to the next.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { clusterMarks } from "../../core/changes/marks";
import { aboveFolder, nextRevision } from "../../core/changes/revisions";
import { availableFrom } from "../../core/deployment/available";
import { machinesNotice } from "../../core/deployment/notices";
import { roleMarks, shownMarks } from "../../core/deployment/stored-marks";
import { issueKeys, keptKeys } from "../../core/pki/issue";
import { pkiPlan } from "../../core/pki/plan";
import { resolveSettings } from "../../core/validate";
import { applyRevisions, diffRevisions } from "../../provider/revisions";
import { isUnknown } from "../../provider/values";
import { standard } from "../support/clusters";

const now = new Date("2027-01-01");
const base = { ...standard, cni: "none", cniVersion: undefined };
const withNodes = (nodes) => ({ nodes: { ...base.nodes, ...nodes } });
const rotating = (root) => ({ pki: { rotation: { [root]: { generation: 2, phase: "trust" } } } });

async function run(description, previous?, issue = issueKeys) {
    const settings = resolveSettings(description);
    const keys = await issue({ plan: pkiPlan(settings), existing: {}, now, previous: previous?.keys });
    return availableFrom({ settings, unknown: [], warnings: [] }, keys);
}
const recordOf = ({ settings, marker }) => ({ machines: clusterMarks(settings, marker) });
const shown = (available) => Object.values(shownMarks(available.settings)).map((marksOf) => marksOf(available));
const leavesOf = (value) => (typeof value === "object" ? Object.values(value).flatMap(leavesOf) : [value]);

const controllers = "cp-1, cp-2, cp-3";
const both = ["controller", "worker"];
const changes = {
    nothing: [{ assetDir: "elsewhere", bootFiles: { maxBytes: 1_000_000 } }, [], undefined],
    "the nodes' order": [{ nodes: Object.fromEntries(Object.entries(base.nodes).reverse()) }, [], undefined],
    "a flag": [{ scheduler: { extraFlags: ["--v=4"] } }, ["controller"], `${controllers}: restarts kube-scheduler$`],
    "a new worker": [
        withNodes({ added: { role: "worker" } }),
        ["controller"],
        `added: new\n  ${controllers}: restarts nothing$`,
    ],
    "one pool": [{ pools: { general: { labels: { tier: "x" } } } }, ["controller"], "pool general: restarts kubelet$"],
    "no pool": [{ pools: {} }, ["controller"], "pool general: removed$"],
    "the kubelets": [
        { kubelet: { extraConfig: "maxPods: 50" } },
        both,
        `${controllers}, worker-1, worker-2, pool general: restarts kubelet$`,
    ],
    "the tokens": [{ joining: { tokenGeneration: 2 } }, both, "worker-1, worker-2, pool general: restarts"],
    "a renewal": [{ pki: { renewTrigger: "now" } }, ["controller"], `:\n  ${controllers}: restarts .*kubelet$`],
    "etcd's CA": [rotating("etcdCa"), ["controller"], `:\n  ${controllers}: restarts etcd, kube-apiserver$`],
    "the cluster's CA": [rotating("clusterCa"), both, "worker-1, worker-2, pool general: restarts"],
};

describe("a change", () => {
    const first = run(base);
    for (const [title, [change, rising, notice]] of Object.entries(changes)) {
        it(`of ${title} raises its revisions and names its machines, the same in a preview`, async () => {
            const before = await first;
            const [preview, update] = [
                await run({ ...base, ...change }, before, keptKeys),
                await run({ ...base, ...change }, before),
            ];
            for (const after of [preview, update]) {
                const [old, marks] = [roleMarks(before), roleMarks(after)];
                assert.deepEqual(
                    both.filter((role) => marks[role] !== old[role]),
                    rising,
                );
            }
            const said = machinesNotice(update, recordOf(before));
            assert.equal(machinesNotice(preview, recordOf(before)), said);
            if (notice) assert.match(said, new RegExp(notice));
            else assert.deepEqual([said, shown(update)], [undefined, shown(before)]);
            const [previewed, real] = [preview, update].map((it) => leavesOf([roleMarks(it), shown(it)]));
            assert.deepEqual(
                previewed.map((mark, at) => mark ?? real[at]),
                real,
            );
        });
    }

    it("raises the workers' revision with their issued leaves, but not with one more worker's", async () => {
        const issued = { ...base, enableTlsBootstrap: false, pools: {} };
        const before = await run(issued, await first);
        const markAfter = async (change) => roleMarks(await run({ ...issued, ...change }, before)).worker;
        assert.notEqual(await markAfter({ pki: { renewTrigger: "now" } }), roleMarks(before).worker);
        assert.equal(await markAfter(withNodes({ added: { role: "worker" } })), roleMarks(before).worker);
    });

    it("leaves no mark in state that can be worked out without the token seed", async () => {
        const own = await first;
        const other = availableFrom(own, { ...own.keys, tokenSeed: "other" });
        const [marks, others] = [own, other].map((it) => leavesOf([roleMarks(it), shown(it)]));
        assert.ok(marks.length > 20);
        assert.deepEqual(
            marks.filter((mark) => others.includes(mark)),
            [],
        );
    });
});

describe("a revision", () => {
    it("rises from A to B to A within one instant, and where the clock is behind", (t) => {
        t.mock.timers.enable({ apis: ["Date"], now });
        const [a, b] = ["a", "b"].map((controllerFiles) => ({ controllerFiles, workerFiles: "same" }));
        const first = applyRevisions(a, false);
        const third = applyRevisions(a, false, applyRevisions(b, false, first));
        assert.deepEqual([third.controller, third.worker], [+now + 2, +now]);
        assert.deepEqual(diffRevisions(a, third), []);
        const preview = applyRevisions(b, true, third);
        assert.deepEqual([isUnknown(preview.controller), preview.worker], [true, +now]);
        assert.equal(nextRevision(+now + 5000, now), +now + 5001);
    });

    it("rises above the asset folder's once, and then stays", () => {
        const restored = { mark: "a", number: 100 };
        const raised = aboveFolder(restored, { mark: "b", number: 200 });
        assert.deepEqual([raised.number, aboveFolder(restored, raised).number], [201, 201]);
        assert.equal(aboveFolder(restored, { mark: "b", number: 50 }).number, 100);
    });
});
