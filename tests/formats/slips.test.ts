import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { gzipSync } from "node:zlib";
import { examineInputs } from "../../cli/input";
import { toYaml } from "../../core/manifest";
import { InvalidInputError } from "../../core/problems";
import { checkArguments } from "../../core/validate";
import { readArguments } from "../../core/settings/read";
import { everything, samples, settingsOf, standard } from "../support/clusters";
import { changed, placesIn } from "../support/descriptions";
import { linesOf, readFiles, refusal, writeFiles } from "../support/inputs";

/** What is said about the file `f`, given after a valid cluster. */
async function findingsFor(text: string | Buffer) {
    const { errors, warnings } = await examineInputs(writeFiles({ base: toYaml(standard), f: text }), {});
    const about = (problems) =>
        linesOf(problems)
            .split("\n")
            .filter((line) => /^f:|\(f:\d+\)$/.test(line))
            .join("\n");
    return { errors: about(errors), warnings: about(warnings) };
}

const oidc = (line: string) => `apiServer:\n  oidc:\n    issuerUrl: https://login.example.com\n    ${line}`;
const worker = (address: string) => `nodes:\n  w-9: { role: worker, address: ${address} }`;

describe("a refusal names the slip and its line", () => {
    const cases: [string, RegExp][] = [
        ["runtime: {crio}", /^runtime\.crio: unknown key.*\(f:1\)$/],
        ["podCdir:", /mean "podCidr"\? \(f:1\)$/],
        ["podCdir: null", /mean "podCidr"\? \(f:1\)$/],
        ["host: {sysctls: {vm.swappiness:1}}", /^f:1: `vm\.swappiness:1`.*colon and a space/],
        ["pools: {a: {labels: {zone: a,b}}}", /^f:1: `b`.*in quotes/],
        [worker("192.0.2.21, 2001:db8::21"), /^f:2: `2001:db8::21`.*in quotes/],
        ["bootstrapTokens: [{tokenSecret:short}]", /^f:1: `tokenSecret:…`/],
        ["proxy: {url:http://me:pw@proxy}", /^f:1: `url:…`/],
        ["runtime:\n  cri:crio", /colon lacks the space after it \(f:1\)$/],
        ["runtime:\n  cri:crio\n  default: runc", /^f:2: .*colon and a space/],
        ["cni: none\nnetworkMtu = 1450", /^f:2: .*not `=`/],
        ['clusterName: "a\ncni: none', /^f:1: .*quote is left open/],
        ["apiServers:\n  -a.example", /dash lacks the space/],
        ["apiServers:\n  – a.example", /typographic dash \(U\+2013\)/],
        ["apiServers: [a.example b.example]", /several items/],
        ["apiServers:\n  - a.example\n  -\n", /^apiServers\[1\].*\(f:3\)$/],
        [oidc("client\u200BId: a"), /client<U\+200B>Id: .*invisible.*\(f:4\)$/],
        ["nodes:\n  w\u20119: { role: worker }", /^nodes\.w<U\+2011>9: .*dash.*\(f:2\)$/],
        ["x-w: &w { role: wroker }\nnodes:\n  w-9:\n    <<: *w", /^nodes\.w-9\.role: .*\(f:1\)$/],
        [".w: &w { role: worker }", /starts with "x-"/],
        ["kubernetesVersion: 1.34.O", /letter in the place of a digit/],
        ["networkMtu: 145O", /letter in the place of a digit/],
        ["networkMtu: 1,450", /separator/],
        ["networkMtu: 0x5aa", /not decimal/],
        ["host: { startupTimeoutSeconds: 10m }", /has a unit/],
        ["nodeCidrMaskSizeIpv4: /24", /slash/],
        [worker("192.0.2.021"), /leading zero/],
        [worker("192.0.2.21."), /dot too many/],
        ["cni: Calico", /capitals/],
        ["cni: none\n<<<<<<< HEAD\na: 1\n=======", /^f:2: This is a merge conflict/],
        ['networking = "flannel"', /Flannel is not built in/],
        ["network_mtu = 1450b", /^f:1: .*A number takes no unit/],
        ["pod_cidr = 10.2.0.0/16", /^f:1: An address .* needs double quotes/],
        ["cluster_name = “a”", /^f:1: .*typographic quote/],
        ['\u200Bcluster_name = "a"', /^f:1: .*invisible character/],
        ["cp_name: a\ntaint_node: true\u200B\nhostname: a\nmode: worker", /^f:2: .*invisible character/],
        ["pod_net = “10.2.0.0/16”", /^f:1: This is not valid TOML.*typographic quote/],
    ];
    for (const [text, expected] of cases)
        it(JSON.stringify(text), async () => assert.match((await findingsFor(text)).errors, expected));
});

describe("a warning names the slip and its line", () => {
    const cases: [string, RegExp][] = [
        ["podCidr:", /^f:1: podCidr has no value/],
        ["host:\n  sysctls:\n    vm.swappiness:", /^f:3: host\.sysctls\.vm\.swappiness has no value/],
        ["nodes: { cp-22: null }", /^f:1: nodes\.cp-22 has no effect/],
        ["pools: { a: { labels: { zone: a, b } } }", /^f:1: `b` is read as a key/],
        ["kubeApiserverExtraFlags: [--enable-admission-plugins=A,B]", /^f:1: A flag is split/],
        [oidc('clientId: a"'), /has quotes.*\(f:4\)$/],
        [oidc("clientId: a,"), /ends with a comma/],
        [oidc('clientId: "a "'), /ends with a space/],
        [oidc("clientId: ${CLIENT}"), /placeholder/],
        [oidc("clientId: kub\u0435rnetes"), /Cyrillic.*U\+0435/],
        [oidc("clientId: a\n      usernameClaim:email"), /^f:4: This value goes on in the next line/],
        ["extraManifests:\n  a: |\n    kind: Namespace\n    metadata: { name: “a” }", /quote .* in its line 2/],
        [worker("192.0.2.21-23"), /looks like an IP address/],
        ["proxy: { url: 'http://192.0.2.l:3128' }", /looks like an IP address/],
        ["components = { kube_prxy = { enable = false } }", /^f:1: kube_prxy has no effect.*kube_proxy/],
        ["networkMtu: 1400\nk8s: { pod_net: 10.2.0.0/16 }", /^f:1: networkMtu has no effect beside taskserv/],
        ["- { pod_net: 10.2.0.0/16 }\n- { hostname: a, ip: 192.0.2.1 }", /^f:2: This entry has no effect/],
        ["etcd_mode: external\netcd_endpoints: [{ addr: 192.0.2.1, prt: 1 }]", /^f:2: prt has no effect/m],
    ];
    for (const [text, expected] of cases)
        it(JSON.stringify(text), async () => assert.match((await findingsFor(text)).warnings, expected));
});

describe("a program's arguments", () => {
    const read = (input: unknown) => readArguments(input, { allowUnknown: false });

    it("have an invisible character or typographic quotes named, wherever they are", () => {
        for (const { keys, path, value } of placesIn(everything).filter(({ value }) => typeof value === "string")) {
            for (const text of [`\u200B${value}`, `“${value}”`]) {
                const { errors, warnings } = read(changed(everything, keys, text));
                const named = [...errors, ...warnings].filter(({ message }) => /U\+20(0B|1C)/.test(message));
                assert.deepEqual(
                    named.map((problem) => problem.path),
                    [path],
                );
            }
        }
    });

    it("draw no warning where they are meant", () => {
        const meant = {
            ...standard,
            apiServers: ["10.0.0.1.nip.io", "0.pool.ntp.org"],
            etcd: { backup: { ...everything.etcd.backup, hook: ["sh", "-c", 'cp "$1" "${TO}";'] } },
            extraManifests: { a: "data:\n  text: It’s a “café” – привет 👩‍💻\n" },
        };
        for (const input of [meant, ...Object.values(samples)]) assert.deepEqual(read(input).warnings, []);
    });

    it("may end a host's name with a dot", () => {
        const { apiServers, nodes } = settingsOf({
            apiServers: ["api.example.com."],
            nodes: { a: { role: "controller", address: "a.example.com." } },
        });
        assert.deepEqual([apiServers, nodes.a.address], [["api.example.com"], "a.example.com"]);
    });
});

describe("a flood of problems", () => {
    it("stops the check", () => {
        const { errors } = checkArguments({ ...standard, apiServersIps: Array(100_000).fill("x") });
        assert.deepEqual([errors.length, errors.at(-1).message], [1001, "Checking stopped after 1000 problems."]);
    });

    it("is cut to a hundred lines, which keep the odd one out", () => {
        const alike = Array.from({ length: 500 }, (_, index) => ({ path: `a[${index}]`, message: `bad (f:${index})` }));
        const lines = new InvalidInputError([...alike, { path: "b", message: "other" }]).message.split("\n");
        assert.deepEqual(
            [lines.length, lines[0], ...lines.slice(-2)],
            [
                102,
                "More than 100 problems in the input:",
                "  - b: other",
                "  - 401 more are not shown. Mend these first.",
            ],
        );
    });
});

describe("another kind of file is called by its name", () => {
    const cases: [string | Buffer, RegExp][] = [
        ['component "metallb" {\n}', /Lokomotive/],
        ['{"version": 4, "terraform_version": "1.9.0", "lineage": "a"}', /Terraform's state/],
        ["apiVersion: v1\nkind: Config\nclusters: []\ncontexts: []", /kubeconfig/],
        ["apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration", /kubeadm's/],
        ["clusterName: ENC[a]\nsops: { mac: b }", /SOPS/],
        ["name: a\nruntime: nodejs", /Pulumi's own/],
        ["$ANSIBLE_VAULT;1.1;AES256\n6162", /encrypted/],
        ["[all]\na ansible_host=192.0.2.1", /Ansible inventory/],
        ["<!DOCTYPE html>\n<html>", /web page/],
        ["-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----", /certificate/],
        [gzipSync("clusterName: a"), /archive/],
    ];
    for (const [content, expected] of cases)
        it(expected.source, async () => assert.match(await refusal(readFiles({ f: content })), expected));
});
