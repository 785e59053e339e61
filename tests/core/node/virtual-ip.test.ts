// tests/real/slow/virtual-ip.test.ts has the real keepalived, and the lab the whole node.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { issuerInput } from "../../../core/deployment/issuer-input";
import { inventory } from "../../../core/joining/inventory";
import { nodeDescriber, restartMarks } from "../../../core/node/describe";
import { keepalivedPaths, keepalivedUnit, virtualRouterId } from "../../../core/node/virtual-ip";
import { certificateTable } from "../../../core/pki/table";
import { formatProblem } from "../../../core/problems";
import { noProxy } from "../../../core/proxy";
import { firewallOpenings } from "../../../core/report/firewall";
import { nodeMachine } from "../../../core/settings/machine";
import { checkArguments, checkPartial, unknownValue } from "../../../core/validate";
import { chooseDescription } from "../../../operations/init/choose";
import { descriptionText } from "../../../operations/init/text";
import { settingsOf, standard } from "../../support/clusters";
import { scratchFolder } from "../../support/folders";
import { factsOf } from "../../support/machine-facts";
import { scriptIn, writtenFiles } from "../../support/rendered";
import { skipWithout, tool } from "../../support/tools";
import { cluster, runInRelease, runProgram, runShellApart, unpackRelease } from "./support";

const virtualIp = "10.0.1.200";
const apiServer = { virtualIp };
const withNode = (name, node) => ({ ...standard.nodes, [name]: { ...standard.nodes[name], ...node } });

describe("a virtual IP", () => {
    const settings = settingsOf({ apiServer });
    const made = cluster({ apiServer });

    it("is in each API server's certificate and no other, is refused to kubelets, and bypasses the proxy", () => {
        const rows = certificateTable(settings).filter(({ ipAddresses }) => ipAddresses.includes(virtualIp));
        assert.deepEqual(
            rows.map(({ name }) => name),
            ["apiserver-cp-1", "apiserver-cp-2", "apiserver-cp-3"],
        );
        assert.match(inventory(settings).data.lines, /^reserved 10\.0\.1\.200$/m);
        assert.ok(noProxy(settings).includes(virtualIp));
    });

    it("leaves those certificates open in a preview that does not know it", () => {
        const { shape, errors, warnings } = checkPartial({
            ...standard,
            nodeCidrs: ["10.0.1.0/24"],
            apiServer: { virtualIp: unknownValue },
        });
        assert.deepEqual(
            [...errors, ...warnings].filter(({ path }) => path.includes("virtualIp")),
            [],
        );
        const { rows } = issuerInput({ settings: shape, warnings, unknown: ["apiServer.virtualIp"] });
        assert.deepEqual([rows["apiserver-cp-1"], rows.admin?.name], [undefined, "admin"]);
    });

    it("needs VRRP between controllers, if there are several", () => {
        const vrrp = (changes) =>
            firewallOpenings(settingsOf(changes)).filter(({ port }) => port === "IP protocol 112");
        assert.deepEqual(
            vrrp({ apiServer }).map(({ from, to }) => [from, to]),
            [["controllers", "controllers"]],
        );
        assert.deepEqual([...vrrp({}), ...vrrp({ apiServer, nodes: { "cp-1": standard.nodes["cp-1"] } })], []);
    });

    it("has a router ID that follows from its last byte", () => {
        const ids = ["10.0.1.200", "10.0.1.0", "fd00::1:1c8", "fd00:1::"].map((address) => virtualRouterId(address));
        assert.deepEqual([...ids, virtualRouterId(virtualIp, 3)], [200, 255, 200, 255, 3]);
    });

    it("is claimed by no two controllers at the same moment", async () => {
        const { node } = await made;
        const priorities = ["cp-1", "cp-2", "cp-3"].map(
            (name) => /^priority=(\d+)$/m.exec(writtenFiles(node(name).cloudInit)[keepalivedPaths.controllers])[1],
        );
        assert.equal(new Set(priorities).size, 3);
    });

    it("is in no worker's files, and costs a cluster without one nothing", async () => {
        assert.doesNotMatch(scriptIn((await made).node("worker-1").installScript), /keepalived/);
        assert.doesNotMatch((await cluster()).node("cp-1").installScript, /keepalived/);
    });

    it("restarts keepalived alone for another router ID or interface, and not for another controller", async () => {
        const { secrets } = await made;
        const marks = (changes) => {
            const changed = settingsOf({ apiServer, ...changes });
            return restartMarks(nodeDescriber(changed, secrets)(nodeMachine(changed, "cp-1")));
        };
        const restarted = (changes) =>
            Object.keys(marks({})).filter((name) => marks({})[name] !== marks(changes)[name]);
        for (const more of [{ virtualIpRouterId: 1 }, { virtualIpInterface: "eth1" }]) {
            assert.deepEqual(restarted({ apiServer: { virtualIp, ...more } }), ["keepalived"]);
        }
        assert.equal(marks({ nodes: withNode("cp-3", { address: "10.0.1.19" }) }).keepalived, marks({}).keepalived);
    });

    it(
        "has a unit and a check that their validators accept",
        { skip: skipWithout("systemd-analyze", "shellcheck") },
        async () => {
            const [files, cwd] = [writtenFiles((await made).node("cp-1").cloudInit), scratchFolder()];
            for (const [file, program, ...args] of [
                [`/etc/systemd/system/${keepalivedUnit}.service`, "systemd-analyze", "verify", "--recursive-errors=no"],
                [keepalivedPaths.check, "shellcheck"],
            ]) {
                writeFileSync(path.join(cwd, path.basename(file)), files[file]);
                const { status, output } = runProgram(tool(program), [...args, `./${path.basename(file)}`], { cwd });
                assert.deepEqual([status, output], [0, ""]);
            }
        },
    );

    it(
        "is waited for, unless in an update its holder listens on another port",
        { skip: skipWithout("unshare", "ip", "curl") },
        () => {
            const answers = (before, more = "") =>
                runShellApart(
                    `systemctl() { echo MainPID=1; }; sleep() { :; }; tls_curl() { curl -sSf --noproxy '*' "\${@:4}"; }
                ${more}; virtual_ip_answers`,
                    { before, virtual_api: `https://${virtualIp}:6443`, CERT: "", KEY: "", PKI: "" },
                );
            const held = `ip address add ${virtualIp}/32 dev lo`;
            assert.equal(answers("format=2", held).status, 0);
            for (const { status, output } of [answers("", held), answers("format=2", ":")]) {
                assert.equal(status, 1);
                assert.match(output, /^curl: \(7\)/);
            }
        },
    );

    it("is not taken for the address of a controller whose name resolves to it too", async () => {
        const nodes = {
            ...withNode("cp-1", { address: "cp-1.example.com" }),
            "cp-2": { role: "controller", address: "cp-2.example.com" },
        };
        const release = unpackRelease((await cluster({ apiServer, nodes })).node("cp-1").installScript);
        const machine = `getent() { case $2 in
                cp-1.*) printf '%s STREAM\\n' ${virtualIp} 10.0.1.31 ;;
                *) return 2 ;;
            esac; }
            ip() { [ "\${*: -1}" = 10.0.1.31 ] && echo "2: bond0 inet 10.0.1.31/24"; }
            kube() { echo 10.0.1.31 fd00::14 10.0.1.14; }; put_file() { cat; }; say() { echo "$*"; }
            set -euo pipefail; write_node_ip; load_virtual_ip; describe_machine`;
        const { stdout, output } = runInRelease(release, machine);
        assert.equal(
            stdout,
            "NODE_IP=10.0.1.31\ninterface bond0\npriority 110\nunicast_src_ip 10.0.1.31\nunicast_peer {\n10.0.1.13\n10.0.1.14\n}\n",
        );
        assert.match(output, /Warning: cp-2\.example\.com has no IPv4 address/);
    });
});

describe("the rules of a virtual IP", () => {
    const at = (address, more = {}) => ({ apiServer: { virtualIp: address, ...more } });
    const cases = [
        [{ apiServer, apiServers: [virtualIp] }],
        [at("10.0.1.200/24"), /^error apiServer\.virtualIp: .*IP address/],
        ...["127.0.0.2", "224.0.0.18", "169.254.1.1", "0.0.0.0"].map((it) => [
            at(it),
            /^error .*no address that another/,
        ]),
        [at("10.2.0.5"), /^error .*inside podCidr/],
        [at("10.3.0.5"), /^error .*inside serviceCidr/],
        [at("10.0.1.12"), /^error nodes\.cp-2\.address: is apiServer\.virtualIp/],
        [{ apiServer, nodes: withNode("cp-1", { ssh: { host: virtualIp } }) }, /^error nodes\.cp-1\.ssh\.host/],
        [at("fd00::10"), /^(error nodes\.cp-\d\.address: has no IPv6 address.*\n?){3}$/],
        [{ ...at("10.9.0.1"), nodeCidrs: ["10.0.1.0/24"] }, /^warning .*outside nodeCidrs/],
        [
            { apiServer, apiServers: [virtualIp], externalApiserverPort: 443 },
            /^error externalApiserverPort.*forwards no port/,
        ],
        [{ apiServer, nodes: {}, pools: {}, etcdServers: ["10.0.1.11"] }, /^warning .*no controller to run keepalived/],
        [at(virtualIp, { virtualIpInterface: "eth0 }" }), /^error apiServer\.virtualIpInterface/],
        [at(virtualIp, { virtualIpRouterId: 0 }), /^error apiServer\.virtualIpRouterId/],
        [at(undefined, { virtualIpRouterId: 5 }), /^warning .*no effect, because apiServer\.virtualIp is not set/],
    ];
    for (const [changes, expected = /^$/] of cases) {
        it(`${JSON.stringify(changes).slice(0, 120)}`, () => {
            const { errors, warnings } = checkArguments({ ...standard, ...changes });
            const lines = [
                ...errors.map((it) => `error ${formatProblem(it)}`),
                ...warnings.map((it) => `warning ${formatProblem(it)}`),
            ];
            assert.match(lines.filter((line) => /virtual/i.test(line)).join("\n"), expected);
        });
    }
});

describe("init and a virtual IP", () => {
    /** The first machine lists the address before its own, and was reached by it. */
    function machines(network) {
        return ["10.0.1.11", "10.0.1.12", "10.0.1.13"].map((address, index) => {
            const facts = factsOf(`m${index}`, address);
            if (index === 0) facts.addresses.unshift({ address: virtualIp, network, device: "eth0", mtu: 1500 });
            return { login: { host: index === 0 ? virtualIp : address }, facts };
        });
    }

    it("puts a given one into apiServers, and takes it for no machine's address or login", () => {
        const { description } = chooseDescription(machines("10.0.1.0/24"), { apiServer });
        assert.deepEqual(
            [description.apiServers, description.nodes.m0.address, description.nodes.m0.ssh],
            [[virtualIp], "10.0.1.11", undefined],
        );
        assert.deepEqual(checkArguments(description).errors, []);
        assert.doesNotMatch(descriptionText(description), /virtual-ip\.md/);
    });

    it("passes over an address that looks like one, and suggests one to several controllers", () => {
        const seen = machines(`${virtualIp}/32`);
        const { description } = chooseDescription(seen);
        assert.equal(description.nodes.m0.address, "10.0.1.11");
        assert.match(descriptionText(description), /^#.*apiServer\.virtualIp/m);
        assert.doesNotMatch(descriptionText(chooseDescription(seen.slice(1)).description), /virtualIp/);
    });
});
