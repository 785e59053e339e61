import { createHash, createHmac } from "node:crypto";
import type { KubernetesObject, Manifest } from "../manifest";
import type { Settings } from "../settings/types";

/** A token's group tells the reconciler what it may earn. A group's name cannot hold a dot, nor a node's a colon. */
export const tokenGroups = {
    all: "system:bootstrappers",
    shared: "system:bootstrappers:shared",
    node: (name: string) => `system:bootstrappers:node:${name.replaceAll(".", ":")}`,
    pool: (name: string) => `system:bootstrappers:pool:${name.replaceAll(".", ":")}`,
};

/** A token that is derived from the seed. Its inputs are a stored format: changing them would revoke tokens. */
export interface TokenHolder {
    /** The argument that gives it a fresh token. */
    path: string;
    group: string;
    label: string;
    lifetimeHours?: number;
}

function holder(settings: Settings, path: string, group: string, generation = 1): TokenHolder {
    return { path, group, label: `${group}/${settings.joining.tokenGeneration}/${generation}` };
}

function nodeHolder(settings: Settings, name: string): TokenHolder {
    const generation = settings.nodes[name]?.tokenGeneration;
    return {
        ...holder(settings, `nodes.${name}.tokenGeneration`, tokenGroups.node(name), generation),
        lifetimeHours: settings.joining.tokenLifetimeHours,
    };
}

function poolHolder(settings: Settings, name: string): TokenHolder {
    const generation = settings.pools[name]?.tokenGeneration;
    return holder(settings, `pools.${name}.tokenGeneration`, tokenGroups.pool(name), generation);
}

function sharedHolder(settings: Settings): TokenHolder {
    return holder(settings, "joining.tokenGeneration", tokenGroups.shared);
}

export function tokenHolders(settings: Settings): TokenHolder[] {
    if (!settings.enableTlsBootstrap) return [];
    const workers = Object.keys(settings.nodes).filter((name) => settings.nodes[name]?.role === "worker");
    return [
        sharedHolder(settings),
        ...workers.sort().map((name) => nodeHolder(settings, name)),
        ...Object.keys(settings.pools)
            .sort()
            .map((name) => poolHolder(settings, name)),
    ];
}

function base36(hex: string, length: number): string {
    return BigInt(`0x${hex}`).toString(36).padStart(length, "0").slice(-length);
}

/** The id does not depend on the seed, so a clash is found before any key exists and a preview can name the Secret. */
export function tokenId({ label }: TokenHolder): string {
    return base36(createHash("sha256").update(label).digest("hex"), 6);
}

function tokenSecret({ label }: TokenHolder, seed: string): string {
    return base36(createHmac("sha256", seed).update(label).digest("hex"), 16);
}

function token(owner: TokenHolder, seed: string): string {
    return `${tokenId(owner)}.${tokenSecret(owner, seed)}`;
}

export function nodeToken(settings: Settings, seed: string, name: string): string {
    return token(nodeHolder(settings, name), seed);
}

export function poolToken(settings: Settings, seed: string, name: string): string {
    return token(poolHolder(settings, name), seed);
}

/** The token of `kubeletKubeconfig`. No boot file of a worker holds it. */
export function sharedToken(settings: Settings, seed: string): string {
    return token(sharedHolder(settings), seed);
}

function tokenObject(id: string, secret: string, group: string, lifetimeHours?: number): KubernetesObject {
    // core/ has no clock, so the reconciler turns the lifetime into an expiry date.
    const labels = lifetimeHours === undefined ? undefined : { "cluster-bootstrap/lifetime-hours": `${lifetimeHours}` };
    return {
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: `bootstrap-token-${id}`, namespace: "kube-system", ...(labels && { labels }) },
        type: "bootstrap.kubernetes.io/token",
        stringData: {
            "token-id": id,
            "token-secret": secret,
            "usage-bootstrap-authentication": "true",
            "auth-extra-groups": group,
        },
    };
}

/** The tokens' Secrets. They stay out of every public output. */
export function tokenManifests(settings: Settings, seed: string): Manifest[] {
    if (!settings.enableTlsBootstrap) return [];
    const objects = [
        ...settings.bootstrapTokens.map((own) => tokenObject(own.tokenId, own.tokenSecret, tokenGroups.shared)),
        ...tokenHolders(settings).map((owner) =>
            tokenObject(tokenId(owner), tokenSecret(owner, seed), owner.group, owner.lifetimeHours),
        ),
    ];
    return [{ path: "manifests/joining/tokens.yaml", objects }];
}
