// The real scripts: between network namespaces with a real firewall, and with the real curl against servers on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { after, before, describe, it } from "node:test";
import { accessOf } from "../../../core/access";
import { visitScript } from "../../../core/boot/visit";
import { formatProblem } from "../../../core/problems";
import type { ClusterDescription } from "../../../core/settings";
import { resolveSettings } from "../../../core/validate";
import { preflight } from "../../../operations/preflight";
import { gatherFacts } from "../../../operations/preflight/facts";
import { judgeSources, sourceVariables } from "../../../operations/preflight/sources";
import type { Subject } from "../../../operations/preflight/subject";
import { eventually, run } from "../../support/control-plane";
import { scratchFolder, writeFiles } from "../../support/folders";
import { factsOf } from "../../support/machine-facts";
import { startNamespaceMachines } from "../../support/namespace-machines";
import { skipWithout, tool } from "../../support/tools";

const addresses = { c1: "192.0.2.11", c2: "192.0.2.12", w1: "192.0.2.21" };
const described = (changes: Partial<ClusterDescription>) =>
    resolveSettings({
        clusterName: "test",
        kubernetesVersion: "1.34.3",
        apiServers: [addresses.c1],
        nodes: {
            c1: { role: "controller", address: addresses.c1 },
            c2: { role: "controller", address: addresses.c2 },
            w1: { role: "worker", address: addresses.w1 },
        },
        ...changes,
    });

describe("preflight between machines", { skip: skipWithout("root", "unshare", "ip", "nft", "curl") }, () => {
    let network: Awaited<ReturnType<typeof startNamespaceMachines<keyof typeof addresses>>>;
    before(async () => void (network = await startNamespaceMachines(addresses)));
    after(() => network.stop());

    /** With these programs in place and no pull, nothing is asked of any server. */
    async function report(changes: Partial<ClusterDescription> = {}) {
        const binaries = scratchFolder();
        for (const name of ["kubelet", "kubectl", "containerd", "runc"]) {
            await run("install", ["-m755", "/bin/true", `${binaries}/${name}`]);
        }
        const settings = described({
            install: { kubernetes: "image", runtime: "image" },
            runtime: { pullPolicy: "Never" },
            paths: { binaries },
            ...changes,
        });
        const machines = Object.entries(network.machines).map(([name, { connection }]) => ({ name, connection }));
        const { errors, warnings } = await preflight({
            access: accessOf(settings),
            steps: [settings],
            machines: machines.map((machine) => ({ ...machine, state: "bare", changes: true })),
        });
        return { errors: errors.map(formatProblem), warnings: warnings.map(formatProblem) };
    }

    it("reads a machine's facts", async () => {
        const { c1 } = network.machines;
        c1.run("ip route add blackhole 10.9.0.0/16; ip route add default via 192.0.2.1; ip link set eth0 mtu 1400");
        const asked = { binaries: "/usr/local/bin", folders: ["/var/lib/none/yet"], programs: ["bash", "no-such"] };
        const facts = await gatherFacts(c1.connection, {
            ...asked,
            modules: ["no_such"],
            patterns: ["/run/sys*", "/no"],
        });
        c1.run("ip route delete default; ip link set eth0 mtu 1500");
        assert.ok(typeof facts !== "string", `${facts}`);
        assert.deepEqual(facts.addresses, [
            { address: addresses.c1, network: "192.0.2.0/24", device: "eth0", mtu: 1400 },
        ]);
        assert.ok(facts.routes.includes("10.9.0.0/16") && facts.clock.least <= 0.002 && facts.clock.most >= 0);
        const { hostname, defaultDevices, missingPrograms, missingModules, paths, disks } = facts;
        assert.deepEqual(
            [hostname, defaultDevices, missingPrograms, missingModules, paths, disks.map(({ mount }) => mount)],
            ["c1", ["eth0"], ["no-such"], ["no_such"], ["/run/systemd"], ["/var/lib"]],
        );
    });

    it("passes sound machines, and leaves no listener", async () => {
        const { errors, warnings } = await report();
        assert.deepEqual(errors, []);
        assert.deepEqual(
            warnings.filter((line) => /TCP|ports|look/.test(line)),
            [],
        );
        for (const machine of Object.values(network.machines)) assert.equal(machine.run("ss -Hltn"), "");
    });

    it("gives dropped, rejected and taken ports and another cluster's data in one report", async (t) => {
        const { c1, c2, w1 } = network.machines;
        const firewall = (machine: typeof c1, rule: string) => {
            machine.run(
                `${tool("nft")} -f -`,
                `table ip t { chain c { type filter hook input priority 0; ${rule}; }; }\n`,
            );
            t.after(() => machine.run(`${tool("nft")} delete table ip t`));
        };
        firewall(c1, `ip saddr ${addresses.w1} tcp dport 6443 drop`);
        firewall(c2, "tcp dport 2380 reject");
        c2.run("mkdir -p /var/lib/etcd/member");
        const squatter = w1.start("timeout", "60", "systemd-socket-activate", "-l", "0.0.0.0:10250", "sleep", "60");
        t.after(() => squatter.kill());
        await eventually("the listener", () => w1.run("ss -Hltn"));
        const { errors } = await report();
        const expected = [
            /^nodes\.c1: TCP 6443 \(Kubernetes API\) at 192\.0\.2\.11 does not answer from w1: open it/,
            /^nodes\.c2: has another cluster's \/var\/lib\/etcd\/member: remove/,
            /^nodes\.c2: TCP 2380 \(etcd peers\) at 192\.0\.2\.12 is rejected from c1: open it/,
            /^nodes\.w1: systemd-socket\S* listens on TCP 10250: stop it/,
        ];
        assert.equal(errors.length, expected.length, errors.join("\n"));
        expected.forEach((pattern, index) => assert.match(errors[index]!, pattern));
    });
});

describe("preflight's downloads and images", { skip: skipWithout("curl") }, () => {
    const asked: string[] = [];
    let host: string;
    const password = `Basic ${Buffer.from("robot:s3cret").toString("base64")}`;
    /** A mirror with a password that knows no HEAD, a registry that wants a token, and a proxy for both. */
    const server = http.createServer(({ method, url = "", headers }, response) => {
        asked.push(`${method} ${url}`);
        const answer = (status: number, more = {}, body = "") => void response.writeHead(status, more).end(body);
        if (url.includes("/files/")) {
            if (headers.authorization !== password) return answer(401);
            return method === "HEAD"
                ? answer(405)
                : answer(url.includes("runc.sha256sum") ? 404 : 200, {}, "x".repeat(1e5));
        }
        if (url.includes("/token?service=test&scope=repository")) return answer(200, {}, '{"token": "a.b-c"}');
        if (headers.authorization === "Bearer a.b-c") return answer(url.includes("/etcd/") ? 404 : 200);
        answer(401, {
            "WWW-Authenticate": `Bearer realm="http://${host}/token",service="test",scope="repository:x:pull"`,
        });
    });
    before(async () => {
        await once(server.listen(0, "127.0.0.1"), "listening");
        host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    });
    after(() => server.close());

    async function tried(changes: Partial<ClusterDescription>, files: Record<string, string> = {}, more = {}) {
        const folder = scratchFolder();
        writeFiles(folder, files);
        const settings = described({
            cni: "none",
            imageRegistry: host,
            runtime: { registryMirrors: { [host]: [`http://${host}`] } },
            install: { mirror: `http://robot:s3cret@${host}/files` },
            paths: { work: `${folder}/work`, binaries: `${folder}/bin` },
            ...changes,
        });
        const facts = factsOf("c1", addresses.c1);
        const subject: Subject = {
            name: "c1",
            role: "controller",
            state: "bare",
            changes: true,
            addresses: [],
            steps: [settings],
            facts,
        };
        const own = { CONTAINERD_SOCKET: `${folder}/none`, IMAGE_RECORDS: `${folder}/records`, ...more };
        const variables = { ...sourceVariables(subject, settings), ...own };
        asked.length = 0;
        const script = visitScript(["common.sh", "downloads.sh", "sources.sh"], variables, "try_sources");
        return judgeSources(subject, settings, await run("bash", ["-s"], script));
    }

    it("names only what is missing, with no password", async () => {
        const [download, image, ...rest] = await tried({});
        assert.match(download!.message, /^cannot download github\S+\/runc\.sha256sum \(HTTP 404\)/);
        // The registry itself speaks no TLS, so only its mirror has said no.
        assert.match(image!.message, /^may not be able to pull \S+\/etcd:\S+ \(HTTP 404, then curl's exit status 35\)/);
        assert.deepEqual([download!.fatal, image!.fatal, rest], [true, false, []]);
        assert.doesNotMatch(JSON.stringify([download, image]), /s3cret/);
    });

    it("does not ask for an image or a program that the machine has", async () => {
        const url = `dl.k8s.io/release/v1.34.3/bin/linux/${process.arch === "arm64" ? "arm64" : "amd64"}/kubelet`;
        const folder = scratchFolder();
        const stamp = await run("sha256sum", [], `${folder}/bin ${url} .sha256\n`);
        writeFiles(folder, { "bin/kubelet": "", "work/stamps/get-kubelet": stamp });
        const paths = { work: `${folder}/work`, binaries: `${folder}/bin` };
        assert.equal((await tried({ paths }, { records: `\0\x01${host}/etcd:3.6.5-0\0` })).length, 1);
        assert.deepEqual(
            ["/kubelet", "/etcd/", "/kubectl", "/pause/"].map((part) => asked.join().includes(part)),
            [false, false, true, true],
        );
    });

    it("goes through the proxy, and refuses a mirror that is not there", async () => {
        const changes = {
            install: { mirror: "http://robot:s3cret@127.0.0.1:1/files" },
            runtime: { pullPolicy: "Never" as const },
        };
        const [direct] = await tried(changes);
        assert.ok(direct!.fatal);
        assert.match(direct!.message, /\(no connection\)/);
        // Loopback bypasses a cluster's proxy, and is all that this test may name.
        const [proxied] = await tried({ ...changes, proxy: { url: `http://${host}` } }, {}, { DIRECT: "" });
        assert.match(proxied!.message, /^cannot download \S+runc\.sha256sum \(HTTP 404\)/);
        assert.ok(asked.every((line) => line.includes(" http://127.0.0.1:1/files/")));
    });
});
