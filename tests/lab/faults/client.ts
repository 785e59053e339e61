// Writes and reads through every controller at once, and asks each which cluster it is in. It prints a line of JSON
// for each sighting, until its standard input ends.
// usage: client.ts ASSET-FOLDER, with the controllers' addresses on standard input, one a line
import { readFileSync } from "node:fs";
import { request } from "node:https";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sighting } from "./ledger";

const secrets = "/api/v1/namespaces/default/secrets";
const asset = (name: string) => readFileSync(path.join(process.argv[2], "tls", name), "utf8");
let latest: { name: string; at: number } | undefined;

/** With the keys that the asset folder has now. No answer is no sighting: faults are meant to cause those. */
function ask(url: string, authority: string, leaf: string, body?: object) {
    return new Promise<{ status?: number; text: string }>((resolve, reject) => {
        const options = {
            method: body ? "POST" : "GET",
            headers: { "content-type": "application/json" },
            ca: asset(`${authority}-bundle.crt`),
            cert: asset(`${leaf}.crt`),
            key: asset(`${leaf}.key`),
            signal: AbortSignal.timeout(5000),
        };
        request(url, options, (response) => {
            let text = "";
            response.on("data", (part) => (text += part)).on("error", reject);
            response.on("end", () => resolve({ status: response.statusCode, text }));
        })
            .on("error", reject)
            .end(body && JSON.stringify(body));
    });
}

async function visit(server: string, name: string): Promise<void> {
    const at = Date.now();
    const tell = (type: Sighting["type"], value: string, since = at) =>
        console.log(JSON.stringify({ type, value, server, at: since } satisfies Sighting));
    const api = (resource: string, body?: object) => ask(`https://${server}:6443${resource}`, "ca", "admin", body);

    async function write() {
        const secret = { metadata: { name, labels: { lab: "traffic" } }, stringData: { name } };
        if ((await api(secrets, secret)).status !== 201) return;
        latest = { name, at };
        tell("written", name);
    }
    async function read() {
        if (!latest) return;
        const { name, at } = latest;
        const { status, text } = await api(`${secrets}/${name}`);
        if (status === 200 && JSON.parse(text).data.name === btoa(name)) tell("read", name, at);
        else if (status === 200 || status === 404) tell("missed", name, at);
    }
    async function askApi() {
        const { status, text } = await api("/api/v1/namespaces/kube-system");
        if (status === 200) tell("cluster", JSON.parse(text).metadata.uid);
    }
    async function askEtcd() {
        const url = `https://${server}:2379/v3/maintenance/status`;
        const { header, leader } = JSON.parse((await ask(url, "etcd-ca", "etcd-maintenance", {})).text);
        if (leader) tell("etcd", header.cluster_id);
    }
    await Promise.allSettled([write(), read(), askApi(), askEtcd()]);
}

async function keepVisiting(server: string): Promise<never> {
    for (let count = 0; ; count++) {
        await visit(server, `${server.replaceAll(".", "-")}-${count}`);
        await sleep(1000);
    }
}

createInterface({ input: process.stdin })
    .on("line", (server) => void keepVisiting(server))
    .on("close", () => process.exit());
