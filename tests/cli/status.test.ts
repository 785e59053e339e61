import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import net from "node:net";
import path from "node:path";
import { describe, it } from "node:test";
import { statusReport } from "../../cli/status";
import { clientWithin } from "../../api/client";
import { parseScript, readFolder } from "../../operations/status/folder";
import { judgeFiles } from "../../operations/status/judge/files";
import { bootFileRenderer } from "../../core/boot";
import { unpack } from "../release/stored";
import { opensslCa } from "../support/certificates";
import { clusterOf, freePort } from "../support/control-plane";
import { scratchFolder, writeFiles } from "../support/folders";

const day = 86400_000;

/** A folder whose certificates were issued some days ago, and whose API is at a loopback port. It names no etcd. */
async function folder(age: number, changes = {}, port = 1) {
    const { assets } = await clusterOf(changes, new Date(Date.now() - age * day));
    const dir = scratchFolder();
    writeFiles(dir, {
        ...Object.fromEntries(Object.entries(assets).filter(([name]) => name.startsWith("tls/"))),
        "auth/kubeconfig": assets["auth/kubeconfig"]!.replace("api.example.com:6443", `127.0.0.1:${port}`),
    });
    return dir;
}

function command(...args: string[]) {
    const main = path.resolve(__dirname, "../../dist/cli/main.js");
    return spawnSync(process.execPath, [main, "status", ...args], { encoding: "utf8" });
}

const offline = (assetDir: string, options = {}) =>
    statusReport({ assetDir, offline: true, timeout: "5", ...options }, new Date());

describe("status", () => {
    it("exits 0, 1 and 2 as the certificates age", async () => {
        for (const [age, code, heading] of [
            [0, 0, "OK"],
            [340, 1, "WARNING: certificates"],
            [360, 2, "CRITICAL: certificates"],
            [400, 2, "CRITICAL: certificates"],
        ] as const) {
            const { status, stdout } = command("--asset-dir", await folder(age), "--offline");
            assert.deepEqual([status, stdout.split("\n")[0]], [code, heading]);
            assert.match(stdout, age > 365 ? /admin +\S+ +expired 3[45] days ago/ : /admin +\S+ +expires in \d+ days/);
        }
    });

    it("exits 3 when it cannot look, also in JSON", async () => {
        const empty = command(scratchFolder(), "--json");
        assert.deepEqual([empty.status, JSON.parse(empty.stdout).status], [3, "unknown"]);
        assert.match(empty.stdout, /--asset-dir/);
        assert.equal(command("--ofline").status, 3);
        assert.match(command(await folder(0), "--timeout", "soon").stdout, /^UNKNOWN[^]*--timeout takes a number/);
    });

    it("exits 2 when the API is down, and still lists the certificates without any key", async () => {
        const { status, stdout } = command(await folder(0, {}, await freePort()), "--json");
        const { certificates, checks } = JSON.parse(stdout);
        assert.equal(status, 2);
        assert.match(checks[0].message, /cannot be reached: .*ECONNREFUSED/);
        assert.ok(certificates.some(({ name }: { name: string }) => name === "apiserver-cp-1"));
        assert.doesNotMatch(stdout, /BEGIN|LS0t/);
    });

    it("gives up on a server that never answers", async (t) => {
        const port = await freePort();
        const silent = net.createServer((socket) => socket.resume()).listen(port, "127.0.0.1");
        t.after(() => silent.close());
        await once(silent, "listening");
        const { checks } = await statusReport({ assetDir: await folder(0, {}, port), timeout: "0.2" }, new Date());
        assert.match(checks[0]!.message, /no answer in 0.2 s/);
    });

    it("raises no alarm for a fresh short-lived certificate, unless told to", async () => {
        const dir = await folder(0, { certsValidityPeriodHours: 72 });
        assert.equal((await offline(dir)).status, "ok");
        assert.equal((await offline(dir, { warnDays: "5" })).status, "warning");
        assert.equal((await offline(dir, { criticalDays: "5" })).status, "critical");
    });

    it("lists a CA once, and a second one that only a bundle holds", async () => {
        const dir = await folder(0);
        const { assets } = await clusterOf();
        writeFiles(dir, { "tls/ca-bundle.crt": assets["tls/ca.crt"]!, "tls/scheduler.crt": "damaged" });
        const { status, certificates } = await offline(dir);
        assert.deepEqual(
            certificates.map(({ name }) => name).filter((name) => /^ca\b/.test(name)),
            ["ca", "ca-bundle#1"],
        );
        assert.deepEqual(
            [status, certificates.find(({ name }) => name === "scheduler")?.status],
            ["unknown", "unknown"],
        );
    });

    it("does not quote a damaged kubeconfig", async () => {
        const dir = await folder(0);
        writeFiles(dir, { "auth/kubeconfig": "users: [token: hunter2\n" });
        const { status, stdout, stderr } = command(dir);
        assert.equal(status, 3);
        assert.doesNotMatch(stdout + stderr, /hunter2/);
    });

    it("blames a kubeconfig's damaged certificate on the file, not on the cluster", async () => {
        const assetDir = await folder(0);
        const file = path.join(assetDir, "auth/kubeconfig");
        fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/(client-certificate-data: .{200}).*/, "$1"));
        const { status, checks } = await statusReport({ assetDir, timeout: "5" }, new Date());
        assert.equal(status, "unknown");
        assert.match(checks[0]!.message, /kubeconfig holds a damaged certificate or key/);
    });
});

describe("status's client", () => {
    it("trusts an intermediate CA by itself, and sends nothing to a server that it does not trust", async (t) => {
        const root = opensslCa("root");
        const intermediate = opensslCa("intermediate", { signer: root });
        const leaf = opensslCa("leaf", { signer: intermediate, extensions: ["subjectAltName=IP:127.0.0.1"] });
        const tokens: unknown[] = [];
        const port = await freePort();
        const server = https.createServer(leaf, ({ headers }, response) => {
            tokens.push(headers.authorization);
            response.end();
        });
        t.after(() => server.close());
        await once(server.listen(port, "127.0.0.1"), "listening");
        const ask = async (changes: object) =>
            (await clientWithin(30)({ server: `https://127.0.0.1:${port}`, ca: intermediate.cert, ...changes }, "/"))
                .contact;

        const foreign = await ask({ ca: opensslCa("other").cert, token: "secret" });
        assert.deepEqual([foreign.reached, foreign.status], [true, undefined]);
        assert.match(foreign.served!.issuer, /CN=intermediate/);
        const misnamed = await ask({ servername: "other.test", token: "secret" });
        assert.equal(misnamed.served!.distrust, "ERR_TLS_CERT_ALTNAME_INVALID");
        assert.equal((await ask({ token: "fine" })).status, 200);
        assert.deepEqual(tokens, ["Bearer fine"]);
    });
});

describe("status's reading of a folder", () => {
    it("finds the digest and the record in a plain and in a packed script, and neither in a damaged one", async () => {
        for (const gzip of [false, true]) {
            const { settings, secrets } = await clusterOf({ bootFiles: { gzip } });
            const renderer = bootFileRenderer(settings, secrets, { controller: 1798513246873, worker: 7 });
            const text = renderer.node("cp-1").installScript;
            const { digest, record, notAfter } = parseScript(text);
            assert.deepEqual([digest, record.name, record.role], [renderer.digest("cp-1"), "cp-1", "controller"]);
            assert.deepEqual([record.format, record.revision], ["2", "1798513246873"]);
            const left = notAfter!.getTime() - Date.now();
            assert.ok(left > 360 * day && left < 370 * day, `${notAfter}`);
            assert.equal(parseScript(text.slice(0, 100)).digest, undefined);
        }
    });

    it("understands the folders and the records of the first release", () => {
        const [plain, rotating] = ["command", "command-rotating"].map(
            (name) => readFolder(path.join(unpack(name), "assets")).wanted,
        );
        function adviceOn(wanted: typeof plain, running: typeof plain, change = (record) => record) {
            const nodes = [...running.nodes].map(([name, { digest, record }]) => ({
                ...{ name, ready: true },
                ...{ files: change(record) === record ? digest : "other", record: change(record) },
            }));
            return judgeFiles(wanted, { nodes, apiServers: [], unlistedMembers: [], now: new Date(0) });
        }
        assert.equal(adviceOn(plain, plain).message, "2 of 2 nodes run the folder's files");
        assert.match(adviceOn(plain, rotating).failing[0]!, /^cp-1: the folder's script refuses .*another cluster's/);
        const beforeRotation = (record) => ({ ...record, clusterCa: record.clusterCa.split(",")[1] });
        assert.match(adviceOn(rotating, rotating, beforeRotation).failing[1]!, /^worker-1: is too far behind/);
        assert.deepEqual(
            rotating.addons.map(({ name }) => name),
            ["coredns", "kube-dns", "kube-proxy", "cilium", "cilium-operator"],
        );
    });

    it("asks no member of etcd from a copy without keys", () => {
        const dir = path.join(unpack("command"), "assets");
        assert.equal(readFolder(dir).wanted.etcd.members.length, 1);
        fs.rmSync(path.join(dir, "tls/etcd-client.key"));
        assert.deepEqual(readFolder(dir).wanted.etcd.members, []);
    });

    it("expects the folder's own CNI and leases, also with a damaged record and stray files", async () => {
        const { assets } = await clusterOf({
            cni: "calico",
            scheduler: { extraFlags: ["--leader-elect=false"] },
            controllerManager: { extraFlags: ["--leader-elect-resource-name=other"] },
        });
        const dir = scratchFolder();
        writeFiles(dir, { ...assets, ".assets.json": "{", "static-manifests/a-note": "", "nodes/a-note": "" });
        const { addons, elections, controllers } = readFolder(dir).wanted;
        assert.deepEqual(
            addons.filter(({ kind }) => kind === "DaemonSet").map(({ name }) => name),
            ["kube-proxy", "calico-node"],
        );
        assert.deepEqual(
            elections.map(({ lease }) => lease?.name),
            ["other", undefined],
        );
        assert.deepEqual(
            controllers.map(({ api }) => api?.server),
            ["https://192.0.2.11:6443"],
        );
    });
});
