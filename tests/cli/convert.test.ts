import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { before, describe, it } from "node:test";
import ts from "typescript";
import { toYaml } from "../../core/manifest";
import { pkiFiles } from "../../core/pki/files";
import { issueSecrets } from "../../core/pki/issue";
import { resolveSettings } from "../../core/validate";
import { readInputs } from "../../formats";
import { everything, settingsOf } from "../support/clusters";
import { Project, refused, runCommand, succeeded } from "../support/command";
import { scratchFolder } from "../support/folders";
import { exampleInput, readFiles, sharedInput, skipWithoutShared, writeFiles } from "../support/inputs";
import { skipWithout } from "../support/tools";

const root = path.join(__dirname, "../..");
const run = (to: string, ...inputs: string[]) => runCommand(["convert", ...inputs, "--to", to], { cwd: root });
const convert = async (to: string, ...inputs: string[]) => succeeded(await run(to, ...inputs));
const pair = ["pair/network.yaml", "pair/addresses.yaml"].map(exampleInput);

/** Compiles programs against the built package's declarations. */
function compileErrors(programs: string[]) {
    const files = writeFiles(Object.fromEntries(programs.map((text, index) => [`program-${index}.ts`, text])));
    const paths = {
        "cluster-bootstrap": [path.join(root, "dist/index.d.ts")],
        "@pulumi/pulumi": [path.join(root, "node_modules/@pulumi/pulumi/index.d.ts")],
    };
    const program = ts.createProgram(files, {
        strict: true,
        noUnusedLocals: true,
        skipLibCheck: true,
        module: ts.ModuleKind.Node16,
        target: ts.ScriptTarget.ES2022,
        types: [],
        paths,
    });
    const found = files
        .map((file) => program.getSourceFile(file))
        .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
    return found.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"));
}

/** The arguments that a program passes, with `<key>` for each value from the configuration. */
function argumentsOf(program: string) {
    let passed;
    const get = (key: string) => `<${key}>`;
    const modules = {
        "cluster-bootstrap": {
            ClusterBootstrap: function (_name: string, args: unknown) {
                passed = args;
            },
        },
        "@pulumi/pulumi": {
            Config: function () {
                return { require: get, requireSecret: get, requireObject: get };
            },
        },
    };
    new Function(
        "require",
        "exports",
        ts.transpile(program, { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 }),
    )((name: string) => modules[name], {});
    return passed;
}

describe("convert", () => {
    const keys = scratchFolder();
    const awkward =
        '# `a` ${b} \\n "c" */\napiVersion: v1\nkind: ConfigMap\nmetadata: { name: a, namespace: default }\n';
    const [full = ""] = writeFiles({ full: toYaml({ ...everything, extraManifests: { "a-b": awkward } }) });
    before(async () => {
        const settings = settingsOf({ enableAggregation: true });
        writeFiles(pkiFiles(settings, await issueSecrets(settings, new Date())), path.join(keys, "tls"));
    });

    it("prints programs that compile, pin both versions and hold no secret", async () => {
        const [terraform, all, partial] = await Promise.all([
            convert("ts", exampleInput("prod.tfvars"), keys),
            convert("ts", full),
            convert("ts", ...pair),
        ]);
        assert.deepEqual(compileErrors([terraform.stdout, all.stdout, partial.stdout]), []);
        assert.equal(compileErrors([terraform.stdout.replace("1450", '"1450"')]).length, 1);

        const args = argumentsOf(terraform.stdout);
        assert.deepEqual(
            [args.kubernetesVersion, args.cniVersion, args.pki.existing.clusterCa.key],
            ["1.36.2", "3.32.1", "<clusterCaKey>"],
        );
        assert.deepEqual(args.bootstrapTokens, [{ tokenId: "012345", tokenSecret: "<bootstrapTokens0TokenSecret>" }]);
        assert.doesNotMatch(
            terraform.stdout + terraform.stderr + all.stdout,
            /PRIVATE KEY|0123456789abcdef|:\/\/[^/\s"]*@/,
        );
        assert.ok(
            terraform.stderr.includes(`pulumi config set --secret clusterCaKey < ${keys}/tls/ca.key`),
            terraform.stderr,
        );
        assert.equal(argumentsOf(all.stdout).extraManifests["a-b"], awkward);
        assert.equal(argumentsOf(partial.stdout).clusterName, "<clusterName>");
    });

    it("prints a cluster.yaml that means the same, and says which secrets are in it", async () => {
        for (const input of [full, exampleInput("prod.tfvars")]) {
            const { stdout, stderr } = await convert("yaml", input);
            assert.deepEqual(
                resolveSettings((await readFiles({ stdout })).args),
                resolveSettings((await readInputs([input])).args),
            );
            assert.match(stdout, /^kubernetesVersion: .*\ncniVersion: /m);
            assert.match(stderr, /bootstrapTokens\[0\]\.tokenSecret: This secret is printed in the clear/);
        }
    });

    it("leaves a folder's keys out of a cluster.yaml, which is then refused without them", async () => {
        const inputs = [exampleInput("prod.tfvars"), keys];
        const { stdout } = await convert("yaml", ...inputs);
        const original = resolveSettings((await readInputs(inputs)).args);
        assert.doesNotMatch(stdout, /PRIVATE KEY/);
        assert.ok(!stdout.includes(original.pki.existing.encryptionKeys?.[0]?.secret ?? ""));
        const [printed = ""] = writeFiles({ stdout });
        assert.deepEqual(resolveSettings((await readInputs([printed, keys])).args), original);
        const { args } = await readInputs([printed]);
        assert.throws(() => resolveSettings(args), /pki\.existing\.clusterCa\.key/);
    });

    it("prints Airship documents that read back the same, and lists what is lost", async () => {
        const site = exampleInput("airship/site/north");
        const { stdout, stderr } = await convert("airship", site);
        assert.deepEqual(
            { ...(await readFiles({ stdout })).args, clusterName: "north" },
            (await readInputs([site])).args,
        );
        assert.match(stderr, /cannot hold these, so keep them in a cluster\.yaml: clusterName, apiServers\./);
    });

    it("prints nothing for bad input", async () => {
        assert.equal(
            refused(await run("ts", ...writeFiles({ "a.tfvars": 'pod_cidr = "x"' })), /podCidr: .*a\.tfvars:1\)/)
                .stdout,
            "",
        );
    });
});

describe("up on an Airship site", { skip: skipWithout("pulumi") }, () => {
    async function assetsOf(...inputs: string[]) {
        const project = new Project();
        succeeded(await project.run(["up", ...inputs, "--yes"]));
        const assets = project.assets();
        assert.match(assets["auth/kubeconfig"] ?? "", /client-key-data/);
        return Object.entries(assets)
            .filter(([name]) => !name.startsWith("tls/"))
            .map(([, text]) => text)
            .join("");
    }
    const assertHolds = (text: string, values: string[]) =>
        assert.deepEqual(
            values.filter((value) => !text.includes(value)),
            [],
        );

    it("carries every field of ours to the assets", async () => {
        assertHolds(await assetsOf(exampleInput("airship"), "--site", "north"), [
            "--cluster-cidr=172.24.0.0/14",
            "--service-cluster-ip-range=172.21.0.0/20",
            "clusterIP: 172.21.0.53",
            "north.internal",
            "192.0.2.53",
            "--secure-port=7443",
            "127.0.0.1:7553",
            "10.0.5.11:2479",
            "127.0.0.1:2478",
            "http://proxy.example.com:3128",
            "time.example.com",
            "192.0.2.80 registry",
        ]);
    });

    for (const name of ["aiab", "promenade-basic", "seaworthy", "stl1"]) {
        it(`takes ${name} to assets`, { skip: skipWithoutShared }, async () => {
            const site = sharedInput(`airship/${name}`);
            const { dns, kubernetes, ntp } = JSON.parse(fs.readFileSync(path.join(site, "expected.json"), "utf8"));
            // This one is a network document alone, which names no cluster and no machine.
            const more = name === "promenade-basic" ? [exampleInput("control-plane.yaml")] : [];
            const values = [
                `--cluster-cidr=${kubernetes.pod_cidr}`,
                `127.0.0.1:${kubernetes.haproxy_port}`,
                `clusterIP: ${dns.service_ip}`,
            ];
            assertHolds(await assetsOf(site, ...more), [
                ...values,
                ...dns.upstream_servers,
                ...dns.bootstrap_validation_checks,
                ...(ntp?.servers ?? []),
            ]);
        });
    }
});
