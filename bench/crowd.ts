// What a large cluster has in its API: Nodes as kubelets report them, without machines.
import https from "node:https";
import { text } from "node:stream/consumers";

export interface Request {
    path: string;
    body: object;
    method?: string;
    headers?: Record<string, string | string[]>;
}

export interface ApiAccess {
    server: string;
    ca?: string;
    cert?: string;
    key?: string;
}

/** Gives a function that sends requests, some at a time, over connections that it keeps. All must succeed. */
export function sender({ server, ...keys }: ApiAccess): (requests: Request[]) => Promise<void> {
    const agent = new https.Agent({ ...keys, keepAlive: true, maxSockets: 16 });
    const send = ({ path, body, method = "POST", headers }: Request) =>
        new Promise<void>((resolve, reject) => {
            const type = method === "PATCH" ? "merge-patch+json" : "json";
            const options = { agent, method, headers: { "content-type": `application/${type}`, ...headers } };
            const request = https.request(server + path, options, async (response) => {
                const answer = await text(response);
                if ((response.statusCode ?? 500) < 300) resolve();
                else reject(new Error(`${path}: ${answer}`));
            });
            request.on("error", reject).end(JSON.stringify(body));
        });
    return async (requests) => void (await Promise.all(requests.map(send)));
}

/** The names of members `from` up to `to`. */
export const memberNames = (from: number, to: number) =>
    Array.from({ length: to - from }, (_, at) => `member-${from + at}`);

export function conditions() {
    const now = new Date().toISOString().replace(/\.\d+/, "");
    return ["MemoryPressure", "DiskPressure", "PIDPressure", "Ready"].map((type) => ({
        ...{ type, status: type === "Ready" ? "True" : "False", reason: "Kubelet", message: "kubelet is reporting" },
        ...{ lastHeartbeatTime: now, lastTransitionTime: now },
    }));
}

/** A healthy Node with 25 images, about 7 kB as the API gives it. */
export function nodeObject(name: string, metadata: object, kubeletVersion: string) {
    const images = Array.from({ length: 25 }, (_, at) => ({
        names: [`registry.example.com/app-${at}@sha256:${"0".repeat(64)}`, `registry.example.com/app-${at}:1.0`],
        sizeBytes: 50_000_000,
    }));
    const capacity = { cpu: "4", memory: "16Gi", pods: "110" };
    return {
        ...{ apiVersion: "v1", kind: "Node", metadata: { name, ...metadata } },
        status: { capacity, allocatable: capacity, conditions: conditions(), images, nodeInfo: { kubeletVersion } },
    };
}
