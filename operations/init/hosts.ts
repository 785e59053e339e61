import type { Login } from "../../core/access";
import { isIP, splitHostPort } from "../../core/network/addresses";
import type { Problem } from "../../core/problems";

/** Reads `[user@]host[:port]`. An IPv6 address needs brackets only before a port. */
export function parseHost(text: string): Login | undefined {
    const at = text.lastIndexOf("@");
    const user = at < 0 ? undefined : text.slice(0, at);
    const { host: written, port } = splitHostPort(text.slice(at + 1));
    const host = written.replace(/^\[(.*:.*)\]$/, "$1");
    const fits =
        (/^\w[\w.-]{0,252}$/.test(host) || isIP(host) === 6) &&
        /^\w[\w.@-]{0,63}$/.test(user ?? "x") &&
        (port ?? 1) <= 65535;
    return fits ? { host, ...(user !== undefined && { user }), ...(port !== undefined && { port }) } : undefined;
}

/** A problem names a host by its place, since text that is none may hold a password. */
export function parseHosts(texts: string[]): { logins: Login[]; problems: Problem[] } {
    const logins = texts.map(parseHost);
    const message =
        "is not [user@]host[:port]: write it like ops@192.0.2.11, or give an alias of your SSH configuration";
    const problems = logins.flatMap((login, index) => (login ? [] : [{ path: `hosts[${index}]`, message }]));
    if (texts.length === 0) problems.push({ path: "hosts", message: "is empty: name at least one machine" });
    return { logins: logins.flatMap((login) => login ?? []), problems };
}
