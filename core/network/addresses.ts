// eslint-disable-next-line @typescript-eslint/no-restricted-imports -- isIP only parses text.
import { isIP } from "node:net";
import { Netmask } from "netmask";

export { isIP };

export type Family = 4 | 6;

export interface Address {
    family: Family;
    /** The canonical spelling, which for IPv6 is that of RFC 5952. */
    text: string;
}

export const addressBits = { 4: 32, 6: 128 } as const;

/** Of an address or a range, or the first of a dual-stack pair of ranges. It is 0 for a name. */
export function familyOf(text: string): number {
    return isIP(text.split("/")[0] ?? "");
}

const blocks = (...ranges: string[]) => ranges.map((range) => new Netmask(range));
const mappedIpv4 = new Netmask("::ffff:0:0/96");
const loopback = blocks("127.0.0.0/8", "::1/128");
const notUnicast = blocks("0.0.0.0/32", "224.0.0.0/4", "255.255.255.255/32", "::/128", "ff00::/8");

/**
 * Reads an address as strictly as Kubernetes does: no leading zeros, no zone, no IPv4 mapped into IPv6. Only text that
 * has passed here may reach `netmask`, which reads `010.1` as 8.0.0.1.
 */
export function parseAddress(text: string): Address | undefined {
    const family = isIP(text);
    if (family === 4) return { family, text };
    if (family !== 6 || text.includes("%") || mappedIpv4.contains(text)) return undefined;
    return { family, text: new Netmask(text).base };
}

/** One spelling for each address or host name, so that equal hosts are equal strings. */
export function canonicalHost(text: string): string {
    return parseAddress(text)?.text ?? text.toLowerCase();
}

/** An RFC 1123 name. Its last label is no number, because resolvers read `10.1` and `0x7f` as addresses. */
export function isHostName(text: string): boolean {
    const labels = text.split(".");
    return (
        text.length <= 253 &&
        labels.every((label) => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/i.test(label)) &&
        !/^(\d+|0x[0-9a-f]*)$/i.test(labels.at(-1) ?? "")
    );
}

export function isHost(text: string): boolean {
    return isHostName(text) || parseAddress(text) !== undefined;
}

export function isLoopback(host: string): boolean {
    const address = parseAddress(host);
    if (!address) return host === "localhost";
    return loopback.some((block) => block.contains(address.text));
}

/** False for the unspecified address, multicast and broadcast, which no single machine can have. */
export function isUnicast({ text }: Address): boolean {
    return !notUnicast.some((block) => block.contains(text));
}

/** Splits `10.0.0.1:53` and `[fd00::1]:53`. Text without a port is all host. */
export function splitHostPort(text: string): { host: string; port?: number } {
    const match = /^(?:\[([^\]]*:[^\]]*)\]|([^:]*)):([1-9]\d{0,4})$/.exec(text);
    return match ? { host: match[1] ?? match[2] ?? "", port: Number(match[3]) } : { host: text };
}

/** A URL's host, without the brackets of an IPv6 address. */
export function urlHost(url: string): string {
    return new URL(url).hostname.replace(/^\[|\]$/g, "");
}
