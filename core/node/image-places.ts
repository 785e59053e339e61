// Where a machine's runtime looks for an image.
import { namesRegistry } from "../settings/network-values";
import type { Settings } from "../settings/types";
import { dockerHub, mirrorHost, serverOf } from "./registries";

export interface ImageName {
    registry: string;
    repository: string;
    tag?: string;
    digest?: string;
}

export interface ImagePlace {
    /** Its key in `runtime.registries`. */
    host: string;
    /** The image's name there. */
    reference: string;
    /** The URL of its manifest. */
    url: string;
    isMirror: boolean;
}

export const manifestTypes = [
    ...["index", "manifest"].map((kind) => `application/vnd.oci.image.${kind}.v1+json`),
    ...["manifest.list", "manifest"].map((kind) => `application/vnd.docker.distribution.${kind}.v2+json`),
];

/** With what runtimes assume for a short name filled in. */
export function parseImage(image: string): ImageName {
    const [, name = "", tag, digest] = /^(.*?)(?::([^:/@]+))?(?:@(.*))?$/.exec(image) ?? [];
    const [first = "", ...rest] = name.split("/");
    const [named, given] = rest.length > 0 && namesRegistry(first) ? [first, rest.join("/")] : [dockerHub, name];
    const registry = named === `index.${dockerHub}` ? dockerHub : named;
    const repository = registry === dockerHub && !given.includes("/") ? `library/${given}` : given;
    return { registry, repository, tag: tag ?? (digest ? undefined : "latest"), digest };
}

export function formatImage({ registry, repository, tag, digest }: ImageName): string {
    return `${registry}/${repository}${tag ? `:${tag}` : ""}${digest ? `@${digest}` : ""}`;
}

/** In the order in which the runtime asks: each mirror, and then the image's own registry. */
export function placesOf(image: string, { runtime }: Settings): ImagePlace[] {
    const name = parseImage(image);
    const { registry } = name;
    const manifest = `${name.repository}/manifests/${name.digest ?? name.tag}`;
    const urls = Object.hasOwn(runtime.registryMirrors, registry) ? runtime.registryMirrors[registry] : [];
    const mirrors = (urls ?? []).map((text) => {
        const url = new URL(text);
        const path = url.pathname.replace(/\/$/, "");
        const reference = formatImage({ ...name, registry: url.host + path.replace(/^\/v2\b|\/v2$/, "") });
        if (runtime.cri === "crio") url.pathname = `/v2${path.replace(/^\/v2\b/, "")}/${manifest}`;
        else {
            url.pathname = `${/\/v2(\/.|$)/.test(path) ? path : `${path}/v2`}/${manifest}`;
            url.searchParams.set("ns", registry);
        }
        return { host: mirrorHost(runtime, text), reference, url: url.href, isMirror: true };
    });
    const url = `https://${serverOf(registry)}/v2/${manifest}`;
    return [...mirrors, { host: registry, reference: formatImage(name), url, isMirror: false }];
}
