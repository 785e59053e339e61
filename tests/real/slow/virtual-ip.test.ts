// The real keepalived on our configuration and our check, between network namespaces. Only /readyz is a stand-in.
import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { accessOf } from "../../../core/access";
import { keepalivedPaths } from "../../../core/node/virtual-ip";
import { formatProblem } from "../../../core/problems";
import { shellQuote } from "../../../core/shell";
import { preflight } from "../../../operations/preflight";
import { cluster, unpackRelease } from "../../core/node/support";
import { startNamespaceMachines } from "../../support/namespace-machines";
import { skipWithout, tool } from "../../support/tools";

// In a tie the higher address wins, so the newcomer has the lowest.
const addresses = { c1: "192.0.2.11", c2: "192.0.2.12", c3: "192.0.2.13", added: "192.0.2.5" };
const inIpv6 = (address) => `2001:db8::${address.split(".")[3]}`;

/** Answers as /run/readyz says, in the words of the real API server. */
const readyz = `const fs = require("fs"), [cert, key] = process.argv.slice(1).map((file) => fs.readFileSync(file));
    require("https").createServer({ cert, key }, (_, response) => {
        const failed = fs.readFileSync("/run/readyz", "utf8").trim();
        response.writeHead(failed ? 500 : 200).end(failed ? "[+]ping ok\\n[-]" + failed + " failed: reason withheld\\n" : "ok");
    }).listen(6443, "127.0.0.1", () => console.log("up"));
    process.stdin.on("end", () => process.exit()).resume();`;

function site(virtualIp) {
    const children = new Set<ReturnType<typeof start>>();
    const daemons = new Map();
    let network;
    const start = (name, ...words) => {
        const child = network.machines[name].start(...words);
        children.add(child);
        return child.on("exit", () => children.delete(child));
    };
    const describeCluster = (names, apiServer = {}, more = {}) => {
        const own = (name) =>
            virtualIp.includes(":") ? `${addresses[name]},${inIpv6(addresses[name])}` : addresses[name];
        const nodes = Object.fromEntries(names.map((name) => [name, { role: "controller", address: own(name) }]));
        const base = { clusterName: "test", kubernetesVersion: "1.34.3", apiServers: [virtualIp], cni: "none" };
        return cluster({ apiServer: { virtualIp, ...apiServer }, nodes, ...more }, base);
    };
    const holders = () =>
        Object.keys(addresses).filter((name) => network.machines[name].run(`ip -o address show up to ${virtualIp}`));

    before(async () => {
        network = await startNamespaceMachines(addresses);
        for (const [name, address] of Object.entries(addresses)) {
            network.machines[name].run(`ip address add ${inIpv6(address)}/64 dev eth0 nodad
                mkdir /run/upper /run/work; : >/run/readyz
                mount -t overlay overlay -o lowerdir=/etc,upperdir=/run/upper,workdir=/run/work /etc`);
        }
    });
    after(async () => {
        await Promise.all([...children].map((child) => child.kill() && once(child, "exit")));
        network.stop();
    });

    return {
        machine: (name) => network.machines[name],
        describeCluster,
        holders,
        /** Starts or reloads keepalived with these files. `running` are the controllers that the API lists. */
        async give(name, { node }, running = []) {
            const release = shellQuote(unpackRelease(node(name).installScript));
            const machine = `kube() { echo ${running.map((it) => addresses[it]).join(" ")}; }
                set -euo pipefail; load_virtual_ip; describe_machine`;
            const config = `--use-file=${keepalivedPaths.config}`;
            network.machines[name].run(`cp -r --preserve=mode ${release}/files/etc/kubernetes /etc/
                bash ${release}/run eval ${shellQuote(machine)} >${keepalivedPaths.resolved}
                ${tool("keepalived")} --config-test ${config}`);
            if (daemons.has(name)) return void daemons.get(name).kill("SIGHUP");
            const leaf = ["crt", "key"].map((end) => `/etc/kubernetes/pki/apiserver-${name}.${end}`);
            await once(start(name, process.execPath, "-e", readyz, ...leaf).stdout, "data");
            daemons.set(name, start(name, tool("keepalived"), "--dont-fork", "--vrrp", "--no-syslog", config));
        },
        stop: (name) => daemons.get(name).kill() && once(daemons.get(name), "exit"),
        /** Waits for exactly one holder that fits, which must then stay so for `seconds`. Gives it, and the wait. */
        async settle(fits: (name: string) => boolean = () => true, seconds = 3) {
            const began = Date.now();
            let now = holders();
            for (; !(now.length === 1 && fits(now[0])); now = holders()) {
                assert.ok(Date.now() - began < 30_000, `its holders are: ${now}`);
                await sleep(100);
            }
            const waited = (Date.now() - began) / 1000;
            for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(250))
                assert.deepEqual(holders(), now);
            return { holder: now[0], waited };
        },
    };
}

const skip = skipWithout("root", "unshare", "ip", "curl", "keepalived");

describe("keepalived on an IPv4 address", { skip }, () => {
    const virtualIp = "192.0.2.200";
    const { machine, describeCluster, holders, give, stop, settle } = site(virtualIp);
    const three = ["c1", "c2", "c3"];
    const readiness = (name, failed) => machine(name).run(`echo ${failed} >/run/readyz`);

    /** What preflight says of the address. With these arguments it asks no server for anything. */
    async function findings(apiServer = {}) {
        const offline = { install: { kubernetes: "image", runtime: "image" }, runtime: { pullPolicy: "Never" } };
        const { settings } = await describeCluster(three, apiServer, offline);
        const machines = three.map((name) => ({
            name,
            connection: machine(name).connection,
            state: "bare",
            changes: true,
        }));
        const { errors, warnings } = await preflight({ access: accessOf(settings), steps: [settings], machines });
        const about = (problems) =>
            problems.map(formatProblem).filter((line) => /virtualIp|192\.0\.2\.200|hold/.test(line));
        return { errors: about(errors), warnings: about(warnings) };
    }

    it("passes preflight while nobody has it, and not while a stranger or one of the machines does", async () => {
        assert.deepEqual(await findings(), { errors: [], warnings: [] });
        for (const [name, words] of [
            ["added", /in use, by the machine with the MAC address \w\w:/],
            ["c2", /in use, on c2/],
        ]) {
            machine(name).run(`ip address add ${virtualIp}/32 dev eth0`);
            const { errors } = await findings();
            machine(name).run(`ip address delete ${virtualIp}/32 dev eth0`);
            assert.equal(errors.length, 3, `${errors}`);
            for (const error of errors) assert.match(error, words);
        }
        assert.match((await findings({ virtualIpInterface: "eth7" })).errors[0], /has no interface eth7/);
        assert.match((await findings({ virtualIp: "198.51.100.7" })).warnings[0], /whose network does not have it/);
    });

    it("is taken by a sole controller only once its API is ready", async () => {
        readiness("c1", "etcd");
        await give("c1", await describeCluster(["c1"]));
        await sleep(5000);
        assert.deepEqual(holders(), []);
        readiness("c1", "");
        await settle((name) => name === "c1");
    });

    it("has one holder while controllers join that the first does not know, and stays there when it learns of them", async () => {
        const files = await describeCluster(three);
        for (const name of ["c2", "c3"]) await give(name, files);
        const { holder } = await settle((name) => name !== "c1");
        for (const name of three) await give(name, files, ["added"]);
        assert.equal((await settle(undefined, 4)).holder, holder);
        for (const name of three) await give(name, files);
        assert.deepEqual(await findings(), { errors: [], warnings: [] });
    });

    it("leaves an API server that shuts down before that stops listening, and does not come back", async () => {
        const [holder] = holders();
        readiness(holder, "shutdown");
        const moved = await settle((name) => name !== holder, 0);
        assert.ok(moved.waited < 5, `${moved.waited} s`);
        readiness(holder, "");
        assert.equal((await settle(undefined, 5)).holder, moved.holder);
    });

    it("stays through a second of a failing etcd, and not for good", async () => {
        const [holder] = holders();
        machine(holder).run("echo etcd >/run/readyz; sleep 1.2; : >/run/readyz");
        assert.equal((await settle()).holder, holder);
        readiness(holder, "etcd");
        await settle((name) => name !== holder, 0);
        readiness(holder, "");
    });

    it("has one holder all through the replacement of a controller in one edit", async () => {
        const files = await describeCluster(["c1", "c2", "added"]);
        // Until the last holder's priority has fallen.
        await settle(undefined, 6);
        await give("added", files, three);
        await settle((name) => name === "added", 7);
        for (const name of ["c1", "c2", "added"]) await give(name, files, Object.keys(addresses));
        assert.equal((await settle()).holder, "added");
        await stop("c3");
        await stop("added");
        await settle((name) => ["c1", "c2"].includes(name));
    });
});

describe("keepalived on an IPv6 address", { skip }, () => {
    const virtualIp = "2001:db8::200";
    const { machine, describeCluster, give, stop, settle } = site(virtualIp);

    it("moves it, and never takes it as the source of a connection", async () => {
        const files = await describeCluster(["c1", "c2"], { virtualIpInterface: "eth0", virtualIpRouterId: 9 });
        for (const name of ["c1", "c2"]) await give(name, files);
        const { holder } = await settle();
        assert.match(
            machine(holder).run("ip -6 route get 2001:db8::201"),
            new RegExp(`src ${inIpv6(addresses[holder])} `),
        );
        await stop(holder);
        await settle((name) => name !== holder);
    });
});
