import assert from "node:assert/strict";
import { describe, it } from "node:test";
import fc from "fast-check";
import { compactCrds } from "../../../core/addons/calico/crds";
import { managedObjects } from "../../../core/node/managed";
import { parseObjects } from "../../../core/addons/parse";
import { toYamlStream } from "../../../core/manifest";
import { formatProblem } from "../../../core/problems";
import { checkArguments } from "../../../core/validate";
import { addonsOf } from "../../support/addons";
import { cilium, dualStack, ipv6, settingsOf, standard } from "../../support/clusters";

const map = (name: string, rest = "") => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n${rest}\n`;
const extra = (text: string) => ({ extraManifests: { own: text } });

describe("extra manifests", () => {
    it("get a file each, with lists flattened and empty documents dropped", () => {
        const list = { apiVersion: "v1", kind: "List", items: parseObjects(`${map("b")}---\n${map("c")}`).objects };
        const extraManifests = {
            "one.yaml": `\uFEFF---\n# none\n---\n${map("a")}---\n`,
            two: JSON.stringify(list),
            off: "",
        };
        const files = addonsOf({ extraManifests }).manifests.filter(({ path }) => path.includes("/extra/"));
        assert.deepEqual(
            files.map(({ path, objects }) => [path, ...objects.map(({ metadata }) => metadata.name)]),
            [
                ["manifests/extra/one.yaml", "a"],
                ["manifests/extra/two.yaml", "b", "c"],
            ],
        );
    });

    it("mean what they mean to kubectl", () => {
        const values =
            "a: &a {mode: 0644, flag: yes, quoted: 'no', day: 2026-01-02, time: 12:30, word: e2}\nb: {<<: *a}";
        const [object] = parseObjects(map("x", values)).objects;
        const expected = { mode: 420, flag: true, quoted: "no", day: "2026-01-02", time: "12:30", word: "e2" };
        assert.deepEqual([object?.a, object?.b], [expected, expected]);
    });

    it("never crash the reader", () => {
        const pieces = [
            map("a"),
            "---\n",
            "- ",
            "items: ",
            "kind: List\n",
            "&a ",
            "*a",
            "<<: ",
            "[",
            "]",
            "{",
            "? ",
            "!!set ",
        ];
        fc.assert(
            fc.property(fc.array(fc.constantFrom(...pieces, "\n", "  ", "null", "x: ")), (parts) => {
                for (const { metadata } of parseObjects(parts.join("")).objects) assert.ok(metadata.name);
            }),
            { seed: 1, numRuns: 1000 },
        );
    });

    it("are secret to ClusterAddons only where the public copy masks something", () => {
        const text = `${map("open")}---\n${map("hidden", "data: {url: 'https://user:pass@example.com'}")}`;
        const secret = managedObjects(settingsOf(extra(text))).filter((managed) => managed.secret);
        assert.deepEqual(
            secret.map(({ identity }) => identity),
            ["ConfigMap/hidden"],
        );
    });
});

describe("checks", () => {
    const crds = compactCrds();
    const servers = Array.from({ length: 16 }, (_, index) => `10.0.0.${index + 1}`);
    const refused: [string, object, RegExp][] = [
        ["broken YAML", extra(map("a", "data: [s3cret")), /^extraManifests\.own: line \d+ is not valid YAML/],
        ["a repeated key", extra(map("a", "kind: s3cret")), /line 4 is not valid YAML \(duplicate key\)/],
        ["a path in place of text", extra("./manifests/own.yaml"), /not a Kubernetes object/],
        ["an object with no name", extra("apiVersion: v1\nkind: Pod"), /line 1 needs metadata\.name/],
        ["a label that is a number", extra(map("a, labels: {version: 1.0}")), /labels whose values are not all text/],
        ["an alias that holds itself", extra(map("a", "data: &a [*a]")), /JSON cannot|alias/],
        ["one of our own objects", extra(map("coredns, namespace: kube-system")), /manifests\/coredns\/config\.yaml/],
        ["the same object twice", extra(`${map("a")}---\n${map("a, namespace: default")}`), /defines ConfigMap\/a,/],
        ["two names for one file", { extraManifests: { a: map("a"), "A.yaml": map("b") } }, /share its file/],
        ["a name that leaves the folder", { extraManifests: { "../a": map("a") } }, /names a file/],
        ["CRDs of another minor", { calico: { crds: toYamlStream(crds.slice(0, -1)) } }, /lacks clusternetworkpol/],
        ["more than CRDs", { calico: { crds: `${toYamlStream(crds)}---\n${map("a")}` } }, /holds a ConfigMap/],
        ["a block too large for Calico", { podCidr: "10.64.0.0/10", nodeCidrMaskSizeIpv4: 19 }, /20 or more/],
        ["cidr= without a range", { networkIpAutodetectionMethod: "cidr=eth0" }, /needs ranges/],
        ["too many upstreams", { dns: { upstreamServers: servers } }, /at most 15/],
        ["a loopback upstream", { dns: { upstreamServers: ["127.0.0.53"] } }, /loopback/],
        ["a link-local etcd endpoint", { etcdEndpoints: ["169.254.0.1"] }, /^etcdEndpoints\[0\]/],
        ["an MTU too small for IPv6", { ...ipv6, networkMtu: 1340 }, /at least 1350/],
        [
            "the same with Cilium",
            { ...dualStack, ...{ cni: cilium.cni, cniVersion: "1.20.0" }, networkMtu: 1400, encryptPodTraffic: true },
            /at least 1425/,
        ],
    ];
    for (const [name, changes, expected] of refused) {
        it(`refuses ${name}`, () => {
            const errors = checkArguments({ ...standard, ...changes }).errors.map(formatProblem);
            assert.equal(errors.length, 1, errors.join("\n"));
            assert.match(errors[0]!, expected);
            assert.doesNotMatch(errors[0]!, /s3cret/);
        });
    }

    const blocked = { blockedMetadataCidrs: ["169.254.0.0/16"], dns: { upstreamServers: ["169.254.169.253"] } };
    const warned: [string, object, RegExp][] = [
        ["a Secret", extra(map("a", "stringData: {a: s3cret}").replace("ConfigMap", "Secret")), /Secret\/a.*public/],
        ["a manifest of comments", extra("# nothing"), /holds no objects/],
        ["an upstream that pods may not reach", blocked, /^dns\.upstreamServers\[0\].*metadataExemptNamespaces/],
        ["an IPv6 mask that Calico cannot use", { ...ipv6, nodeCidrMaskSizeIpv6: 68 }, /\/122 blocks/],
        ["a method for one family", { ...dualStack, networkIpAutodetectionMethod: "cidr=10.0.1.0/24" }, /IPv6 address/],
    ];
    const warningsOf = (changes: object) => checkArguments({ ...standard, ...changes }).warnings.map(formatProblem);
    for (const [name, changes, expected] of warned) {
        it(`warns of ${name}`, () => {
            assert.match(warningsOf(changes).join("\n"), expected);
            assert.doesNotMatch(warningsOf(changes).join("\n"), /s3cret/);
        });
    }

    it("is content once kube-system is exempt", () => {
        assert.deepEqual(warningsOf({ ...blocked, metadataExemptNamespaces: ["kube-system"] }), warningsOf({}));
    });
});
