import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { toYaml } from "../../core/manifest";
import { checkArguments } from "../../core/validate";
import { readAirship, readInputs, readTaskserv, readTerraform } from "../../formats";
import { samples } from "../support/clusters";
import { scratchFolder } from "../support/folders";
import { exampleInput, linesOf, readFiles, refusal, writeFiles } from "../support/inputs";

const argsOf = async (text: string) => (await readFiles({ "a.yaml": text })).args;

describe("cluster.yaml and JSON", () => {
    it("reads every sample description back as it is", async () => {
        for (const sample of Object.values(samples)) {
            assert.deepEqual(await argsOf(toYaml(sample)), sample);
            assert.deepEqual((await readFiles({ "a.json": JSON.stringify(sample, null, "\t") })).args, sample);
        }
    });

    it("keeps text that looks like a number or a boolean", async () => {
        const args = await argsOf(`
clusterName: 007
kubernetesVersion: 1.30
bootstrapTokens: [{ tokenId: 012345, tokenSecret: 9234567890123457 }, { tokenId: 123456, tokenSecret: 12345678901234e5 }]
nodes: { 010: { labels: { a: no, b: true, c: 0x1F, d: 1_000, e: 2026-01-02, f: 12:30, g: } } }
`);
        assert.deepEqual(args, {
            clusterName: "007",
            kubernetesVersion: "1.30",
            bootstrapTokens: [
                { tokenId: "012345", tokenSecret: "9234567890123457" },
                { tokenId: "123456", tokenSecret: "12345678901234e5" },
            ],
            nodes: {
                "010": { labels: { a: "no", b: "true", c: "0x1F", d: "1_000", e: "2026-01-02", f: "12:30", g: "" } },
            },
        });
    });

    it("converts text where the argument is a number or a boolean, unless it could be octal", async () => {
        const args = await argsOf(
            'networkMtu: "1450"\nenableAggregation: yes\nkubeProxy: { enabled: False }\nexternalApiserverPort: 0443',
        );
        assert.deepEqual(args, {
            networkMtu: 1450,
            enableAggregation: true,
            kubeProxy: { enabled: false },
            externalApiserverPort: "0443",
        });
    });

    it("follows anchors and merge keys", async () => {
        const { nodes } = await argsOf("nodes:\n  a: &w { role: worker, roles: [x] }\n  b: { roles: [y], <<: *w }\n");
        assert.deepEqual(nodes?.b, { role: "worker", roles: ["y"] });
    });

    it("lets a map's own keys win over merged ones, and the first merged map over the next", async () => {
        const anchors = "x-a: &a { role: worker, roles: [a] }\nx-b: &b { role: controller, address: b }\n";
        const { nodes } = await argsOf(`${anchors}nodes:\n  n:\n    !!merge <<: [*a, *b]\n    roles: [own]\n`);
        assert.deepEqual(nodes?.n, { role: "worker", address: "b", roles: ["own"] });
    });

    it("keeps the text of a value with `!!str`, and of a key that looks like null", async () => {
        const args = await argsOf("%TAG !! other\n---\nclusterName: !!str null\nnodes: { null: { role: worker } }");
        assert.deepEqual(args, { clusterName: "null", nodes: { null: { role: "worker" } } });
    });

    it("takes brackets that close below their key, and tabs between values", async () => {
        const text =
            "apiServers: [\n  a,\tb\n]\ndns: {\n  upstreamServers: [\n    c\n  ]\n}\ncalico:\n  crds: |\n    [\ta\n    ]\n";
        assert.deepEqual(await argsOf(text), {
            apiServers: ["a", "b"],
            dns: { upstreamServers: ["c"] },
            calico: { crds: "[\ta\n]\n" },
        });
    });

    it("passes over the keys that are the file's own", async () => {
        const args = await argsOf("$schema: a\nx-w: &w { role: worker }\nnodes: { x-1: *w }");
        assert.deepEqual(args, { nodes: { "x-1": { role: "worker" } } });
    });

    it("loads no other reader", () => {
        const program = `require("./formats").readInputs([${JSON.stringify(exampleInput("versions.yaml"))}]).then(() => console.log(Object.keys(require.cache).join("\\n")))`;
        const loaded = execFileSync(process.execPath, ["--import", "tsx", "-e", program], {
            cwd: path.join(__dirname, "../.."),
            encoding: "utf8",
        });
        assert.match(loaded, /formats\/yaml\.ts/);
        assert.doesNotMatch(loaded, /formats\/(airship|keys)\/|hcl|smol-toml|@pulumi/);
    });
});

describe("merging", () => {
    it("merges maps, replaces lists and lets the later input win", async () => {
        const { args } = await readFiles({
            "a.tfvars": 'cluster_name = "a"\napi_servers = ["x", "y"]\ncontainer_images = { coredns = "c:1" }',
            "b.yaml": "apiServers: [z]\ncontainerImages: { etcd: 'e:1' }\n---\nclusterName: b",
        });
        assert.deepEqual(args, {
            clusterName: "b",
            apiServers: ["z"],
            containerImages: { coredns: "c:1", etcd: "e:1" },
        });
    });

    it("takes an argument back with null, and not with an empty key", async () => {
        const { args } = await readFiles({
            "a.yaml":
                "podCidr: 10.9.0.0/16\ndns: { serviceIp: 10.3.0.9 }\nnodes: { a: { role: worker }, b: { role: worker } }",
            "b.yaml": "podCidr: null\ndns:\nnodes: { a: ~ }\npools:\n  general:\n",
        });
        assert.deepEqual(args, {
            dns: { serviceIp: "10.3.0.9" },
            nodes: { b: { role: "worker" } },
            pools: { general: {} },
        });
    });

    it("traces a problem to the file and line that set the argument", async () => {
        const { args, explain } = await readFiles({
            "a.tfvars": 'cluster_name = "a"\napi_servers = [\n  "ok",\n  "https://no",\n]\nnetwork_mtu = 1',
            "b.yaml": "etcdServers: [e]\nnetworkMtu: 2\nnodes:\n  w.example.com:\n    address: 10.0.0.1",
        });
        const lines = linesOf(checkArguments(args).errors.map(explain));
        assert.match(lines, /^apiServers\[1\]: .*\(a\.tfvars:4\)$/m);
        assert.match(lines, /^networkMtu: .*\(b\.yaml:2\)$/m);
        assert.match(lines, /^nodes\.w\.example\.com\.role: .*\(b\.yaml:4\)$/m);
    });
});

describe("telling the format", () => {
    const samples = [
        "prod.tfvars",
        "control-plane.yaml",
        "pair/addresses.yaml",
        "taskserv/cp-1.json",
        "taskserv/worker-1.toml",
    ];
    const savedAs: Record<string, (text: string) => string | Buffer> = {
        "under another name": (text) => text,
        "with a byte-order mark": (text) => `\uFEFF${text}`,
        "with CRLF": (text) => text.replaceAll("\n", "\r\n"),
        "with trailing blanks": (text) => `\n\n${text.replaceAll("\n", " \t\n")}\n\n`,
        "without a last newline": (text) => text.trimEnd(),
        "by PowerShell": (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"),
        "as big-endian UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
    };
    for (const [name, save] of Object.entries(savedAs)) {
        it(`reads each format saved ${name}`, async () => {
            for (const sample of samples.map(exampleInput)) {
                const { args } = await readFiles({ "input.txt": save(fs.readFileSync(sample, "utf8")) });
                assert.deepEqual(args, (await readInputs([sample])).args, sample);
            }
        });
    }

    it("passes over empty documents", async () => {
        assert.deepEqual(await argsOf("---\n---\n# nothing\n---\nclusterName: a\n...\n---\n"), { clusterName: "a" });
    });

    it("takes a cluster.yaml with one Terraform name in it for a cluster.yaml", async () => {
        assert.deepEqual(await argsOf("clusterName: a\npod_cidr: b"), { clusterName: "a", pod_cidr: "b" });
    });

    it("has each reader refuse the other formats", async () => {
        const file = exampleInput("versions.yaml");
        assert.match(await refusal(readTerraform(file)), /does not hold Terraform variables/);
        assert.match(await refusal(readAirship(file)), /other than Airship documents/);
        assert.match(await refusal(readTaskserv(file)), /not a record of the Kubernetes taskserv/);
    });
});

describe("bad input", () => {
    const secret = "s3cr3t0123456789";
    const laughs = [
        "a0: &a0 [x, x, x, x, x, x, x, x, x, x]",
        ...[1, 2, 3, 4, 5, 6, 7, 8].map((n) => `a${n}: &a${n} [${Array(10).fill(`*a${n - 1}`)}]`),
    ];
    const cases: [string, string | Buffer, RegExp][] = [
        ["an empty file", "# nothing\n", /^f: It is empty/],
        ["an open quote", `clusterName: a\ntokenSecret: "${secret}`, /^f:2: This is not valid YAML or JSON\. A quote/],
        ["a bad escape", `clusterName: "\\x${secret}"`, /^f:1: .*backslash/],
        ["a tab", "dns:\n\tserviceIp: a", /^f:2: .*tabs/],
        ["a repeated key", "podCidr: a\ncni: b\npodCidr: c", /^f:3: This key is also set at f:1/],
        ["a tag", `clusterName: !${secret}`, /^f:1: .*tag/],
        ["an unknown alias", `apiServers:\n  - *${secret}`, /^f:2: .*put it in quotes/],
        ["an alias inside its anchor", "apiServers: &a [*a]", /^f:1: .*no complete anchor/],
        ["a merge of text", `cni: none\ndns:\n  <<: ${secret}`, /^f:3: `<<` takes a map/],
        ["a tag of a directive", `%TAG !e! e\n---\ndns: !e!${secret} { a: b }`, /^f:3: .*tag/],
        [
            "half a UTF-16 character",
            Buffer.from("\uFEFFcni: none\n#", "utf16le").subarray(0, -1),
            /^f:2: This is not UTF-8/,
        ],
        ["UTF-16 without its mark", Buffer.from("cni: none", "utf16le"), /^f:1: .*nor UTF-16 with a byte-order mark/],
        ["a template", "clusterName: {{ name }}", /^f:1: .*placeholder/],
        ["a comment in JSON", '{\n// name\n"clusterName": "a"}', /^f:2: JSON has no comments/],
        ["a comment above JSON", '// name\n{\n"clusterName": "a"\n}', /^f:1: .*JSON has no comments/],
        ["a code fence", "```yaml\nclusterName: a\n```", /^f:1: .*code fence/],
        ["a no-break space", "cni: none\nclusterName:\u00A0a\npodCidr: b", /^f:2: .*no-break/],
        ["a prototype", '{"clusterName": "a", "__proto__": {"x": 1}}', /^f:1: `__proto__`/],
        ["a bare secret", secret, /^f:1: This is not a map of arguments/],
        ["a Kubernetes object", "apiVersion: v1\nkind: Config", /^f:1: This is a Kubernetes object/],
        ["Terraform code", 'variable "a" {\n}', /^f: This is Terraform code/],
        ["a NUL", "cni: none\n# a\0b", /^f:2: .*holds a NUL byte/],
        ["Latin-1", Buffer.from("cni: none\n# café", "latin1"), /^f:2: This is not UTF-8/],
        ["keys that two formats share", '{"etcd_endpoints": []}', /^f:1: etcd_endpoints means one thing/],
        ["too many bytes", Buffer.alloc(16 * 1024 * 1024 + 1, "#"), /^f: It is larger than 16 MiB/],
        ["too many values", `[${"1,".repeat(1_500_000)}1]`, /^f: It has more than 1500000 lines, commas/],
        ["too many keys", `{${Array.from({ length: 100_001 }, (_, n) => n)}}`, /^f:1: .*more than 100000 keys/],
        ["too many documents", "--- a\n".repeat(100_001), /^f:100001: .*more than 100000 documents/],
        ["many commas", `[${",".repeat(1_000_000)}]`, /^f:1: .*a comma too many\.$/],
        ["deep brackets", `a: ${"[".repeat(1_000_000)}`, /^f:1: It is nested more than 100 deep/],
        ["deep dashes", "- ".repeat(100_000), /^f:1: It is nested more than 100 deep/],
        [
            "depth through aliases",
            `a: &a ${"[".repeat(60)}${"]".repeat(60)}\nb: ${"[".repeat(60)}*a${"]".repeat(60)}`,
            /^f:2: It is nested/,
        ],
        ["an alias bomb", laughs.join("\n"), /^f:6: The aliases expand to more than 1000000 values/],
    ];
    for (const [name, content, expected] of cases) {
        it(`refuses ${name}`, async () => {
            const lines = await refusal(readFiles({ f: content }));
            assert.match(lines, expected);
            assert.doesNotMatch(lines, /s3cr3t|cr3t0/);
        });
    }

    it("lists the problems of all inputs at once", async () => {
        const lines = await refusal(readInputs([...writeFiles({ a: "x: [", b: "y = z" }), "absent.yaml"]));
        assert.match(lines, /^a:1: .*\nb:1: .*\nabsent\.yaml: There is no such file/);
    });

    it("refuses a folder with nothing to read, and a --site that nothing uses", async () => {
        assert.match(await refusal(readInputs([scratchFolder()])), /neither Airship documents nor a cluster's keys/);
        assert.match(
            await refusal(readInputs([exampleInput("versions.yaml")], { site: "a" })),
            /^--site: No input is an Airship/,
        );
    });
});
