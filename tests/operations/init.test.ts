import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, it } from "node:test";
import fc from "fast-check";
import { accessOf } from "../../core/access";
import { cidrsOverlap } from "../../core/network/cidr";
import { InvalidInputError } from "../../core/problems";
import type { ClusterDescription } from "../../core/settings";
import { checkArguments } from "../../core/validate";
import { readInputs } from "../../formats";
import { initCluster } from "../../operations/init";
import { chooseDescription } from "../../operations/init/choose";
import { parseHost } from "../../operations/init/hosts";
import { rangesIn, type SeenMachine } from "../../operations/init/network";
import { descriptionText } from "../../operations/init/text";
import type { Facts } from "../../operations/preflight/facts";
import { scratchFolder } from "../support/folders";
import { factsOf } from "../support/machine-facts";

type Given = Partial<ClusterDescription>;

const machinesOf = (count: number, more: (number: number) => Partial<Facts> = () => ({})): SeenMachine[] =>
    Array.from({ length: count }, (_, index) => {
        const address = `192.0.2.${index + 1}`;
        return { login: { host: address, user: "ops" }, facts: factsOf(`m${index + 1}`, address, more(index + 1)) };
    });
const on = (device: string, address: string, network = address.replace(/\d+$/, "0/24")) => ({
    device,
    address,
    network,
    mtu: 1450,
});
const chosen = (machines: SeenMachine[], given?: object) => chooseDescription(machines, given).description;
const each = (description: ClusterDescription, key: "role" | "address") =>
    Object.values(description.nodes ?? {}).map((node) => node[key]);

describe("init's choices", () => {
    const byte = fc.constantFrom(0, 2, 3, 4, 96, 244, 255);
    const range = fc.oneof(
        fc.tuple(byte, fc.constantFrom(16, 24)).map(([second, prefix]) => `10.${second}.0.0/${prefix}`),
        fc.constantFrom("10.0.0.0/8", "172.16.0.0/12", "10.96.0.0/12", "fd00:10::/32"),
    );
    const hostname = fc.oneof(
        fc.constantFrom("localhost", "a", "A.example.com", "node-2", "no", "1e3", "007", "constructor", ""),
        fc.string(),
    );
    const machine = fc.record({
        hostname,
        system: fc.string({ unit: "binary" }),
        routes: fc.array(range, { maxLength: 3 }),
        resolvers: fc.subarray(["10.244.0.2", "10.2.0.2", "169.254.169.254", "127.0.0.53"]),
        mtu: fc.constantFrom(1400, 1500, 9001, 65520),
        version: fc.constantFrom(1 as const, 2 as const),
        canWriteBinaries: fc.boolean(),
        port: fc.constantFrom(22, 7443, 7444),
        login: fc.record(
            { user: fc.constantFrom("ops", "root"), port: fc.constantFrom(22, 2222) },
            { requiredKeys: [] },
        ),
        by: fc.constantFrom("address", "alias", "outside"),
    });
    const given = fc.constantFrom<Given>(
        {},
        { cni: "cilium" },
        { cni: "none", kubernetesVersion: "1.34.3", install: { kubernetes: "image", runtime: "image" } },
        { ssh: { user: "admin", bastion: "jump" }, apiServers: ["api.example.com"] },
        { pools: { general: {} }, apiServer: { bindPort: 7443 } },
    );
    const network = fc.constantFrom("10.244.0.", "10.96.7.", "192.168.1.", "198.51.100.", "2001:db8::");

    it("are valid without a warning, clash with nothing, reach each machine, and are read back from their text", async () => {
        const file = `${scratchFolder()}/cluster.yaml`;
        const property = fc.asyncProperty(
            fc.array(machine, { minLength: 1, maxLength: 6 }),
            network,
            given,
            async (drawn, prefix, args) => {
                const machines = drawn.map(
                    ({ hostname, login, by, mtu, version, port, ...more }, index): SeenMachine => {
                        const address = `${prefix}${index + 1}`;
                        const addresses = [
                            {
                                address,
                                network: prefix.includes(":") ? `${prefix}/64` : `${prefix}0/24`,
                                device: "eth0",
                                mtu,
                            },
                        ];
                        const host = { address, alias: `alias_${index}`, outside: `203.0.113.${index + 1}` }[by];
                        const facts = {
                            ...more,
                            addresses,
                            cgroups: { version, controllers: [] },
                            listeners: [{ address: "*", port }],
                        };
                        return { login: { ...login, host }, facts: factsOf(hostname, address, facts) };
                    },
                );
                const { description, names } = chooseDescription(machines, args);
                const { settings, errors, warnings } = checkArguments(description);
                assert.deepEqual([errors, warnings], [[], []]);

                const used = rangesIn(
                    machines.flatMap(({ facts }) => [...facts.routes, ...facts.resolvers, facts.addresses[0]!.network]),
                );
                for (const own of rangesIn([settings!.podCidr, settings!.serviceCidr]))
                    assert.ok(!used.some((other) => cidrsOverlap(own, other)));
                assert.ok(
                    drawn.every(
                        ({ port, mtu }) =>
                            port !== settings!.apiServer.localProxyPort && (description.networkMtu ?? 0) <= mtu,
                    ),
                );
                const { nodes } = accessOf(settings!);
                assert.deepEqual(
                    names.map((name) => nodes[name]!.login),
                    machines.map(({ login }) => ({ ...args.ssh, ...login })),
                );
                assert.equal(
                    each(description, "role").filter((role) => role === "controller").length,
                    machines.length < 3 ? 1 : 3,
                );

                const notes = Object.fromEntries(names.map((name, index) => [`nodes.${name}`, drawn[index]!.system]));
                fs.writeFileSync(file, descriptionText(description, notes));
                const read = await readInputs([file]);
                assert.deepEqual([JSON.parse(JSON.stringify(read.args)), read.warnings], [description, []]);
            },
        );
        await fc.assert(property, { seed: 12, numRuns: 40 });
    });

    it("let controllers run pods only where there is no worker", () => {
        assert.deepEqual(chosen(machinesOf(3)).nodes?.m1?.taints, []);
        assert.equal(chosen(machinesOf(4)).nodes?.m1?.taints, undefined);
        assert.equal(chosen(machinesOf(3), { pools: { general: {} } }).nodes?.m1?.taints, undefined);
    });

    it("prefer a shared private network to the public one, a hypervisor's NAT and Docker's bridge", () => {
        const machines = machinesOf(2, (n) => ({
            addresses: [
                on("docker0", `172.17.0.${n}`),
                on("eth0", "10.0.2.15"),
                on("eth1", `192.0.2.${n}`),
                on("eth2", `10.9.0.${n}`),
            ],
        }));
        const description = chosen(machines);
        assert.deepEqual(each(description, "address"), ["10.9.0.1", "10.9.0.2"]);
        assert.deepEqual([description.apiServersExternal, description.networkMtu], [["192.0.2.1"], 1450]);
        assert.deepEqual(each(chosen(machines, { nodeCidrs: ["192.0.2.0/24"] }), "address"), [
            "192.0.2.1",
            "192.0.2.2",
        ]);
    });

    it("follow the given roles, names and ranges", () => {
        const nodes = { m4: { role: "controller" }, edge: { address: "192.0.2.2", labels: { a: "b" } } };
        const description = chosen(machinesOf(4), { nodes, serviceCidr: "10.244.0.0/20" });
        assert.deepEqual(Object.keys(description.nodes!), ["m1", "edge", "m3", "m4"]);
        assert.deepEqual(each(description, "role"), ["worker", "worker", "worker", "controller"]);
        assert.deepEqual([description.apiServers, description.podCidr], [["192.0.2.4"], "10.2.0.0/16"]);
        const both = machinesOf(1, () => ({
            addresses: [on("eth0", "192.0.2.1"), on("eth0", "2001:db8::1", "2001:db8::/64")],
        }));
        const dual = checkArguments(chosen(both, { podCidr: "10.8.0.0/16,fd00:8::/56" }));
        assert.deepEqual([dual.settings?.nodes.m1?.address, dual.warnings], ["192.0.2.1,2001:db8::1", []]);
    });

    it("keep the metadata address open where it is the name server", () => {
        assert.deepEqual(chosen(machinesOf(1)).blockedMetadataCidrs, ["169.254.169.254/32"]);
        assert.equal(chosen(machinesOf(1, () => ({ resolvers: ["169.254.169.254"] }))).blockedMetadataCidrs, undefined);
    });

    it("fail, with every problem, where no network fits", () => {
        const routes = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"];
        const machines = machinesOf(2, (n) => (n === 1 ? { routes } : { addresses: [] }));
        assert.throws(
            () => chosen(machines),
            /3 problems[^]*podCidr: [^]*serviceCidr: [^]*nodes\.m2: has no IPv4 address/,
        );
        assert.equal(chosen(machinesOf(1, () => ({ routes: ["0.0.0.0/1", "128.0.0.0/1"] }))).podCidr, "10.244.0.0/16");
    });
});

describe("init's input", () => {
    it("reads hosts", () => {
        assert.deepEqual(["my_alias", "a@b.example@h:2222", "fd00::1", "u@[fd00::1]:22", "[fd00::1]"].map(parseHost), [
            { host: "my_alias" },
            { host: "h", user: "a@b.example", port: 2222 },
            { host: "fd00::1" },
            { host: "fd00::1", user: "u", port: 22 },
            { host: "fd00::1" },
        ]);
        for (const text of ["", "-V", "u@-V", "-u@h", "@h", "h:", "h:0", "h:70000", "a b", "ssh://h", "a,b"])
            assert.equal(parseHost(text), undefined, text);
    });

    it("is refused whole, before any machine is asked", async () => {
        const folder = scratchFolder();
        const [output, from] = [`${folder}/cluster.yaml`, `${folder}/from.yaml`];
        fs.writeFileSync(output, "mine");
        fs.writeFileSync(from, "cni: flannel\nssh: { port: 0 }\n");
        const sshCommand = `touch ${folder}/asked; false`;
        await assert.rejects(
            initCluster({ hosts: ["h", "u:s3cret@h"], output, from, name: "a b", sshCommand }),
            (error) => {
                assert.ok(error instanceof InvalidInputError);
                assert.match(error.message, /5 problems[^]*hosts\[1\][^]*--output: .* exists[^]*--name/);
                assert.doesNotMatch(error.message, /s3cret/);
                return true;
            },
        );
        await assert.rejects(initCluster({ hosts: [], output: `${folder}/no/c.yaml` }), /hosts: is empty[^]*no folder/);
        assert.deepEqual(
            [fs.readdirSync(folder).sort(), fs.readFileSync(output, "utf8")],
            [["cluster.yaml", "from.yaml"], "mine"],
        );
    });
});
