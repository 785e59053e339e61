import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, it } from "node:test";
import fc from "fast-check";
import { publicManifests } from "../../core/assets";
import { toYaml, toYamlStream } from "../../core/manifest";
import { InvalidInputError } from "../../core/problems";
import { checkArguments, resolveSettings } from "../../core/validate";
import { toToml } from "../../core/toml";
import { readInputs, writeAirship } from "../../formats";
import { parseTfvars } from "../../formats/terraform/hcl";
import { parseYaml } from "../../formats/yaml";
import { airshipDocument, layeringPolicy } from "../support/airship";
import { changed, placesIn } from "../support/descriptions";
import { scratchFolder } from "../support/folders";
import { exampleInput, readFiles, writeFiles } from "../support/inputs";

const runs = (numRuns: number) => ({
    seed: Number(process.env.SEED ?? 4),
    numRuns: numRuns * Number(process.env.RUNS_FACTOR ?? 1),
});
const folder = scratchFolder();
const read = (content: string | Buffer) => readInputs(writeFiles({ input: content }, folder));
const example = (name: string) => fs.readFileSync(exampleInput(name), "utf8");

describe("one cluster in each format", () => {
    const controllers = [1, 2, 3].map((n) => ({ hostname: `controller-${n}`, ip: `10.0.4.${n}` }));
    const [pods, services, domain, method] = [
        "172.24.0.0/14",
        "172.21.0.0/20",
        "same.internal",
        "kubernetes-internal-ip",
    ];
    const variables = {
        cluster_name: "same",
        api_servers: ["10.0.4.1"],
        etcd_servers: controllers.map(({ ip }) => ip),
        pod_cidr: pods,
        service_cidr: services,
        cluster_domain_suffix: domain,
        network_ip_autodetection_method: method,
    };
    const records = controllers.map((node) => ({
        ...node,
        mode: "controlplane",
        cluster_name: "same",
        cp_ip: "10.0.4.1",
        pod_net: pods,
        service_net: services,
        dns_domain: domain,
    }));
    const args = {
        clusterName: "same",
        apiServers: ["10.0.4.1"],
        podCidr: pods,
        serviceCidr: services,
        clusterDomainSuffix: domain,
        nodes: Object.fromEntries(
            controllers.map(({ hostname, ip }) => [hostname, { role: "controller", address: ip }]),
        ),
    };
    const formats = {
        "cluster.yaml": { a: toYaml(args) },
        // The variables cannot declare machines, and declared ones add the manifests with which they join.
        tfvars: {
            a: Object.entries(variables)
                .map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`)
                .join(""),
            nodes: { nodes: args.nodes, etcdServers: null },
        },
        "tfvars.json": { a: variables, nodes: { nodes: args.nodes, etcdServers: null } },
        taskservs: { a: JSON.stringify(records[0]), b: toYaml(records[1]), c: toToml(records[2] ?? {}) },
        Airship: {
            a: toYamlStream([
                airshipDocument("pegleg/SiteDefinition/v1", "same", {}),
                airshipDocument("pegleg/CommonAddresses/v1", "common-addresses", {
                    genesis: controllers[0],
                    masters: controllers.slice(1),
                }),
                airshipDocument("promenade/KubernetesNetwork/v1", "network", {
                    dns: { cluster_domain: domain },
                    kubernetes: { pod_cidr: pods, service_cidr: services },
                }),
            ]),
        },
    };
    it("gives the same manifests from the variables alone as from a cluster.yaml without machines", async () => {
        const plain = { ...args, nodes: {}, etcdServers: variables.etcd_servers, networkIpAutodetectionMethod: method };
        const { args: read } = await readFiles({ a: formats.tfvars.a });
        assert.deepEqual(publicManifests(resolveSettings(read)), publicManifests(resolveSettings(plain)));
    });

    for (const [format, files] of Object.entries(formats)) {
        it(`gives the same manifests from ${format}`, async () => {
            const manifests = publicManifests(resolveSettings((await readFiles(files)).args));
            assert.deepEqual(manifests, publicManifests(resolveSettings(args)));
            for (const value of [pods, services, domain, "10.0.4.3"])
                assert.ok(
                    Object.values(manifests).some((text) => text.includes(value)),
                    value,
                );
        });
    }
});

describe("round trips", () => {
    const awkward = fc.constantFrom(
        "no",
        "null",
        "~",
        "012345",
        "1.30",
        "1e3",
        "true",
        "12:30",
        "2026-01-02",
        "*a",
        "a: b",
        "#",
        "<<",
        "${x}",
        "%{y}",
        "$${z}",
    );
    const text = fc.oneof(
        awkward,
        fc.string({ unit: "grapheme", minLength: 1 }).filter((value) => !/[\uFFFD\uFEFF]/.test(value)),
    );
    const [port, texts] = [fc.integer({ min: 1, max: 65535 }), fc.array(text, { minLength: 1, maxLength: 3 })];
    const some = <T>(model: { [K in keyof T]: fc.Arbitrary<T[K]> }, ...requiredKeys: (keyof T)[]) =>
        fc.record(model, { requiredKeys });

    it("reads written Airship documents back the same", async () => {
        const network = some(
            {
                clusterDomainSuffix: text,
                podCidr: text,
                serviceCidr: fc.nat(255).map((octet) => `10.${octet}.0.0/20`),
                networkIpAutodetectionMethod: text,
                dns: some({ serviceIp: text, upstreamServers: texts, validationChecks: texts }, "serviceIp"),
                apiServer: some({ serviceIp: text, bindPort: port, localProxyPort: port }, "serviceIp", "bindPort"),
                etcd: some({ clientPort: port, localProxyPort: port }, "clientPort"),
                host: some(
                    { ntpServers: texts, hostsEntries: fc.array(fc.record({ ip: text, names: texts })) },
                    "ntpServers",
                ),
                proxy: some({ url: text, noProxy: texts }, "url"),
            },
            "clusterDomainSuffix",
            "podCidr",
            "serviceCidr",
            "dns",
            "apiServer",
        );
        await fc.assert(
            fc.asyncProperty(network, async (given) => {
                const args = JSON.parse(JSON.stringify(given));
                assert.deepEqual((await read(writeAirship(args).text)).args, args);
            }),
            runs(100),
        );
    });

    it("reads any text back from HCL", () => {
        fc.assert(
            fc.property(
                text.filter((value) => !/[$%]{2}\{/.test(value)),
                (value) => {
                    assert.equal(
                        parseTfvars(`a = ${JSON.stringify(value).replace(/([$%])\{/g, "$1$1{")}`, "f").value.a,
                        value,
                    );
                },
            ),
            runs(300),
        );
    });
});

describe("no input crashes a reader", () => {
    async function survives(content: string | Buffer) {
        try {
            const { args, explain } = await read(content);
            checkArguments(args).errors.forEach(explain);
        } catch (error) {
            if (!(error instanceof InvalidInputError)) throw error;
            assert.ok(error.problems.length > 0 && error.problems.every(({ path, message }) => path && message));
        }
    }

    const site =
        [
            "global/addresses.yaml",
            "type/rack/network.yaml",
            "site/north/addresses.yaml",
            "site/north/site-definition.yaml",
        ]
            .map((name) => example(`airship/${name}`))
            .join("") + `---\n${toYaml(layeringPolicy)}`;
    const patch = `--- /dev/null\n+++ b/site.yaml\n@@ -0,0 +1,${site.split("\n").length} @@\n${site.replace(/^/gm, "+")}\n`;
    const texts = {
        site,
        patch,
        ...Object.fromEntries(
            ["prod.tfvars", "control-plane.yaml", "taskserv/cp-1.json", "taskserv/worker-1.toml"].map((name) => [
                name,
                example(name),
            ]),
        ),
    };

    it("random bytes", () =>
        fc.assert(
            fc.asyncProperty(fc.uint8Array(), (bytes) => survives(Buffer.from(bytes))),
            runs(100),
        ));

    const pieces = fc.constantFrom(
        ..."[]{}()\"'\\:=,#&*!|>?-\t\n".split(""),
        "",
        "${",
        "<<E\n",
        "<<: ",
        "\n---\n",
        "? ",
        "&a ",
        "*a",
        "null",
        "constructor",
        "%YAML 1.1\n---\n",
        "!!set ",
    );
    for (const [name, text] of Object.entries(texts)) {
        it(`damaged text: ${name}`, () => {
            const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(8), pieces), { minLength: 1, maxLength: 3 });
            const damage = (all: string, [at, cut, piece]: [number, number, string]) =>
                all.slice(0, at) + piece + all.slice(at + cut);
            return fc.assert(
                fc.asyncProperty(edits, (list) => survives(list.reduce(damage, text))),
                runs(50),
            );
        });
    }

    const structures = {
        site: parseYaml(site, "").map(({ value }) => value),
        taskserv: [JSON.parse(example("taskserv/cp-1.json"))],
        terraform: [
            {
                ...parseTfvars(example("prod.tfvars"), "").value,
                components: { kube_proxy: { enable: true } },
                container_images: { kube_proxy: "a:v1.36.2" },
            },
        ],
        both: [
            ...parseYaml(site, "").map(({ value }) => value),
            { cni: "calico", nodes: { "north-1": { address: "10.0.0.1" } } },
        ],
    };
    const odd = fc.oneof(
        fc.jsonValue({ maxDepth: 2 }),
        fc.constantFrom<unknown>(
            null,
            "",
            "constructor",
            ".",
            ".toString",
            [],
            [null],
            {},
            { toString: 1 },
            [{ toString: 1 }],
            [[]],
        ),
    );
    for (const [name, documents] of Object.entries(structures)) {
        it(`values of the wrong kind: ${name}`, () =>
            fc.assert(
                fc.asyncProperty(fc.constantFrom(...placesIn(documents).map(({ keys }) => keys)), odd, (keys, value) =>
                    survives(toYamlStream(changed(documents, keys, value) as unknown[])),
                ),
                runs(100),
            ));
    }
});
