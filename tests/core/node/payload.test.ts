import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { bootFileAssets, bootFileRenderer, checkBootFileSizes } from "../../../core/boot";
import { sealPayload, stubScript } from "../../../core/boot/payload";
import { issueSecrets } from "../../../core/pki/issue";
import { firewallOpenings } from "../../../core/report/firewall";
import { settingsOf, standard } from "../../support/clusters";
import { scratchFolder } from "../../support/folders";
import { scriptIn } from "../../support/rendered";
import { skipWithout, tool } from "../../support/tools";
import { cluster, runProgram } from "./support";

const payloadUrl = "https://bucket.example.com/prod";
const passphraseIn = (userData) => /^PASSPHRASE=(\w+)$/m.exec(scriptIn(userData))[1];

function written(name, content, folder = scratchFolder()) {
    writeFileSync(path.join(folder, name), content);
    return path.join(folder, name);
}

function opened(content, passphrase) {
    const options = [
        "enc",
        "-d",
        "-aes-256-ctr",
        "-pbkdf2",
        "-iter",
        "1",
        "-nosalt",
        "-a",
        "-pass",
        `pass:${passphrase}`,
    ];
    const file = path.join(scratchFolder(), "out");
    assert.equal(runProgram(tool("openssl"), [...options, "-out", file], { input: content }).status, 0);
    return gunzipSync(readFileSync(file)).toString();
}

describe("a payload", { skip: skipWithout("openssl", "cloud-init", "ignition-validate", "shellcheck") }, () => {
    const made = cluster({ bootFiles: { payloadUrl } });
    const machines = ({ node, pool }) => [node("cp-1"), node("cp-2"), node("worker-1"), pool("general")];

    it("is the user data's script as it would be without one, which only that machine's stub opens", async () => {
        const { secrets, ...renderer } = await made;
        const [all, plain] = [machines(renderer), machines(bootFileRenderer(settingsOf(), secrets))];
        for (const [index, { payload, cloudInit, ignition, installScript }] of all.entries()) {
            assert.equal(opened(payload.content, passphraseIn(cloudInit)), scriptIn(plain[index].cloudInit));
            assert.throws(() => opened(payload.content, passphraseIn(all.at(index - 1).cloudInit)), /header/);
            assert.equal(scriptIn(cloudInit), scriptIn(ignition));
            assert.equal(installScript, plain[index].installScript);
            assert.equal(plain[index].payload, undefined);
        }
    });

    it("leaves a stub under 4 KiB that the real validators accept", async () => {
        for (const { cloudInit, ignition } of machines(await made).slice(1)) {
            for (const text of [cloudInit, ignition]) assert.ok(text.length < 4096, `${text.length} bytes`);
            for (const [program, ...args] of [
                ["cloud-init", "schema", "--config-file", written("user-data", cloudInit)],
                ["ignition-validate", written("config.ign", ignition)],
                ["shellcheck", written("stub.sh", scriptIn(cloudInit))],
            ]) {
                const { status, output } = runProgram(tool(program), args);
                assert.equal(status, 0, output);
            }
        }
    });

    it("is the same for the same input, wherever it is published, and has another name and key for other files", async () => {
        const { secrets, pool } = await made;
        const again = (changes) => bootFileRenderer(settingsOf(changes), secrets).pool("general");
        const { payload, cloudInit } = pool("general");
        assert.deepEqual(again({ bootFiles: { payloadUrl } }), pool("general"));
        assert.deepEqual(again({ bootFiles: { payloadUrl: "http://other.example.com/" } }).payload, payload);
        assert.equal(payload.name, `pools/general/${createHash("sha256").update(payload.content).digest("hex")}`);
        const other = again({ bootFiles: { payloadUrl }, host: { kernelModules: ["ip_vs"] } });
        assert.notEqual(other.payload.name, payload.name);
        assert.notEqual(passphraseIn(other.cloudInit), passphraseIn(cloudInit));
    });

    it("is an asset, and in the firewall table, only for the machines that have the URL", async () => {
        const { secrets } = await made;
        const settings = settingsOf({ pools: { general: { bootFiles: { payloadUrl } } } });
        const assets = Object.fromEntries(bootFileAssets(settings, secrets));
        assert.deepEqual(
            Object.keys(assets).filter((name) => name.includes("payload")),
            ["pools/general/payload", "pools/general/payload-name"],
        );
        assert.ok(
            scriptIn(assets["pools/general/cloud-init.yaml"]).includes(
                `${payloadUrl}/${assets["pools/general/payload-name"]}`,
            ),
        );
        assert.ok(firewallOpenings(settings).some(({ to, port }) => to === "bucket.example.com" && port === "TCP 443"));
    });

    it("does not count for maxBytes, whose error offers it", async () => {
        const { secrets } = await made;
        const problems = (bootFiles) => checkBootFileSizes(settingsOf({ bootFiles }), secrets);
        assert.deepEqual(problems({ maxBytes: 4096, payloadUrl }), []);
        assert.match(problems({ maxBytes: 16384 })[0].message, /set bootFiles\.payloadUrl/);
        assert.doesNotMatch(problems({ maxBytes: 1000, payloadUrl })[0].message, /payloadUrl|addons/);
    });
});

describe("the stub", { skip: skipWithout("unshare", "ip", "curl", "openssl", "tinyproxy") }, () => {
    const payload = sealPayload({ kind: "node", name: "a" }, gzipSync("echo booted; exit 7\n"), "seed");

    /** Gives each request the next answer, a status or a text, and notes its path and credentials. */
    const server = `const fs = require("fs"), { answers, tls } = JSON.parse(fs.readFileSync("server.json", "utf8"));
        require(tls ? "https" : "http").createServer(tls ?? {}, (request, response) => {
            fs.appendFileSync("requests", [request.url, request.headers.authorization, request.headers.via].join(" ") + "\\n");
            const answer = answers.length > 1 ? answers.shift() : answers[0];
            typeof answer === "number" ? response.writeHead(answer).end() : response.end(answer);
        }).listen(8080, "127.0.0.2", () => fs.writeFileSync("listening", ""));`;

    /** Runs it beside that server, in a network that has only loopback. Its waits take no time. */
    function boot(url, answers, changes = {}, { tls = undefined, first = "" } = {}) {
        const cwd = scratchFolder();
        const settings = settingsOf({ ...changes, paths: { log: `${cwd}/log` } });
        written("stub.sh", stubScript(settings, url, payload), cwd);
        written("server.json", JSON.stringify({ answers, tls }), cwd);
        written("server.js", server, cwd);
        const lines = `${tool("ip")} link set lo up; mount -t tmpfs none /run; : >requests
            ${process.execPath} server.js & until [ -e listening ]; do sleep 0.05; done
            ${first}
            sleep() { SECONDS=$((SECONDS + $1)); }; export -f sleep
            bash stub.sh; echo "status $? left $(ls /run)"`;
        const namespaces = ["--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child"];
        const { output } = runProgram(tool("unshare"), [...namespaces, "bash", "--norc", "-c", lines], {
            cwd,
            env: { PATH: process.env.PATH },
        });
        return { output, requests: readFileSync(`${cwd}/requests`, "utf8").trim().split("\n") };
    }
    const local = "http://127.0.0.2:8080";

    it("waits until the payload is there and whole, runs it, and leaves nothing behind", () => {
        const damaged = [payload.content.slice(0, -5), payload.content.replaceAll("\n", "\r\n")];
        const { output, requests } = boot(`${local}/a/`, [404, 404, 503, ...damaged, payload.content]);
        assert.match(output, /^.* 404\n.* 503\n.*It is refused: its SHA-256 .*\nbooted\nstatus 7 left \n$/);
        assert.deepEqual(
            requests.map((line) => line.trim()),
            Array(6).fill(`/a/${payload.name}`),
        );
    });

    it("never runs another payload, though that is sound, and fails in time for its unit to start it again", () => {
        const other = sealPayload({ kind: "node", name: "a" }, gzipSync("echo booted too\n"), "seed");
        const { output } = boot(local, [other.content], { host: { startupTimeoutSeconds: 10 } });
        assert.match(output, /^.*It is refused.*\nstatus 1 left \n$/);
    });

    it("sends the URL's credentials and keeps its syntax as text, and prints no password", () => {
        const { output, requests } = boot("http://me:p$a'ss%40;@127.0.0.2:8080/$(a)[1-2]'", [401, payload.content]);
        assert.equal(requests[0], `/$(a)[1-2]'/${payload.name} Basic ${btoa("me:p$a'ss@;")} `);
        assert.match(output, /401\nbooted/);
        assert.doesNotMatch(output, /p\$a/);
    });

    it("goes through the proxy, unless noProxy says not to", () => {
        const first = `printf '%s\\n' 'Listen 127.0.0.1' 'Port 3128' 'BasicAuth me secret' >proxy.conf
            ${tool("tinyproxy")} -d -c proxy.conf &>/dev/null & until : 2>/dev/null </dev/tcp/127.0.0.1/3128; do sleep 0.05; done`;
        const through = (noProxy) =>
            boot(local, [payload.content], { proxy: { url: "http://me:secret@127.0.0.1:3128", noProxy } }, { first });
        assert.match(through([]).requests[0], /tinyproxy/);
        assert.equal(through(["127.0.0.2"]).requests[0], `/${payload.name}`);
    });

    it("knows host.hostsEntries and host.trustedCas, and trusts no other server", async () => {
        const secrets = await issueSecrets(settingsOf({}, standard), new Date());
        const attempt = (ca) => {
            const hostsEntries = [{ ip: "127.0.0.2", names: ["api.example.com"] }];
            const host = { hostsEntries, trustedCas: { corp: ca.active.cert }, startupTimeoutSeconds: 1 };
            return boot(
                "https://api.example.com:8080",
                [payload.content],
                { host },
                { tls: secrets.leaves["apiserver-cp-1"] },
            ).output;
        };
        assert.match(attempt(secrets.clusterCa), /^booted/);
        assert.match(attempt(secrets.etcdCa), /certificate[^]*status 1/);
    });
});
