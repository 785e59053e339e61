import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { toYaml, toYamlStream } from "../../core/manifest";
import { checkArguments, resolveSettings } from "../../core/validate";
import { readAirship, readInputs, writeAirship } from "../../formats";
import { renderSite } from "../../formats/airship";
import { airshipDocument, networkData, writeAirshipRepository } from "../support/airship";
import { standard } from "../support/clusters";
import { scratchFolder } from "../support/folders";
import {
    exampleInput,
    linesOf,
    readFiles,
    refusal,
    sharedInput,
    skipWithoutShared,
    writeFiles,
} from "../support/inputs";

const repository = exampleInput("airship");
const [loneNetwork, addressBook] = [exampleInput("pair/network.yaml"), exampleInput("pair/addresses.yaml")];
const network = (data: object) => toYaml(airshipDocument("promenade/KubernetesNetwork/v1", "kubernetes-network", data));

describe("the public sites", { skip: skipWithoutShared }, () => {
    for (const name of ["aiab", "promenade-basic", "seaworthy", "stl1"]) {
        it(`renders ${name} as Deckhand does`, () => {
            const folder = sharedInput(`airship/${name}`);
            const expected = JSON.parse(fs.readFileSync(path.join(folder, "expected.json"), "utf8"));
            assert.deepEqual(renderSite([{ path: folder }], undefined, []).network?.value, expected);
        });
    }
});

describe("repositories and sites", () => {
    const north = {
        clusterName: "north",
        apiServers: ["10.0.5.11"],
        nodes: { "north-1": { role: "controller", address: "10.0.5.11" } },
        clusterDomainSuffix: "north.internal",
        podCidr: "172.24.0.0/14",
        serviceCidr: "172.21.0.0/20",
        dns: { serviceIp: "172.21.0.53", upstreamServers: ["192.0.2.53"] },
        apiServer: { serviceIp: "172.21.0.1", bindPort: 7443, localProxyPort: 7553 },
        etcd: { clientPort: 2479, localProxyPort: 2478 },
        host: {
            ntpServers: ["time.example.com"],
            hostsEntries: [{ ip: "192.0.2.80", names: ["registry", "registry.example.com"] }],
        },
        proxy: { url: "http://proxy.example.com:3128", noProxy: [".example.com"] },
    };

    it("gives every field its argument, from the repository or the site's folder", async () => {
        assert.deepEqual((await readAirship(repository, { site: "north" })).args, north);
        assert.deepEqual((await readAirship(path.join(repository, "site/north"))).args, north);
        assert.deepEqual(checkArguments(north).errors, []);
    });

    it("takes an empty proxy URL for none, even over an earlier input's", async () => {
        const { args } = await readInputs([...writeFiles({ a: "proxy: { url: 'http://p:1' }" }), repository], {
            site: "south",
        });
        assert.deepEqual([args.podCidr, args.proxy], ["100.96.0.0/16", undefined]);
    });

    it("asks which site is meant", async () => {
        assert.match(await refusal(readAirship(repository)), /Choose one with --site: north, south/);
        assert.match(
            await refusal(readAirship(repository, { site: "west" })),
            /no site west\. Choose from: north, south/,
        );
        assert.match(await refusal(readAirship(addressBook, { site: "west" })), /No input defines the site west/);
    });

    it("pools a site's repository with a global one, reading only what Pegleg reads", async () => {
        const [sites, global] = [scratchFolder(), scratchFolder()];
        fs.cpSync(path.join(repository, "site/north"), path.join(sites, "site/north"), { recursive: true });
        for (const name of ["global", "type"])
            fs.cpSync(path.join(repository, name), path.join(global, name), { recursive: true });
        const clash = network(networkData);
        writeFiles(
            {
                "type/other/n.yaml": clash,
                "global/.n.yaml": clash,
                "global/n.yml": clash,
                "tools/n.yaml": clash,
                "global/chart.yaml": "{{ x",
            },
            global,
        );
        fs.symlinkSync(".", path.join(global, "global/loop"));
        const { args, warnings } = await readAirship([sites, global]);
        assert.deepEqual(args, north);
        assert.match(linesOf(warnings), /n\.yml: Pegleg reads only \*\.yaml/);
    });

    it("warns of a site type and a document that a slip hides", async () => {
        const folder = scratchFolder();
        fs.cpSync(repository, folder, { recursive: true });
        fs.renameSync(path.join(folder, "type/rack"), path.join(folder, "type/racks"));
        writeFiles({ "global/a.yaml": network(networkData).replace("metadata:", "metdata:") }, folder);
        const lines = linesOf((await readAirship(folder, { site: "north" })).warnings);
        assert.match(lines, /site-definition\.yaml:\d+: site_type names no folder.*racks/);
        assert.match(lines, /a\.yaml:1: This document has no effect/);
    });

    it("refuses too much YAML before it parses any", async () => {
        const folder = scratchFolder();
        const text = `schema: [${",".repeat(1_100_000)}`;
        writeFiles({ "a.yaml": text, "b.yaml": text, "c.yaml": text }, folder);
        assert.match(await refusal(readAirship(folder)), /^[^\n]*more than 3000000 lines[^\n]*$/);
    });

    it("traces an argument through substitution and layering", async () => {
        const { originOf } = await readInputs([repository], { site: "north" });
        const lineAt = (argument: string) => {
            const [file = "", line] = originOf(argument)?.split(":") ?? [];
            return [
                path.relative(repository, file),
                fs.readFileSync(file, "utf8").split("\n")[Number(line) - 1]?.trim(),
            ];
        };
        assert.deepEqual(lineAt("podCidr"), ["site/north/addresses.yaml", "pod_cidr: 172.24.0.0/14"]);
        assert.deepEqual(lineAt("apiServer.bindPort"), ["global/addresses.yaml", "apiserver_port: 7443"]);
    });

    it("reads a generated repository through its whole chain", async () => {
        const folder = scratchFolder();
        writeAirshipRepository(folder, 0.2);
        assert.equal(resolveSettings((await readAirship(folder)).args).podCidr, networkData.kubernetes.pod_cidr);
    });
});

describe("a site's controllers", () => {
    const site = toYamlStream([
        airshipDocument("promenade/KubernetesNetwork/v1", "kubernetes-network", networkData),
        airshipDocument("pegleg/CommonAddresses/v1", "common-addresses", {
            calico: { ip_autodetection_method: "interface=bond0" },
            genesis: { hostname: "a", ip: "10.0.2.1" },
            masters: [{ hostname: "b" }, { hostname: "c" }],
        }),
        airshipDocument("drydock/Network/v1", "oob", { cidr: "10.0.1.0/24" }),
        airshipDocument("drydock/Network/v1", "calico", { cidr: "10.0.2.0/24" }),
        airshipDocument("drydock/BaremetalNode/v1", "b", {
            addressing: [{ address: "10.0.1.2" }, { address: "dhcp" }, { address: "10.0.2.2" }],
        }),
    ]);
    const addresses = (args: { nodes?: Record<string, { address?: string }> }) =>
        Object.entries(args.nodes ?? {}).map(([name, { address }]) => `${name}=${address}`);

    it("come from genesis, the masters and Drydock", async () => {
        const { args, warnings } = await readFiles({ site });
        assert.deepEqual(addresses(args), ["a=10.0.2.1", "b=10.0.2.2", "c=c"]);
        assert.equal(args.networkIpAutodetectionMethod, "interface=bond0");
        assert.match(linesOf(warnings), /gives c no address.*set nodes\.c\.address/);
    });

    it("are amended by another input that names one", async () => {
        const { args, warnings } = await readFiles({
            other: "apiServers: [vip]\nnodes: { c: { address: 10.0.2.3 } }",
            site,
        });
        assert.deepEqual(
            [args.apiServers, addresses(args), warnings],
            [["vip"], ["a=10.0.2.1", "b=10.0.2.2", "c=10.0.2.3"], []],
        );
    });

    it("are left out by null, which ends the warning", async () => {
        assert.match(
            linesOf((await readFiles({ site })).warnings),
            /c is a controller.*quorum.*no machine.*\{c: null\}/,
        );
        const { args, warnings } = await readFiles({ site, other: "apiServers: [vip]\nnodes: { c: null }" });
        assert.deepEqual([addresses(args), warnings], [["a=10.0.2.1", "b=10.0.2.2"], []]);
    });

    it("are not lost to a slip without a warning", async () => {
        for (const [masters, expected] of [
            [[{ hostnme: "b" }], /has no hostname/],
            [[{ hostname: "b", ipp: "10.0.2.2" }], /ipp has no effect.*mean ip\?/],
            [[{ hostname: "b" }, { hostname: "b" }], /b is also at/],
            [{ hostname: "b" }, /masters has no effect/],
        ] as const) {
            const book = toYaml(airshipDocument("pegleg/CommonAddresses/v1", "common-addresses", { masters }));
            assert.match(linesOf((await readFiles({ book })).warnings), expected);
        }
    });

    it("give way to another input's control plane", async () => {
        const { args, warnings } = await readFiles({
            site,
            other: "cni: cilium\nnodes: { x: { role: controller, address: 10.0.9.9 } }",
        });
        assert.deepEqual([addresses(args), args.networkIpAutodetectionMethod], [["x=10.0.9.9"], undefined]);
        assert.match(linesOf(warnings), /controllers are left out: a, b, c/);
    });

    it("are asked for, with the name and the API's address, where the documents lack them", async () => {
        const { args, explain } = await readInputs([loneNetwork, addressBook]);
        const lines = linesOf(checkArguments(args).errors.map(explain));
        for (const line of ["clusterName: NAME", "apiServers: [NAME_OR_ADDRESS]", "role: controller, address: ADDRESS"])
            assert.ok(lines.includes(line), lines);
    });
});

describe("a lone network document", () => {
    const text = fs.readFileSync(loneNetwork, "utf8");
    const gitDiff = (before: string, after: string) => {
        const [first = ""] = writeFiles({
            "old/network.yaml": before,
            "new/network.yaml": after,
            "new/README": "+++ x\n",
        });
        const cwd = path.dirname(path.dirname(first));
        if (!before) fs.rmSync(first);
        return spawnSync("git", ["diff", "--no-index", "--no-color", "--no-ext-diff", "old", "new"], {
            cwd,
            encoding: "utf8",
        }).stdout;
    };

    it("resolves against an address book in a second file, with no policy", async () => {
        const { args, warnings } = await readAirship([loneNetwork, addressBook]);
        assert.deepEqual([args.podCidr, args.dns, warnings], ["192.168.0.0/18", { serviceIp: "192.168.128.10" }, []]);
        assert.match(
            await refusal(readAirship(loneNetwork)),
            /^[^\n]*"kubernetes-network" cannot take \.dns from .*"common-addresses"[^\n]*$/,
        );
    });

    it("does so from a patch too", async () => {
        const expected = await readAirship([loneNetwork, addressBook]);
        const mail = `From 1234 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Add it\n\n---\n network.yaml | 30 +++\n\n${gitDiff("", text)}-- \n2.39.0\n`;
        const patches = [
            gitDiff("", text),
            gitDiff("", text.trimEnd()),
            gitDiff("# one\n\n# two\n", `# one\n\n# two\n${text}`),
            mail,
            mail.replaceAll("\n", "\r\n"),
        ];
        for (const patch of patches)
            assert.deepEqual(await readAirship([...writeFiles({ patch }), addressBook]), expected);
    });

    it("refuses a patch that only edits, or is cut short", async () => {
        assert.match(
            await refusal(readFiles({ p: gitDiff(text, text.replace("cleartext", "encrypted")) })),
            /adds no whole Airship document/,
        );
        assert.match(
            await refusal(readFiles({ p: gitDiff("", text).slice(0, -200) })),
            /^p:\d+: The last hunk is cut short/,
        );
    });

    it("is replaced by a later input's", async () => {
        const { args, warnings } = await readAirship([loneNetwork, ...writeFiles({ later: network(networkData) })]);
        assert.equal(args.podCidr, "10.64.0.0/16");
        assert.match(linesOf(warnings), /^later:1: .*takes the place of the one at/);
    });

    it("warns of what has no effect, and of names that only Airship serves", async () => {
        const checks = ["calico-etcd.kube-system.svc.cluster.local", "example.com"];
        const dns = { ...networkData.dns, bootstrap_validation_checks: checks };
        const { args, warnings } = await readFiles({
            n: network({ ...networkData, dns, etcd: { container_port: 2379, service_ip: "10.80.0.2" } }),
        });
        assert.deepEqual(args.dns?.validationChecks, checks);
        assert.match(
            linesOf(warnings),
            /^.*etcd\.service_ip is obsolete.*\n.*own charts serve calico-etcd.*\n.*would demand etcd\.haproxy_port.*$/,
        );
    });

    it("refuses a field that Promenade would", async () => {
        assert.match(
            await refusal(readFiles({ n: network({ dns: { cluster_domian: "a" } }) })),
            /^n:\d+: .*Did you mean dns\.cluster_domain\?/,
        );
    });
});

describe("writing", () => {
    it("refuses a service range that it cannot take the addresses from", async () => {
        assert.match(await refusal(() => writeAirship({ serviceCidr: "x" })), /^serviceCidr: must be an address range/);
    });

    it("fills in what Promenade demands, and lists what the documents cannot hold", async () => {
        const { text, warnings } = writeAirship({
            ...standard,
            proxy: { url: "http://u:p@proxy:1" },
            etcd: { prefix: "/x" },
        });
        const lines = linesOf(warnings);
        assert.match(lines, /cannot hold these.*clusterName, apiServers.*etcd\.prefix/);
        assert.match(lines, /kubernetes\.haproxy_port is left out/);
        assert.match(lines, /proxy\.url: .*credentials in the clear/);
        assert.doesNotMatch(lines, /podCidr|\.address/);
        const { args } = await readFiles({ text });
        assert.deepEqual([args.clusterDomainSuffix, args.apiServer?.bindPort], ["cluster.local", 6443]);
    });
});
