import { Netmask } from "netmask";
import { addressBits, parseAddress, type Address, type Family } from "./addresses";

/** A range of addresses. `text` is its first one. */
export interface Cidr extends Address {
    prefix: number;
    block: Netmask;
}

/** A power of two, so it is exact for IPv6 too. */
export function cidrSize({ block }: Cidr): number {
    return block.size;
}

/** Reads `address/length` and gives the range that holds the address, whether or not it is the first. */
export function enclosingCidr(text: string): Cidr | undefined {
    const [, host = "", length] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
    const address = parseAddress(host);
    const prefix = Number(length);
    if (!address || prefix > addressBits[address.family]) return undefined;
    const block = new Netmask(`${address.text}/${prefix}`);
    return { family: address.family, text: block.base, prefix, block };
}

/** Reads a range. One with host bits set, such as `10.2.0.1/16`, is none. */
export function parseCidr(text: string): Cidr | undefined {
    const cidr = enclosingCidr(text);
    return cidr?.text === parseAddress(text.split("/")[0] ?? "")?.text ? cidr : undefined;
}

/** Reads the one or two ranges of a checked argument, such as `settings.podCidr`. */
export function parseCidrs(text: string): Cidr[] {
    return text.split(",").map((part) => {
        const cidr = parseCidr(part.trim());
        if (!cidr) throw new Error("An address range was used before it was checked.");
        return cidr;
    });
}

export function formatCidr(cidr: Cidr): string {
    return cidr.block.toString();
}

export function cidrContains({ block }: Cidr, { text }: Address): boolean {
    return block.contains(text);
}

export function cidrsOverlap(a: Cidr, b: Cidr): boolean {
    return cidrContains(a, b) || cidrContains(b, a);
}

/** The address at an offset from the start, like Terraform's `cidrhost`. Undefined past the end. */
export function cidrHost(cidr: Cidr, offset: number): string | undefined {
    // An address is a block of one, and `next` counts in blocks.
    return offset >= 0 && offset < cidrSize(cidr) ? new Netmask(cidr.text).next(offset).base : undefined;
}

/** The end of a range, which in IPv4 is its broadcast address. */
export function lastAddress({ block }: Cidr): string {
    return block.broadcast ?? block.last;
}

/** The families of a checked argument's ranges, the primary one first. */
export function familiesOf(ranges: string): Family[] {
    return parseCidrs(ranges).map(({ family }) => family);
}
