import { isDeepStrictEqual } from "node:util";
import { parseImage } from "../../node/image-places";
import { dockerHub, mirrorHost } from "../../node/registries";
import { namesRegistry } from "../../settings/network-values";
import type { Rule } from "./rule";

const pathOf = (host: string) => `runtime.registries.${host}`;

const entries: Rule = ({ runtime }, review) => {
    for (const [host, registry] of Object.entries(runtime.registries)) {
        const [path, { username, password }] = [pathOf(host), registry];
        if (/^((index|registry-1|registry\.hub)\.docker\.(io|com)|hub\.docker\.com)$/.test(host)) {
            review.error(path, `is Docker Hub, which runtimes know by another name: write ${dockerHub}`);
        }
        if (!review.knows(path)) continue;
        if (isDeepStrictEqual(registry, {})) {
            review.warn(path, "has no effect, because it has neither a password nor a caCert: add one, or remove it");
        } else if (username !== undefined && password === undefined) {
            review.error(`${path}.password`, "is missing: give the password or token of username, or remove that");
        } else if (username === undefined && password !== undefined) {
            review.error(`${path}.username`, "is missing: a token needs one too, and the registry's manual says which");
        }
        if (username?.includes(":")) {
            review.error(`${path}.username`, 'must not hold ":", which ends it in HTTP: give the password on its own');
        }
    }
};

const withoutPort = (host: string) => host.toLowerCase().replace(/:\d+$/, "");

/** Runtimes compare hosts letter by letter. An entry that matches nothing here may be for the user's own pods. */
const spelling: Rule = ({ runtime, containerImages }, review) => {
    if (!review.knows("imageRegistry", "containerImages", "runtime.registryMirrors", "runtime.cri")) return;
    const mirrors = Object.values(runtime.registryMirrors).flat();
    const asked = [
        ...Object.values(containerImages).map((image) => parseImage(image).registry),
        ...Object.keys(runtime.registryMirrors),
        ...mirrors.map((url) => mirrorHost(runtime, url)),
    ];
    for (const [host, { password, caCert }] of Object.entries(runtime.registries)) {
        const path = pathOf(host);
        const meant = asked.find(
            (it) => withoutPort(it) === withoutPort(host) && !Object.hasOwn(runtime.registries, it),
        );
        if (!asked.includes(host) && meant !== undefined) {
            review.warn(
                path,
                `does not apply to ${meant}, where the cluster's images are: write the same host and port`,
            );
        } else if (!asked.includes(host) && !namesRegistry(host)) {
            review.warn(path, "has no effect, because no image can name a registry without a dot or a port: add one");
        }
        if (!mirrors.some((url) => url.startsWith("http:") && mirrorHost(runtime, url) === host)) continue;
        if (password !== undefined) {
            review.warn(`${path}.password`, "is sent unencrypted, since this mirror's URL has http: use https");
        } else if (caCert !== undefined) {
            review.warn(`${path}.caCert`, "protects nothing, since this mirror's URL has http: use https");
        }
    }
};

export const registryRules = [entries, spelling];
