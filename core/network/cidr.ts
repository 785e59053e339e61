import { addressBits, formatAddress, parseAddress, type Address, type Family } from "./addresses";

/** A range of addresses. `value` is its first one. */
export interface Cidr extends Address {
    prefix: number;
}

export function cidrSize({ family, prefix }: Pick<Cidr, "family" | "prefix">): bigint {
    return 1n << BigInt(addressBits[family] - prefix);
}

/** Reads `address/length` and gives the range that holds the address, whether or not it is the first. */
export function enclosingCidr(text: string): Cidr | undefined {
    const [, host = "", length] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
    const address = parseAddress(host);
    const prefix = Number(length);
    if (!address || prefix > addressBits[address.family]) return undefined;
    const { family, value } = address;
    return { family, prefix, value: value - (value % cidrSize({ family, prefix })) };
}

/** Reads a range. One with host bits set, such as `10.2.0.1/16`, is none. */
export function parseCidr(text: string): Cidr | undefined {
    const cidr = enclosingCidr(text);
    return cidr?.value === parseAddress(text.split("/")[0] ?? "")?.value ? cidr : undefined;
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
    return `${formatAddress(cidr)}/${cidr.prefix}`;
}

export function cidrContains(cidr: Cidr, { family, value }: Address): boolean {
    return cidr.family === family && value >= cidr.value && value < cidr.value + cidrSize(cidr);
}

export function cidrsOverlap(a: Cidr, b: Cidr): boolean {
    return cidrContains(a, b) || cidrContains(b, a);
}

/** The address at an offset from the start, like Terraform's `cidrhost`. Undefined past the end. */
export function cidrHost(cidr: Cidr, offset: number | bigint): string | undefined {
    const address = { family: cidr.family, value: cidr.value + BigInt(offset) };
    return cidrContains(cidr, address) ? formatAddress(address) : undefined;
}

/** The families of a checked argument's ranges, the primary one first. */
export function familiesOf(ranges: string): Family[] {
    return parseCidrs(ranges).map(({ family }) => family);
}
