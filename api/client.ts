// The one client of the Kubernetes API and of etcd.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import tls from "node:tls";
import { isMap } from "../core/data";
import { urlHost } from "../core/network/addresses";

/** The certificate that a server presented. */
export interface Served {
    validFrom: string;
    validTo: string;
    issuer: string;
    /** OpenSSL's or Node's code for why it is not accepted. */
    distrust?: string;
}

/** How one request went. */
export interface Contact {
    /** Something that speaks TLS or HTTP is there, even if it would not talk to us. */
    reached: boolean;
    served?: Served;
    /** Either the answer's HTTP status, or why there is no answer. */
    status?: number;
    error?: string;
}

/** What to trust, and what to show. */
export interface Credentials {
    ca?: string;
    cert?: string;
    key?: string;
    token?: string;
}

export interface Target extends Credentials {
    server: string;
    /** The name that the server has to prove, if not its host. */
    servername?: string;
}

export interface Reply {
    contact: Contact;
    text: string;
    /** The server's clock. */
    date?: string;
}

/** Unless told otherwise a GET, or with a body a POST. A PATCH is a server-side apply. It never rejects. */
export type Client = (target: Target, resource: string, body?: object, method?: string) => Promise<Reply>;

export function tlsOptionsOf({ server, servername, ca, cert, key }: Target): tls.ConnectionOptions {
    const name = servername ?? urlHost(server);
    return {
        ...{ ca, cert, key },
        servername: net.isIP(name) ? undefined : name,
        checkServerIdentity: (_, certificate) => tls.checkServerIdentity(name, certificate),
        // As in Go, a CA may be an intermediate: etcd's bundle holds nothing above it.
        allowPartialTrustChain: true,
    };
}

function connect(url: URL, target: Target): net.Socket {
    const host = urlHost(url.href);
    if (url.protocol === "http:") return net.connect(Number(url.port || 80), host);
    // Node would drop a bad certificate unseen. `clientWithin` looks at it, and then sends nothing.
    return tls.connect({ host, port: Number(url.port || 443), ...tlsOptionsOf(target), rejectUnauthorized: false });
}

function servedOn(socket: net.Socket): Served | undefined {
    if (!(socket instanceof tls.TLSSocket)) return undefined;
    const { validFrom = "", validTo = "", issuer = "" } = socket.getPeerX509Certificate() ?? {};
    const distrust = socket.authorized ? undefined : String(socket.authorizationError);
    return { validFrom, validTo, issuer: issuer.replaceAll("\n", ", "), distrust };
}

/** The time-out covers a whole request, so a server that trickles cannot hold the command. */
export function clientWithin(seconds: number): Client {
    return (target, resource, body, method = body ? "POST" : "GET") =>
        new Promise((resolve) => {
            let socket: net.Socket | undefined;
            let served: Served | undefined;
            const timer = setTimeout(() => fail(new Error(`no answer in ${seconds} s`)), Math.ceil(seconds * 1000));

            function finish(reply: Reply) {
                resolve(reply);
                clearTimeout(timer);
                socket?.destroy();
            }

            function fail({ code = "", reason, message }: NodeJS.ErrnoException & { reason?: string }) {
                const refusedByTls = socket !== undefined && /^(ERR_SSL_|EPROTO$)/.test(code);
                const error = refusedByTls ? `the TLS handshake failed: ${reason ?? code}` : message || code;
                finish({ contact: { reached: refusedByTls || served !== undefined, served, error }, text: "" });
            }

            function send(url: URL, connection: net.Socket) {
                served = servedOn(connection);
                if (served?.distrust) return fail(new Error("its certificate is not accepted"));
                const options = {
                    createConnection: () => connection,
                    method,
                    path: url.pathname + url.search,
                    headers: {
                        host: url.host,
                        ...(method === "PATCH" && { "content-type": "application/apply-patch+yaml" }),
                        ...(target.token && { authorization: `Bearer ${target.token}` }),
                    },
                };
                const request = http.request(options, (response) => {
                    const contact = { reached: true, served, status: response.statusCode };
                    let text = "";
                    response.setEncoding("utf8").on("data", (chunk: string) => (text += chunk));
                    response.on("error", fail).on("end", () => finish({ contact, text, date: response.headers.date }));
                });
                request.on("error", fail).end(body && JSON.stringify(body));
            }

            async function start() {
                const url = new URL(target.server.replace(/\/+$/, "") + resource);
                socket = connect(url, target).on("error", fail);
                await once(socket, socket instanceof tls.TLSSocket ? "secureConnect" : "connect");
                send(url, socket);
            }
            start().catch(fail);
        });
}

/** Unset unless the answer is a JSON object. */
export function jsonOf<T>({ text }: Pick<Reply, "text">): T | undefined {
    try {
        const value: unknown = JSON.parse(text);
        return isMap(value) ? (value as T) : undefined;
    } catch {
        return undefined;
    }
}
