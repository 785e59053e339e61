import fs from "node:fs";
import path from "node:path";
import tls from "node:tls";
import type { Target } from "./client";

type Fields = Record<string, string | undefined>;
type Entries<Key extends string> = ({ name?: string } & Partial<Record<Key, Fields>>)[];

export interface Kubeconfig {
    "current-context"?: string;
    contexts?: Entries<"context">;
    clusters?: Entries<"cluster">;
    users?: Entries<"user">;
}

/**
 * The current context of a kubeconfig whose user has a certificate or a token. `file` names it in errors, and its
 * relative paths start there.
 */
export function targetOf(config: Kubeconfig, file: string): Target {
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
    const key = pem(user, "client-key");
    try {
        tls.createSecureContext({ cert, key });
    } catch {
        throw new Error(`${file} holds a damaged certificate or key, or two that do not belong together.`);
    }
    return {
        server: cluster.server,
        servername: cluster["tls-server-name"],
        ca: pem(cluster, "certificate-authority"),
        cert,
        key,
        token: user.token,
    };
}
