// The real HAProxy on loopback, before servers that answer /readyz as an API server does.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:https";
import path from "node:path";
import { describe, it } from "node:test";
import { connect } from "node:tls";
import { balancerConfig } from "../../../core/node/balancer";
import { until } from "../../lab/harness/process";
import { scratchFolder } from "../../support/folders";
import { skipWithout, tool } from "../../support/tools";
import { cluster } from "./support";

const failing = (check) => [500, `[+]ping ok\n[-]${check} failed: reason withheld\nreadyz check failed\n`];

/** A balancer before one server, which it knows by `host`. Its name server knows no name. */
async function balancer(test, host) {
    const { settings, secrets } = await cluster({ apiServer: { localProxyPort: 7443 } });
    const state = { health: [200, "ok"], checks: 0, log: "" };
    const server = createServer({ ...secrets.leaves.admin, keepAliveTimeout: 0 }, (_, response) => {
        state.checks++;
        response.writeHead(state.health[0]).end(state.health[1]);
    });
    const names = createSocket("udp4").on("message", (question, { port, address }) => {
        names.send(Buffer.from([question[0], question[1], 0x81, 0x83, ...question.subarray(4)]), port, address);
    });
    await Promise.all([
        once(server.listen(0, "127.0.0.1"), "listening"),
        once(names.bind(0, "127.0.0.1"), "listening"),
    ]);

    const [file, socket] = ["haproxy.cfg", "socket"].map((name) => path.join(scratchFolder(), name));
    const config = balancerConfig(
        {
            ...settings,
            nodes: { "cp-1": { ...settings.nodes["cp-1"], address: host } },
            apiServer: { ...settings.apiServer, bindPort: server.address().port },
        },
        "worker",
    );
    writeFileSync(
        file,
        config
            .replace("127.0.0.1:7443", socket)
            .replace("maxconn 4000", "maxconn 100")
            .replaceAll("localhost:", "ipv4@localhost:")
            .replace("parse-resolv-conf", `nameserver own 127.0.0.1:${names.address().port}\n hold nx 1ms`),
    );
    const haproxy = spawn(tool("haproxy"), ["-db", "-f", file], { stdio: ["ignore", "ignore", "pipe"] });
    haproxy.stderr.on("data", (text) => (state.log += text));
    test.after(() => {
        haproxy.kill("SIGKILL");
        server.close().closeAllConnections();
        names.close();
    });
    const open = async () => {
        const connection = connect({ path: socket, rejectUnauthorized: false }).resume();
        await once(connection, "secureConnect");
        return connection.on("error", () => {});
    };
    (await until("a server that is up", () => state.checks > 1 && open(), { seconds: 60, everyMs: 100 })).destroy();
    return { state, open };
}

describe("the local balancer", { skip: skipWithout("haproxy"), concurrency: true }, () => {
    it("ends the connections to a server whose etcd is down", async (test) => {
        const { state, open } = await balancer(test, "127.0.0.1");
        const connection = await open();
        state.health = failing("etcd");
        await until("the connection to end", () => connection.destroyed, { seconds: 30, everyMs: 100 });
    });

    it("lets a server that shuts down finish its requests, and sends it no more", async (test) => {
        const { state, open } = await balancer(test, "127.0.0.1");
        const connection = await open();
        Object.assign(state, { health: failing("shutdown"), checks: 0 });
        await until("more checks than take a server down", () => state.checks > 4, { seconds: 60, everyMs: 100 });
        await assert.rejects(open());
        assert.equal(connection.destroyed, false);
        connection.destroy();
    });

    it("keeps a server that only the system's resolver knows", async (test) => {
        const { state, open } = await balancer(test, "localhost");
        await until("its own resolver to fail", () => /api\/s1 is going DOWN.*NX/.test(state.log), { seconds: 60 });
        (await open()).destroy();
    });
});
