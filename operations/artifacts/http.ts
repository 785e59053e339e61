// Requests as a machine of the cluster would make them: with its CAs and its hosts entries.
import { lookup } from "node:dns";
import http from "node:http";
import https from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import type { Settings } from "../../core/settings/types";

export interface Route {
    /** Beside the public ones. */
    cas: string[];
    hostsEntries: Settings["host"]["hostsEntries"];
    timeoutSeconds: number;
}

export interface Request {
    method: "GET" | "HEAD";
    headers?: Record<string, string>;
    /** Whether to read the body. */
    read?: boolean;
}

export interface Answer {
    status: number;
    headers: http.IncomingHttpHeaders;
    text: string;
}

/** Says why there is no answer. It quotes no URL, since one can hold a password. */
export class Fault extends Error {}

/** Registries take no larger manifest. */
const largestBody = 4 << 20;
const mostRedirects = 10;

function reasonOf({ code = "", name }: NodeJS.ErrnoException): string {
    if (name === "AbortError" || code === "ETIMEDOUT") return "no answer in time";
    if (code === "ENOTFOUND" || code === "EAI_AGAIN") return "the server's name does not resolve";
    if (code === "ERR_TLS_CERT_ALTNAME_INVALID") return "the server's certificate is for another name";
    if (code === "CERT_HAS_EXPIRED") return "the server's certificate has expired";
    if (/CERT|UNABLE_TO_VERIFY/.test(code)) return "the server's certificate is not trusted";
    if (code === "EPROTO") return "the server does not speak TLS";
    return `no connection (${code || name})`;
}

function resolver({ hostsEntries }: Route): LookupFunction {
    return (name, options, done) => {
        const entry = hostsEntries.find(({ names }) => names.some((it) => it.toLowerCase() === name));
        if (!entry) return lookup(name, options, done);
        const [address, family] = [entry.ip, isIP(entry.ip)];
        return options.all ? done(null, [{ address, family }]) : done(null, address, family);
    };
}

const contexts = new Map<string, SecureContext>();

/** Reading the public CAs takes longer than a request. As in Go, a given CA may be an intermediate. */
function trusting(cas: string[]): SecureContext {
    const key = cas.join();
    const context =
        contexts.get(key) ?? createSecureContext({ ca: [...rootCertificates, ...cas], allowPartialTrustChain: true });
    contexts.set(key, context);
    return context;
}

async function askOnce(url: URL, { method, headers, read }: Request, route: Route): Promise<Answer> {
    const options = {
        ...{ method, headers: { "user-agent": "cluster-bootstrap", ...headers }, agent: false },
        ...(route.cas.length > 0 && { secureContext: trusting(route.cas) }),
        lookup: resolver(route),
        signal: AbortSignal.timeout(route.timeoutSeconds * 1000),
    };
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        (url.protocol === "http:" ? http : https).request(url, options, resolve).on("error", reject).end();
    });
    let text = "";
    for await (const chunk of read ? response.setEncoding("utf8") : []) {
        text += chunk;
        if (text.length > largestBody) break;
    }
    response.destroy();
    return { status: response.statusCode ?? 0, headers: response.headers, text };
}

/** Follows redirects, and takes no credential along to another server. Throws a `Fault`. */
export async function ask(address: string | URL, request: Request, route: Route): Promise<Answer> {
    let url = new URL(address);
    const headers = { ...request.headers };
    for (let count = 0; count <= mostRedirects; count++) {
        const answer = await askOnce(url, { ...request, headers }, route).catch((error: Error) => {
            throw new Fault(reasonOf(error));
        });
        const { location } = answer.headers;
        if (answer.status < 300 || answer.status > 399 || location === undefined) return answer;
        const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
        if (!next || !/^https?:$/.test(next.protocol)) throw new Fault("a redirect that leads nowhere");
        if (next.origin !== url.origin) delete headers.authorization;
        else Object.assign(next, { username: url.username, password: url.password });
        url = next;
    }
    throw new Fault("too many redirects");
}
