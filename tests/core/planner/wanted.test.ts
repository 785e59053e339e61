// The planner's inputs, from real descriptions and real keys.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { nodeDescriber } from "../../../core/node/describe";
import { issueKeys, keptKeys } from "../../../core/pki/issue";
import { pkiPlan, secretsOf } from "../../../core/pki/plan";
import { roots } from "../../../core/pki/types";
import { maskedDiff } from "../../../core/planner/diff";
import { phasesByRecord, phasesByState, recordFields } from "../../../core/planner/positions";
import { stepOf, stepsBetween } from "../../../core/planner/steps";
import { destinationOf } from "../../../core/planner/wanted";
import { maskedFiles } from "../../../core/report/machine-files";
import { resolveSettings } from "../../../core/validate";

const nodes = { c1: { role: "controller", address: "192.0.2.11" }, w1: { role: "worker", address: "192.0.2.21" } };
const first = {
    clusterName: "t",
    apiServers: ["192.0.2.11"],
    kubernetesVersion: "1.33.4",
    cni: "none",
    nodes,
    pki: { keyAlgorithm: "ECDSA" },
};
const rotation = Object.fromEntries(roots.map((root) => [root, { generation: 2 }]));
const last = { ...first, kubernetesVersion: "1.35.0", pki: { ...first.pki, rotation } };
const requestOf = (settings, previous?) => ({ plan: pkiPlan(settings), existing: {}, now: new Date(), previous });
const changed = (before, after) => Object.keys(after).filter((key) => before[key] !== after[key]);

describe("a description at the steps on the way", () => {
    it("foretells the files and programs that real keys then change, and knows each record's phase", async () => {
        const [start, goal] = [resolveSettings(first), resolveSettings(last)];
        let store = await issueKeys(requestOf(start));
        const foretold = destinationOf(last, goal, { keys: keptKeys(requestOf(start, store)), step: stepOf(start) });
        let earlier;
        for (const step of [stepOf(start), ...stepsBetween(stepOf(start), stepOf(goal))]) {
            const { settings } = foretold.at(step);
            store = await issueKeys(requestOf(settings, store));
            const held = { keys: store, step };
            const releases = [foretold, destinationOf(last, goal, held)].map((it) =>
                ["c1", "w1"].map((name) => it.releaseAt(step, { kind: "node", name })),
            );
            const [guessed, real] = releases.map((each, which) =>
                each.map((release, at) =>
                    ["files", "programs"].map((part) =>
                        changed(earlier?.releases[which][at][part] ?? {}, release[part]),
                    ),
                ),
            );
            assert.deepEqual(guessed, real);
            assert.ok(real[0][0].length > 0);

            const { variables } = nodeDescriber(
                settings,
                secretsOf(settings, store),
            )({
                kind: "node",
                name: "c1",
                role: "controller",
                addresses: ["192.0.2.11"],
                labels: {},
                roles: [],
                taints: [],
            });
            const record = recordFields(`${variables.RECORD}`);
            const phaseOf = phasesByState(goal, held);
            for (const root of roots) {
                assert.equal(phaseOf(root, record[root]), step.rotation[root]);
                if (earlier) assert.equal(phaseOf(root, earlier.record[root]), earlier.step.rotation[root]);
                if (earlier)
                    assert.equal(phasesByRecord(record, step)(root, earlier.record[root]), earlier.step.rotation[root]);
                // Nothing uses the front-proxy CA here, so any will do.
                const ofStranger = root === "frontProxyCa" ? stepOf(goal).rotation[root] : undefined;
                assert.equal(phaseOf(root, "0123456789ab"), ofStranger);
                assert.equal(
                    phasesByState({ ...goal, enableAggregation: true }, held)(root, "0123456789ab"),
                    undefined,
                );
            }
            earlier = { releases, record, step };
        }
        assert.deepEqual(earlier.step, stepOf(goal));
    });

    it("foretells which leaves keep their keys", async () => {
        const start = resolveSettings(first);
        const store = await issueKeys(requestOf(start));
        const filesWith = (description, keys) => {
            const settings = resolveSettings(description);
            const wanted = destinationOf(description, settings, { keys, step: stepOf(settings) });
            return wanted.releaseAt(wanted.goal, { kind: "node", name: "c1" }).files;
        };
        const cases = [
            [first, 355, false],
            [{ ...first, apiServersExternal: ["api.example.com"] }, 0, false],
            [{ ...first, pki: { ...first.pki, renewTrigger: "1" } }, 0, true],
        ];
        for (const [description, days, hasNewKey] of cases) {
            const now = new Date(Date.now() + days * 24 * 3_600_000);
            const request = { ...requestOf(resolveSettings(description), store), now };
            const [guessed, real] = [keptKeys(request), await issueKeys(request)].map((keys) =>
                changed(filesWith(first, store), filesWith(description, keys)),
            );
            assert.deepEqual(guessed, real);
            assert.ok(real.includes("/etc/kubernetes/pki/apiserver-c1.crt"));
            assert.equal(real.includes("/etc/kubernetes/pki/apiserver-c1.key"), hasNewKey);
        }
    });

    it("has no other release where the goal's programs are pinned", () => {
        const pinned = {
            ...last,
            install: { kubernetes: "image" },
            containerImages: { kube_proxy: "example.com/kube-proxy:v1.35.0" },
        };
        const settings = resolveSettings(pinned);
        const wanted = destinationOf(pinned, settings, { keys: { roots: {}, leaves: {} }, step: stepOf(settings) });
        const paths = (kubernetes) => wanted.problemsAt({ ...wanted.goal, kubernetes }).map(({ path }) => path);
        assert.deepEqual(paths("1.35.0"), []);
        for (const path of ["install.kubernetes", "containerImages.kube_proxy"])
            assert.ok(paths("1.34.3").includes(path));
    });
});

describe("a masked diff", () => {
    it("shows old and new flags, and no secret of either", async () => {
        const secret = (word) => ({
            kubeApiserverExtraFlags: [
                `--v=${word.length}`,
                `--vault-token=${word}Secret1`,
                ...(word === "old" ? ["--gone-password=oldSecret2"] : []),
            ],
            runtime: {
                extraConfig: `[plugins."io.containerd.grpc.v1.cri".registry.configs."r.example.com".auth]\n${word === "old" ? "password" : "auth"} = "${word}Secret3"\n`,
            },
        });
        const [before, after] = ["old", "newer"].map((word) => resolveSettings({ ...first, ...secret(word) }));
        const store = await issueKeys(requestOf(before));
        const wanted = destinationOf(first, before, { keys: store, step: stepOf(before) });
        const text = ["c1", "w1"]
            .flatMap((name) => {
                const { files, pods } = wanted.describe(wanted.goal, { kind: "node", name });
                const shown = maskedFiles(after, { node: name });
                // With an empty new text, nothing says what is public.
                return [...files, ...pods].flatMap(({ path, content }) => [
                    maskedDiff(path, content, shown[path]),
                    maskedDiff(path, content, ""),
                ]);
            })
            .join("");
        assert.match(text, /^- +- "?--v=3"?\n(.*\n)*\+ +- "?--v=5/m);
        assert.doesNotMatch(text, /Secret\d/);
        const token = /token: "?\w+\.(\w+)/.exec(
            wanted
                .describe(wanted.goal, { kind: "node", name: "w1" })
                .files.map((it) => it.content)
                .join(""),
        )[1];
        for (const hidden of [
            token,
            store.roots.encryptionKey[1][0].secret.match(/\w{8,}/)[0],
            store.roots.clusterCa[1].key
                .split("\n")[1]
                .match(/\w{12,}/g)
                .at(-1),
        ]) {
            assert.ok(!text.includes(hidden));
        }
    });
});
