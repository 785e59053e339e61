import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { resolveSettings } from "../../core/validate";
import { readTerraform } from "../../formats";
import { parseTfvars } from "../../formats/terraform/hcl";
import { moduleVariables } from "../../formats/terraform/variables";
import { everything } from "../support/clusters";
import {
    exampleInput,
    linesOf,
    readFiles,
    refusal,
    sharedInput,
    skipWithoutShared,
    writeFiles,
} from "../support/inputs";
import { skipWithout, tool } from "../support/tools";

const read = (text: string) => readFiles({ "a.tfvars": text });

/** Each is an expression, and its value. */
const expressions: [string, unknown][] = [
    ['"a\\n\\t\\"\\\\ \\u00e9\\U0001F600 é # // /*"', 'a\n\t"\\ é😀 é # // /*'],
    ['"$${a} %%{b} $ % $$ 100%"', "${a} %{b} $ % $$ 100%"],
    ['"e${1 + 1}.${"x"}-${true}"', "e2.x-true"],
    ["1500 - 2 * (20 + 5) / 5 % 7", 1497],
    ["-5", -5],
    ['24 * "365"', 8760],
    ['1 < 2 && !(3 >= 4) || false ? "yes" : "no"', "yes"],
    ['[1 == 1.0, "1" == 1, [1] != [1]]', [true, false, false]],
    ["null", null],
    ["[ # one\n  1, /* two\n */ 2, // three\n]", [1, 2]],
    [
        '{\n  a = 1\n  "b.c": [], d-e = { f = null },\n  ("g") = true\n}',
        { a: 1, "b.c": [], "d-e": { f: null }, g: true },
    ],
    ['<<EOT\n  a "b" \\n\n# c ${1 + 2} $${d}\nEOT', '  a "b" \\n\n# c 3 ${d}\n'],
    ["<<-EOT\n    a\n\n      b\n    EOTX\n  EOT", "a\n\n  b\nEOTX\n"],
    ["[<<A\nx\nA\n, <<B\nB\n]", ["x\n", ""]],
];
const file = expressions.map(([text], index) => `v${index} = ${text}\n`).join("");
const values = Object.fromEntries(expressions.map(([, value], index) => [`v${index}`, value]));

describe("HCL", () => {
    it("evaluates constants", () => assert.deepEqual(parseTfvars(file, "f").value, values));

    it("agrees with OpenTofu on those", { skip: skipWithout("tofu") }, () => {
        const names = Object.keys(values);
        const [main = ""] = writeFiles({
            "main.tf": names.map((name) => `variable "${name}" {}\n`).join(""),
            "terraform.tfvars": file,
        });
        const input = `base64encode(jsonencode({${names.map((name) => `${name} = var.${name}`)}}))`;
        const output = execFileSync(tool("tofu"), ["console"], { cwd: path.dirname(main), input, encoding: "utf8" });
        assert.deepEqual(JSON.parse(Buffer.from(JSON.parse(output), "base64").toString()), values);
    });

    const refused: [string, RegExp][] = [
        ["var.s3cr3t", /cannot refer to other values/],
        ['"${local.s3cr3t[0].x}"', /cannot refer to other values/],
        ['file("s3cr3t")', /cannot call a function/],
        ["[for x in [1] : x]", /`for` expression/],
        ['"%{ if true }s3cr3t%{ endif }"', /template directive/],
        ['"s3cr3t', /not closed/],
        ["'s3cr3t'", /double quotes/],
        ["0123s3cr3t", /Something follows the value/],
        ['"\\s3cr3t"', /backslash/],
        ["<<EOT\ns3cr3t", /heredoc is never closed/],
        ['["s3cr3t"', /bracket is never closed/],
        ['["a" "s3cr3t"]', /comma/],
        ["1 / 0", /`\/` cannot be applied/],
        ['"${[]}x"', /Only text, numbers and booleans/],
        ["1 /* s3cr3t", /comment is never closed/],
        ["!".repeat(5000), /nested more than 100/],
        ['"${'.repeat(5000), /nested more than 100/],
    ];
    for (const [text, cause] of refused) {
        it(`refuses ${JSON.stringify(text.slice(0, 32))} with its line`, async () => {
            const lines = await refusal(read(`cluster_name = "a"\n\npod_cidr = ${text}`));
            assert.match(lines, /^a\.tfvars:3: /);
            assert.match(lines, cause);
            assert.doesNotMatch(lines, /s3cr3t/);
        });
    }

    it("lists every expression that cannot be evaluated, and repeated variables", async () => {
        const lines = await refusal(read('pod_cidr = var.a\napi_servers = [\n  lower("A"),\n]\npod_cidr = "x"'));
        assert.deepEqual(lines.match(/^\S+/gm), ["a.tfvars:1:", "a.tfvars:3:", "a.tfvars:5:"]);
    });
});

describe("Terraform variables", () => {
    it("has the module's variables, in camelCase", { skip: skipWithoutShared }, () => {
        const declared = [...fs.readFileSync(sharedInput("variables.tf"), "utf8").matchAll(/^variable "(\w+)"/gm)].map(
            ([, name = ""]) => name,
        );
        assert.deepEqual(
            moduleVariables,
            Object.fromEntries(
                declared.map((name) => [name, name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())]),
            ),
        );
    });

    it("carries each of the 29 over, from HCL and from JSON", async () => {
        const given = {
            ...resolveSettings(everything),
            assetDir: "out",
            failsafeInboundHostPorts: [],
            containerImages: { coredns: "c:1" },
        };
        const pairs = Object.entries(moduleVariables);
        const variables = Object.fromEntries(pairs.map(([name, argument]) => [name, given[argument]]));
        variables.bootstrap_tokens = given.bootstrapTokens.map(({ tokenId, tokenSecret }) => ({
            token_id: tokenId,
            token_secret: tokenSecret,
        })) as never;
        const expected = Object.fromEntries(pairs.map(([, argument]) => [argument, given[argument]]));
        assert.equal(Object.values(expected).filter((value) => value !== undefined).length, 29);
        const hcl = Object.entries(variables)
            .map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`)
            .join("");
        for (const file of writeFiles({ "a.tfvars": hcl, "a.tfvars.json": { "//": "a comment", ...variables } })) {
            assert.deepEqual(await readTerraform(file), { args: expected, warnings: [] });
        }
    });

    it("converts as Terraform does, but keeps a token's digits", async () => {
        const { args } = await read(`
cluster_name = 42
network_mtu = "1450"
enable_aggregation = "true"
failsafe_inbound_host_ports = [{ protocol = "tcp", port = "22" }]
bootstrap_tokens = [{ token_id = 012345, token_secret = 9234567890123457 }, { token-id = "abcdef", "token-secret" = "0123456789abcdef" }]`);
        assert.deepEqual(args, {
            clusterName: "42",
            networkMtu: 1450,
            enableAggregation: true,
            failsafeInboundHostPorts: [{ protocol: "tcp", port: 22 }],
            bootstrapTokens: [
                { tokenId: "012345", tokenSecret: "9234567890123457" },
                { tokenId: "abcdef", tokenSecret: "0123456789abcdef" },
            ],
        });
        assert.match(await refusal(read('bootstrap_tokens = [{ token_id = "a", token-id = "b" }]')), /two spellings/);
    });

    it("tells null from an empty list", async () => {
        const ports = async (value: string) =>
            (
                await readTerraform([
                    exampleInput("prod.tfvars"),
                    ...writeFiles({ b: `failsafe_inbound_host_ports = ${value}` }),
                ])
            ).args.failsafeInboundHostPorts;
        assert.deepEqual([await ports("null"), await ports("[]")], [undefined, []]);
    });

    it("refuses a slip in a name, and warns of other modules' variables", async () => {
        assert.match(await refusal(read('pod_cdir = "a"')), /^a\.tfvars:1: .*Did you mean pod_cidr\?/);
        const { args, warnings } = await read('region = "a"\nhost_cidr = "b"\ncontroller_count = 3');
        assert.deepEqual(args, {});
        assert.match(
            linesOf(warnings),
            /:1: region is not .*\n.*:2: host_cidr is not .*\n.*:3: controller_count has no effect/,
        );
    });

    it("reads Typhoon's variables", async () => {
        const { args, warnings } = await read(`
networking = "cilium"
service_account_issuer = "https://issuer.example.com"
components = { kube_proxy = { enable = false }, coredns = { enable = false } }
container_images = { cilium_agent = "c:1", flannel = "f:1" }`);
        assert.deepEqual(args, {
            cni: "cilium",
            apiServer: { serviceAccountIssuers: ["https://issuer.example.com"] },
            kubeProxy: { enabled: false },
            containerImages: { cilium: "c:1" },
        });
        assert.match(linesOf(warnings), /coredns\.enable has no effect.*\n.*flannel images/);
    });

    it("takes the release from the images, and says what to do about an unsupported one", async () => {
        const pinned = (tag: string) =>
            `container_images = {\n  kube_apiserver = "k8s.gcr.io/kube-apiserver:${tag}"\n}`;
        assert.equal((await read(pinned("v1.34.3"))).args.kubernetesVersion, "1.34.3");
        assert.match(
            await refusal(read(pinned("v1.19.4"))),
            /^a\.tfvars:2: .*pins Kubernetes 1\.19\.4 .*remove container_images and set kubernetesVersion/,
        );
        assert.deepEqual(
            (await readFiles({ "a.tfvars": pinned("v1.19.4"), "b.yaml": "containerImages: null" })).args,
            {},
        );
    });
});
