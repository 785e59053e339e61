// Asks mirrors for all that a cluster's machines would ask them for. It downloads none of it.
import pLimit from "p-limit";
import { type Artifact, type Artifacts, publicArtifacts, type Wanted } from "../../core/artifacts";
import { basicCredential, registryAt } from "../../core/node/registries";
import { type ArtifactOptions, artifactsFor } from "../../core/report/artifacts";
import type { ClusterDescription, Settings } from "../../core/settings/types";
import { resolveSettings } from "../../core/validate";
import { ask, Fault, type Route } from "./http";
import { findImage } from "./registry";

export interface VerifyArtifactsOptions extends ArtifactOptions {
    /** The arguments of `ClusterBootstrap`, as plain values. */
    description: ClusterDescription;
}

/** An artifact that a machine would not get. */
export interface MissingArtifact extends Artifact {
    /** Such as "not there (HTTP 404)". It holds no credential. */
    reason: string;
}

export interface ArtifactsReport extends Artifacts {
    /** Whether nothing is missing. */
    ok: boolean;
    missing: MissingArtifact[];
}

const requestsAtOnce = 6;
const timeoutSeconds = 20;

function routeOf({ host }: Settings, caCert?: string): Route {
    const cas = [...Object.values(host.trustedCas), ...(caCert ? [caCert] : [])];
    return { cas, hostsEntries: host.hostsEntries, timeoutSeconds };
}

/** Not every server answers HEAD as it does GET. */
async function findFile(url: string, route: Route): Promise<void> {
    let { status } = await ask(url, { method: "HEAD" }, route);
    if (status >= 400) ({ status } = await ask(url, { method: "GET", headers: { range: "bytes=0-0" } }, route));
    if (status === 404) throw new Fault("not there (HTTP 404)");
    if (status === 401) throw new Fault("it takes another user or password in install.mirror (HTTP 401)");
    if (status >= 300) throw new Fault(`HTTP ${status}`);
}

/** Each way in which machines would ask is tried once. */
async function missingUnless<Way>({ source, target }: Artifact, ways: Way[], find: (way: Way) => Promise<void>) {
    try {
        for (const way of new Map(ways.map((it) => [JSON.stringify(it), it])).values()) await find(way);
        return [];
    } catch (error) {
        if (!(error instanceof Fault)) throw error;
        return [{ source, target, reason: error.message }];
    }
}

export async function verifyWanted(wanted: Wanted, { architectures }: ArtifactOptions): Promise<ArtifactsReport> {
    const images = wanted.images.map((image) => () => {
        const ways = image.settings.map((settings) => {
            const registry = registryAt(settings.runtime, image.place.host);
            return { credential: basicCredential(registry), route: routeOf(settings, registry.caCert) };
        });
        const find = ({ credential, route }: (typeof ways)[number]) =>
            findImage(image.place.url, credential, route, architectures);
        return missingUnless(image, ways, find);
    });
    const downloads = wanted.downloads.map((download) => () => {
        const routes = download.settings.map((settings) => routeOf(settings));
        return missingUnless(download, routes, (route) => findFile(download.url, route));
    });
    const limit = pLimit(requestsAtOnce);
    const missing = (await Promise.all([...images, ...downloads].map((check) => limit(check)))).flat();
    return { ...publicArtifacts(wanted), ok: missing.length === 0, missing };
}

/**
 * Asks for every target of `listArtifacts` from this machine, with the description's passwords and CAs. Where
 * `architectures` is given, each image must be there for them too.
 */
export async function verifyArtifacts({ description, ...options }: VerifyArtifactsOptions): Promise<ArtifactsReport> {
    return verifyWanted(artifactsFor(resolveSettings(description), description, options), options);
}
