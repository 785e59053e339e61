import type { X509Certificate } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import path from "node:path";
import { TLSSocket } from "node:tls";
import { parseDocument } from "yaml";

/** A server, and what to trust and show there. */
export interface Target {
    server: string;
    servername?: string;
    ca?: string;
    cert?: string;
    key?: string;
    token?: string;
}

export interface Answer {
    status: number;
    text: string;
    /** The one that the server presented. */
    certificate?: X509Certificate;
}

export type Get = (target: Target, resource: string) => Promise<Answer>;

/** The time-out covers a whole request, so a server that trickles cannot hold the command. */
export function getWithin(seconds: number): Get {
    return ({ server, token, ...tls }, resource) =>
        new Promise((resolve, reject) => {
            const signal = AbortSignal.timeout(Math.ceil(seconds * 1000));
            const fail = (error: NodeJS.ErrnoException) =>
                reject(new Error(signal.aborted ? `no answer in ${seconds} s` : error.message || error.code));
            const headers = token ? { authorization: `Bearer ${token}` } : {};
            const url = server.replace(/\/+$/, "") + resource;
            const client = url.startsWith("http:") ? http : https;
            const request = client.get(url, { ...tls, headers, signal, agent: false }, (response) => {
                const { socket } = response;
                const certificate = socket instanceof TLSSocket ? socket.getPeerX509Certificate() : undefined;
                let text = "";
                response.setEncoding("utf8").on("data", (chunk: string) => (text += chunk));
                response.on("error", fail);
                response.on("end", () => resolve({ status: response.statusCode ?? 0, text, certificate }));
            });
            request.on("error", fail);
        });
}

export function readIfThere(file: string): string | undefined {
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
}

/** The parser's own errors quote the text, which may hold a key. */
export function readYaml<T>(file: string): T | undefined {
    const text = readIfThere(file);
    if (text === undefined) return undefined;
    const document = parseDocument(text, { logLevel: "silent" });
    if (document.errors.length > 0) throw new Error(`${file} is not valid YAML.`);
    return (document.toJS() as T | null) ?? undefined;
}

type Fields = Record<string, string | undefined>;
type Entries<Key extends string> = ({ name?: string } & Partial<Record<Key, Fields>>)[];

interface Kubeconfig {
    "current-context"?: string;
    contexts?: Entries<"context">;
    clusters?: Entries<"cluster">;
    users?: Entries<"user">;
}

/** The current context of a kubeconfig whose user has a certificate or a token. */
export function readKubeconfig(file: string): Target {
    const config = readYaml<Kubeconfig>(file);
    if (!config) throw new Error(`${file} is missing or empty. Name a kubeconfig with --kubeconfig, or add --offline.`);
    const named = <Key extends string>(entries: Entries<Key> | undefined, key: Key, name?: string): Fields =>
        (Array.isArray(entries) ? entries.find((entry) => entry?.name === name)?.[key] : undefined) ?? {};
    const context = named(config.contexts, "context", config["current-context"]);
    const cluster = named(config.clusters, "cluster", context.cluster);
    const user = named(config.users, "user", context.user);
    function pem(fields: Fields, name: string) {
        const [data, location] = [fields[`${name}-data`], fields[name]];
        if (data) return Buffer.from(data, "base64").toString();
        return location && fs.readFileSync(path.resolve(path.dirname(file), location), "utf8");
    }
    const cert = pem(user, "client-certificate");
    if (!cluster.server || !URL.canParse(cluster.server) || !(cert || user.token)) {
        throw new Error(`${file} needs a current context with a server, and a user with a certificate or a token.`);
    }
    return {
        server: cluster.server,
        servername: cluster["tls-server-name"],
        ca: pem(cluster, "certificate-authority"),
        cert,
        key: pem(user, "client-key"),
        token: user.token,
    };
}

/** Every item of a list, a page at a time, keeping only what `pick` takes from each. */
export async function listAll<Item, Kept>(get: Get, api: Target, resource: string, pick: (item: Item) => Kept) {
    const kept: Kept[] = [];
    let next = "";
    do {
        const query = `${resource.includes("?") ? "&" : "?"}limit=250&continue=${encodeURIComponent(next)}`;
        const { status, text } = await get(api, resource + query);
        if (status === 403)
            throw new Error("the API server forbids it. Apply manifests/rbac with the break-glass kubeconfig");
        if (status !== 200) throw new Error(`the API server answered ${status}`);
        const page = JSON.parse(text) as { items: Item[]; metadata: { continue?: string } };
        kept.push(...page.items.map(pick));
        next = page.metadata.continue ?? "";
    } while (next !== "");
    return kept;
}
