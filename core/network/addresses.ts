// eslint-disable-next-line @typescript-eslint/no-restricted-imports -- isIP only parses text.
import { isIP } from "node:net";

export { isIP };

export type Family = 4 | 6;

export interface Address {
    family: Family;
    value: bigint;
}

export const addressBits = { 4: 32, 6: 128 } as const;

/** Of an address or a range, or the first of a dual-stack pair of ranges. It is 0 for a name. */
export function familyOf(text: string): number {
    return isIP(text.split("/")[0] ?? "");
}

function ipv4Value(text: string): bigint {
    return BigInt(text.split(".").reduce((value, octet) => value * 256 + Number(octet), 0));
}

function ipv6Value(text: string): bigint {
    const digits = (part: string) =>
        part
            .split(":")
            .filter(Boolean)
            .map((group) =>
                group.includes(".") ? ipv4Value(group).toString(16).padStart(8, "0") : group.padStart(4, "0"),
            )
            .join("");
    const [head = "", tail = ""] = text.split("::").map(digits);
    return BigInt(`0x${head}${tail.padStart(32 - head.length, "0")}`);
}

/** Reads an address as strictly as Kubernetes does: no leading zeros, no zone, no IPv4 mapped into IPv6. */
export function parseAddress(text: string): Address | undefined {
    const family = isIP(text);
    if (family === 4) return { family, value: ipv4Value(text) };
    if (family !== 6 || text.includes("%")) return undefined;
    const value = ipv6Value(text);
    return value >> 32n === 0xffffn ? undefined : { family, value };
}

/** The canonical text, which for IPv6 is that of RFC 5952. */
export function formatAddress({ family, value }: Address): string {
    if (family === 4) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 255n).join(".");
    const groups = value.toString(16).padStart(32, "0").match(/.{4}/g) ?? [];
    return new URL(`http://[${groups.join(":")}]`).hostname.slice(1, -1);
}

/** One spelling for each address or host name, so that equal hosts are equal strings. */
export function canonicalHost(text: string): string {
    const address = text.includes(":") ? parseAddress(text) : undefined;
    return address ? formatAddress(address) : text.toLowerCase();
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
    return address.family === 4 ? address.value >> 24n === 127n : address.value === 1n;
}

/** False for the unspecified address, multicast and broadcast, which no single machine can have. */
export function isUnicast({ family, value }: Address): boolean {
    if (value === 0n) return false;
    return family === 4 ? value >> 28n !== 0xen && value !== 0xffffffffn : value >> 120n !== 0xffn;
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
