// The reading half of the OCI distribution protocol, with basic and token authentication.
import { isMap } from "../../core/data";
import { manifestTypes } from "../../core/node/image-places";
import { type Answer, ask, Fault, type Request, type Route } from "./http";

type Get = (url: string, request: Request) => Promise<Answer>;

const refusal = (credential: string | undefined, status: number) =>
    credential
        ? `the password of runtime.registries is refused, or may not read it (HTTP ${status})`
        : `not there, or it takes a password in runtime.registries (HTTP ${status})`;

function jsonOf({ text }: Answer): Record<string, unknown> {
    try {
        const value: unknown = JSON.parse(text);
        if (isMap(value)) return value;
    } catch {
        // The same as any other value that is no object.
    }
    throw new Fault("the answer is not a registry's");
}

async function tokenFor(challenge: string, asked: string, credential: string | undefined, route: Route) {
    const parameters = [...challenge.matchAll(/(\w+)=(?:"([^"]*)"|([^\s,]+))/g)];
    const valueOf = (name: string) =>
        parameters
            .find(([, key]) => key?.toLowerCase() === name)
            ?.slice(2)
            .join("");
    const realm = valueOf("realm") ?? "";
    if (!/^https?:/.test(realm) || !URL.canParse(realm)) throw new Fault("the registry names no token server");
    const url = new URL(realm);
    if (credential && url.protocol === "http:" && asked.startsWith("https:")) {
        throw new Fault("the registry's token server has no TLS, so the password was not sent");
    }
    for (const name of ["service", "scope"]) {
        const value = valueOf(name);
        if (value !== undefined) url.searchParams.append(name, value);
    }
    const headers = credential ? { authorization: `Basic ${credential}` } : undefined;
    const answer = await ask(url, { method: "GET", headers, read: true }, route);
    if (answer.status === 401 || answer.status === 403) throw new Fault(refusal(credential, answer.status));
    if (answer.status !== 200) throw new Fault(`the registry's token server answers HTTP ${answer.status}`);
    const { token, access_token: accessToken } = jsonOf(answer);
    return `${token ?? accessToken}`;
}

/** For one repository. The password goes out only once the registry has asked for it. */
function session(credential: string | undefined, route: Route): Get {
    let authorization: string | undefined;
    const send: Get = (url, request) =>
        ask(
            url,
            { ...request, headers: { accept: manifestTypes.join(","), ...(authorization && { authorization }) } },
            route,
        );
    return async (url, request) => {
        let answer = await send(url, request);
        if (answer.status === 401) {
            const challenge = answer.headers["www-authenticate"] ?? "";
            if (/(^|,\s*)bearer\s/i.test(challenge)) {
                authorization = `Bearer ${await tokenFor(challenge, url, credential, route)}`;
            } else authorization = credential && `Basic ${credential}`;
            if (authorization) answer = await send(url, request);
        }
        if (answer.status === 401 || answer.status === 403) throw new Fault(refusal(credential, answer.status));
        if (answer.status !== 200 && answer.status !== 404) throw new Fault(`HTTP ${answer.status}`);
        return answer;
    };
}

/** Those of `architectures` that the image is not there for. An index may name manifests that were never copied. */
async function lacking(get: Get, url: string, manifest: Record<string, unknown>, architectures: string[]) {
    const beside = (kind: string, { digest }: Record<string, unknown>) =>
        url.replace(
            /\/manifests\/[^/?]+(?=$|\?)/,
            () => `/${kind}/${encodeURIComponent(`${digest}`).replace("%3A", ":")}`,
        );
    if (!Array.isArray(manifest.manifests)) {
        if (!isMap(manifest.config)) throw new Fault("the answer is not an image's manifest");
        const config = await get(beside("blobs", manifest.config), { method: "GET", read: true });
        return architectures.filter((it) => config.status !== 200 || jsonOf(config).architecture !== it);
    }
    const absent: string[] = [];
    for (const architecture of architectures) {
        const entry = manifest.manifests
            .filter(isMap)
            .find(
                ({ platform }) => isMap(platform) && platform.os === "linux" && platform.architecture === architecture,
            );
        if (!entry || (await get(beside("manifests", entry), { method: "HEAD" })).status !== 200)
            absent.push(architecture);
    }
    return absent;
}

/** Throws a `Fault` unless the manifest at `url` is there, and for each of `architectures`. */
export async function findImage(url: string, credential: string | undefined, route: Route, architectures?: string[]) {
    const get = session(credential, route);
    // Docker Hub counts a GET against its limit of pulls, and not a HEAD.
    const answer = await get(url, architectures ? { method: "GET", read: true } : { method: "HEAD" });
    if (answer.status === 404) throw new Fault("not there (HTTP 404)");
    // A web server, or a login page, may say yes to everything.
    if (/^text\/html/i.test(answer.headers["content-type"] ?? "")) throw new Fault("the answer is not a registry's");
    const absent = architectures ? await lacking(get, url, jsonOf(answer), architectures) : [];
    if (absent.length > 0) throw new Fault(`not there for ${absent.join(" and ")}`);
}
