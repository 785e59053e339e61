// A real S3 server, SeaweedFS, on loopback.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { scratchFolder } from "./folders";
import { tool } from "./tools";

const [accessKey, secretKey] = ["team", "the-secret-of-the-team"];

/** The AWS SDK finds these and nothing else: no profile of the user's, and no metadata service. */
export const awsVariables = {
    ...Object.fromEntries(Object.keys(process.env).flatMap((name) => (/^AWS_/.test(name) ? [[name, undefined]] : []))),
    AWS_ACCESS_KEY_ID: accessKey,
    AWS_SECRET_ACCESS_KEY: secretKey,
    AWS_REGION: "us-east-1",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
};

export const s3Url = (place: string, port: number) =>
    `s3://${place}?endpoint=127.0.0.1:${port}&disableSSL=true&s3ForcePathStyle=true`;

export async function listening(server = net.createServer()) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    return { server, port: (server.address() as net.AddressInfo).port };
}

export async function freePorts(count: number): Promise<number[]> {
    const held = await Promise.all(Array.from({ length: count }, () => listening()));
    await Promise.all(held.map(({ server }) => once(server.close(), "close")));
    return held.map(({ port }) => port);
}

/** Starts a server with one empty bucket. */
export async function startS3(bucket: string) {
    const dir = scratchFolder();
    const at = (file: string) => path.join(dir, file);
    const identities = [{ name: "team", credentials: [{ accessKey, secretKey }], actions: ["Admin"] }];
    fs.writeFileSync(at("s3.json"), JSON.stringify({ identities }));
    const names = ["s3", "master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
    const ports = await freePorts(names.length);
    const flags = {
        ...Object.fromEntries(names.map((name, index) => [name, ports[index]])),
        dir,
        ip: "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": false,
        "master.raftHashicorp": true,
        "master.electionTimeout": "1s",
        "master.volumeSizeLimitMB": 16,
        "volume.max": 32,
        "volume.minFreeSpace": "50MiB",
        "filer.localSocket": at("filer.sock"),
        s3: true,
        "s3.config": at("s3.json"),
        "s3.localSocket": at("s3.sock"),
        "s3.port.iceberg": 0,
    };
    const log = fs.openSync(at("log"), "w");
    const args = [`-logdir=${dir}`, "server", ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`)];
    const server = spawn(tool("weed"), args, {
        cwd: dir,
        env: { HOME: dir, TMPDIR: dir },
        stdio: ["ignore", log, log],
    });
    const stop = () => void server.kill("SIGKILL");
    process.once("exit", stop);

    let requests = 0;
    /** Gives the body of the answer. */
    async function request(method: string, target: string, body = ""): Promise<string> {
        const signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", `${accessKey}:${secretKey}`];
        const file = at(`body-${requests++}`);
        fs.writeFileSync(file, body);
        const data = method === "PUT" ? ["--data-binary", `@${file}`, "-H", "content-type: application/json"] : [];
        const url = `http://127.0.0.1:${ports[0]}/${bucket}${target}`;
        const plain = ["-qsSf", "--noproxy", "*", "-m", "20", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"];
        return (await promisify(execFile)(tool("curl"), [...plain, ...signed, ...data, "-X", method, url])).stdout;
    }

    const deadline = Date.now() + 120_000;
    async function eventually(method: string, target: string, body?: string): Promise<void> {
        while ((await request(method, target, body).catch(() => undefined)) === undefined) {
            assert.ok(server.exitCode === null && Date.now() < deadline, fs.readFileSync(at("log"), "utf8"));
            await sleep(200);
        }
    }
    await eventually("PUT", "");
    await eventually("PUT", "/ready", "yes");

    const list = async (prefix: string) =>
        [...(await request("GET", "")).matchAll(/<Key>(.*?)<\/Key>/g)]
            .map(([, key]) => key)
            .filter((key) => key.startsWith(prefix));
    return { url: (folder: string) => s3Url(`${bucket}/${folder}`, ports[0]), port: ports[0], request, list, stop };
}
