import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import fc from "fast-check";
import { toYamlStream } from "../../../core/manifest";
import { readPatch, targets, tryPatch } from "../../../core/patches";
import { typeTable } from "../../../core/patches/type-table";
import { byValue, fieldsOf } from "../../../core/patches/types";
import { subjectsOf } from "../../../core/validate/patches/subjects";
import { addonsOf } from "../../support/addons";
import { settingsOf } from "../../support/clusters";
import { clusterOf, eventually, run, startControlPlane } from "../../support/control-plane";
import { scratchFolder, writeFiles } from "../../support/folders";
import { networks } from "../../support/networks";
import { invalidPatches, soundPatches } from "../../support/patches";
import { skipWithout, tool } from "../../support/tools";

const objects = subjectsOf(settingsOf()).map(({ object }) => object);
const targetOf = (patch) => objects.find((object) => targets(patch, object));

function ourResult(object, text) {
    const result = tryPatch(object, text);
    assert.equal(result.fault, undefined, text);
    return result.object;
}

describe("the real kubectl patch", { skip: skipWithout("kubectl") }, () => {
    async function assertAgrees(object, text) {
        const [patch] = readPatch(text).documents;
        const folder = scratchFolder();
        writeFiles(folder, { "object.json": JSON.stringify(object) });
        const type = Array.isArray(patch) ? "json" : "strategic";
        const flags = ["--local", "--kubeconfig=/dev/null", `--type=${type}`, "-ojson", `-f${folder}/object.json`];
        const theirs = await run(tool("kubectl"), ["patch", ...flags, `--patch=${JSON.stringify(patch)}`]);
        assert.deepEqual(ourResult(object, text), JSON.parse(theirs), text);
    }

    it("gives the same objects", async () => {
        for (const patch of soundPatches) await assertAgrees(targetOf(patch), patch.patch);
    });

    it("gives lists the same items in the same order", async () => {
        const names = fc.shuffledSubarray([..."abcdefg"], { minLength: 1 });
        const cases = fc.sample(fc.tuple(names, names, names), { seed: 13, numRuns: 200 });
        const container = (index, env) => ({ name: `c${index}`, env });
        const pod = {
            apiVersion: "v1",
            kind: "Pod",
            metadata: { name: "a", finalizers: ["a", "b", "c"] },
            spec: {
                containers: cases.map(([old], at) =>
                    container(
                        at,
                        old.map((name) => ({ name, value: "old" })),
                    ),
                ),
            },
        };
        const containers = cases.map(([old, given, deleted], at) =>
            container(at, [
                ...given.map((name) => ({ name, value: "new" })),
                ...deleted
                    .filter((name) => old.includes(name) && !given.includes(name))
                    .map((name) => ({ name, $patch: "delete" })),
            ]),
        );
        // In halves, since the patch is one argument.
        for (const half of [containers.slice(0, 100), containers.slice(100)]) {
            await assertAgrees(pod, JSON.stringify({ spec: { containers: half } }));
        }
        await assertAgrees(pod, "metadata: {finalizers: [d, b]}");
        await assertAgrees(pod, "metadata: {$deleteFromPrimitiveList/finalizers: [b]}");
    });
});

describe("a real API server", { skip: skipWithout("etcd", "kube-apiserver", "kubectl") }, () => {
    let plane;
    const apply = (sent, ...flags) =>
        plane.kubectl(["apply", "--server-side", "--validate=strict", ...flags, "-f-"], { input: toYamlStream(sent) });

    before(async () => {
        const { podCidr, serviceCidr } = networks["native Cilium"];
        const nodes = { "cp-1": { role: "controller", address: "192.0.2.11,2001:db8::11" } };
        plane = await startControlPlane((await clusterOf({ podCidr, serviceCidr, nodes })).assets, [
            "etcd",
            "kube-apiserver",
        ]);
        await eventually("kube-system", () => plane.api("/api/v1/namespaces/kube-system"));
        const all = [...objects, ...addonsOf({}, networks["native Cilium"]).objects];
        await apply(all.filter(({ kind }) => kind === "CustomResourceDefinition" || kind === "Namespace"));
        await plane.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
        await plane.kubectl(["create", "serviceaccount", "default", "-nkube-system"]);
    });
    after(() => plane?.stop());

    it("accepts what the sound patches leave", async () => {
        const sent = soundPatches.map((patch) => ourResult(targetOf(patch), patch.patch));
        assert.equal((await apply(sent, "--dry-run=server")).trim().split("\n").length, sent.length);
    });

    it("refuses what we call invalid", async () => {
        for (const [patch] of invalidPatches) {
            const sent = apply([ourResult(targetOf(patch), patch.patch)], "--dry-run=server");
            await assert.rejects(
                sent,
                /invalid|failed to create typed patch|cannot unmarshal|quantities must/i,
                patch.patch,
            );
        }
    });

    it("has no field or merge key that our table lacks", async () => {
        const compared = new Set();
        const groups = [
            "apps",
            "batch",
            "policy",
            ...["rbac.authorization", "node", "admissionregistration"].map((it) => `${it}.k8s.io`),
        ];
        for (const path of ["api/v1", ...groups.map((group) => `apis/${group}/v1`)]) {
            for (const [id, { properties }] of Object.entries(
                (await plane.api(`/openapi/v3/${path}`)).components.schemas,
            )) {
                const name = id.split(".").at(-1);
                if (!(name in typeTable)) continue;
                compared.add(name);
                for (const [key, property] of Object.entries(properties)) {
                    const merges = property.type === "array" && /merge/.test(property["x-kubernetes-patch-strategy"]);
                    const ours = fieldsOf(name).get(key) ?? assert.fail(`${name} lacks ${key}`);
                    const theirs = merges ? (property["x-kubernetes-patch-merge-key"] ?? byValue) : undefined;
                    assert.equal(ours.type.mergeKey, theirs, `${name}.${key}`);
                }
            }
        }
        assert.ok(compared.size > 100, `${compared.size}`);
    });

    for (const [name, description] of Object.entries(networks)) {
        it(`accepts the network "${name}" under strict validation, with no warning`, async () => {
            const sent = addonsOf({}, description).objects;
            const answer = await apply(sent, "--dry-run=server", "--warnings-as-errors");
            assert.equal(answer.trim().split("\n").length, sent.length);
        });
    }
});
