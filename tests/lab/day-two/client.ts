// Writes and reads Secrets without a pause until its standard input ends, then prints what happened as JSON.
// usage: client.ts URL KUBECONFIG PREFIX
import { readFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";

export interface Traffic {
    requests: number;
    /** Why each request failed that also failed its one retry. */
    failures: string[];
    longestGapSeconds: number;
    /** The Secrets whose writes were acknowledged. Each holds its own name. */
    written: string[];
}

const [server, kubeconfig, prefix] = process.argv.slice(2);
const secrets = `${server}/api/v1/namespaces/default/secrets`;
const timeoutMs = 15_000;
const longestRunMs = 20 * 60_000;

let connection = { text: "", agent: new Agent() };

/** Like a person who is handed each new kubeconfig. A retry uses a new connection. */
function agent(fresh) {
    const text = readFileSync(kubeconfig, "utf8");
    if (fresh || text !== connection.text) {
        const { clusters, users } = parse(text);
        const pem = (entry, field) => Buffer.from(entry[`${field}-data`], "base64");
        const [cluster, user] = [clusters[0].cluster, users[0].user];
        const tls = {
            ca: pem(cluster, "certificate-authority"),
            cert: pem(user, "client-certificate"),
            key: pem(user, "client-key"),
        };
        connection.agent.destroy();
        connection = { text, agent: new Agent({ keepAlive: true, ...tls }) };
    }
    return connection.agent;
}

function send(url, body, retry): Promise<{ status?: number; text: string }> {
    return new Promise((resolve) => {
        const fail = (error) => resolve({ text: error.message });
        const options = {
            method: body ? "POST" : "GET",
            agent: agent(retry),
            headers: { "content-type": "application/json" },
            signal: AbortSignal.timeout(timeoutMs),
        };
        request(url, options, (response) => {
            let text = "";
            response.on("data", (part) => (text += part)).on("error", fail);
            response.on("end", () => resolve({ status: response.statusCode, text }));
        })
            .on("error", fail)
            .end(body && JSON.stringify(body));
    });
}

async function main() {
    const traffic: Traffic = { requests: 0, failures: [], longestGapSeconds: 0, written: [] };
    const started = Date.now();
    let [lastSuccess, stopped] = [started, false];
    process.stdin.resume().on("end", () => (stopped = true));

    async function call(url, body, accepted) {
        traffic.requests++;
        let reply = await send(url, body, false);
        let ok = accepted(reply, false);
        if (!ok) {
            await sleep(500);
            reply = await send(url, body, true);
            ok = accepted(reply, true);
        }
        traffic.longestGapSeconds = Math.max(traffic.longestGapSeconds, (Date.now() - lastSuccess) / 1000);
        if (ok) lastSuccess = Date.now();
        else traffic.failures.push(`${new Date().toISOString()} ${reply.status ?? ""} ${reply.text.slice(0, 200)}`);
        await sleep(150);
        return ok;
    }

    for (let count = 0; !stopped && Date.now() - started < longestRunMs; count++) {
        const name = `${prefix}-${count}`;
        const secret = { metadata: { name, labels: { lab: "traffic" } }, stringData: { name } };
        // A first try may have been stored although its answer was lost.
        if (!(await call(secrets, secret, ({ status }, retry) => status === 201 || (retry && status === 409))))
            continue;
        traffic.written.push(name);
        const holdsName = ({ status, text }) => status === 200 && JSON.parse(text).data.name === btoa(name);
        for (let read = 0; read < 3; read++) await call(`${secrets}/${name}`, undefined, holdsName);
    }
    process.stdout.write(JSON.stringify(traffic), () => process.exit());
}

void main();
