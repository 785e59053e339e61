import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";

interface Kubeconfig {
    clusters: [{ cluster: { server: string; "certificate-authority-data": string } }];
    users: [{ user: { "client-certificate-data": string; "client-key-data": string } }];
}

export interface Condition {
    /** Finishes "Timed out waiting for …". */
    what: string;
    remedy: string;
    /** Paths that must all answer 200. */
    paths: string[];
    /** Text that each answer must hold. */
    holding?: string;
}

/** Gives why a path is not served yet, or undefined when it is. */
async function obstacle({ clusters, users }: Kubeconfig, path: string, holding = ""): Promise<string | undefined> {
    const https = await import("node:https");
    const [[{ cluster }], [{ user }]] = [clusters, users];
    const pem = (base64: string) => Buffer.from(base64, "base64");
    const options = {
        ca: pem(cluster["certificate-authority-data"]),
        cert: pem(user["client-certificate-data"]),
        key: pem(user["client-key-data"]),
        agent: false,
        signal: AbortSignal.timeout(10_000),
    };
    const url = cluster.server + path;
    return new Promise((resolve) => {
        const failed = (error: NodeJS.ErrnoException) => resolve(`${url}: ${error.message || error.code}`);
        const request = https.get(url, options, (response) => {
            let body = "";
            response.setEncoding("utf8").on("data", (chunk: string) => (body += chunk));
            response.on("error", failed).on("end", () => {
                if (response.statusCode !== 200) resolve(`${url} answers ${response.statusCode}`);
                else resolve(body.includes(holding) ? undefined : `${url} does not list ${holding}`);
            });
        });
        request.on("error", failed);
    });
}

/** Polls the API as the administrator. It does nothing in a preview, or when `seconds` is 0. */
export async function waitFor(kubeconfig: string, condition: Condition, seconds: number, by: pulumi.Resource) {
    if (pulumi.runtime.isDryRun() || seconds === 0) return;
    const config = parse(kubeconfig) as Kubeconfig;
    const deadline = performance.now() + seconds * 1000;
    for (const path of condition.paths) {
        for (let last: string | undefined; ; await sleep(1000)) {
            const found = await obstacle(config, path, condition.holding);
            if (found === undefined) break;
            if (performance.now() > deadline) {
                const message = `Timed out after ${seconds} s waiting for ${condition.what} (${found}). ${condition.remedy}`;
                throw new pulumi.ResourceError(message, by, true);
            }
            if (found !== last) void pulumi.log.info(`Waiting for ${condition.what} (${found})`, by, undefined, true);
            last = found;
        }
    }
}
