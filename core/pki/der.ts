// The little of DER (ITU-T X.690) that a certificate needs. Keys, signatures and parsing are node:crypto's.
// The X.509 libraries take longer to load than a whole cluster takes to issue, and every `up` would pay for it.

export const tags = {
    boolean: 0x01,
    integer: 0x02,
    bitString: 0x03,
    octetString: 0x04,
    null: 0x05,
    objectIdentifier: 0x06,
    utf8String: 0x0c,
    utcTime: 0x17,
    generalizedTime: 0x18,
    sequence: 0x30,
    set: 0x31,
} as const;

/** The tag `[number]` around other elements. */
export const explicit = (number: number) => 0xa0 + number;
/** The tag `[number]` in place of a primitive value's own. */
export const implicit = (number: number) => 0x80 + number;

function digits(value: number, base: number): number[] {
    return value < base ? [value] : [...digits(Math.floor(value / base), base), value % base];
}

export function element(tag: number, ...parts: Uint8Array[]): Buffer {
    const size = parts.reduce((sum, part) => sum + part.length, 0);
    const length = digits(size, 256);
    return Buffer.concat([Buffer.from(size < 128 ? [tag, size] : [tag, 0x80 + length.length, ...length]), ...parts]);
}

export const sequence = (...parts: Uint8Array[]) => element(tags.sequence, ...parts);

export function objectIdentifier(dotted: string): Buffer {
    const [first = 0, second = 0, ...rest] = dotted.split(".").map(Number);
    const bytes = [first * 40 + second, ...rest].flatMap((arc) =>
        digits(arc, 128).map((digit, index, all) => (index < all.length - 1 ? digit + 0x80 : digit)),
    );
    return element(tags.objectIdentifier, Buffer.from(bytes));
}

/** RFC 5280, 4.1.2.5: two digits for the year through 2049, four from then on. */
export function time(date: Date): Buffer {
    const text = date.toISOString().replace(/[-:T]|\.\d+/g, "");
    return date.getUTCFullYear() < 2050
        ? element(tags.utcTime, Buffer.from(text.slice(2)))
        : element(tags.generalizedTime, Buffer.from(text));
}

export interface Element {
    tag: number;
    content: Buffer;
    /** The whole element, with its tag and length. */
    raw: Buffer;
}

/** The elements that follow one another in `bytes`. */
export function elementsOf(bytes: Buffer = Buffer.alloc(0)): Element[] {
    const found: Element[] = [];
    for (let start = 0; start < bytes.length;) {
        const first = bytes.readUInt8(start + 1);
        const lengthBytes = first < 128 ? 0 : first - 128;
        const contentStart = start + 2 + lengthBytes;
        const end = contentStart + (first < 128 ? first : bytes.readUIntBE(start + 2, lengthBytes));
        found.push({
            tag: bytes.readUInt8(start),
            content: bytes.subarray(contentStart, end),
            raw: bytes.subarray(start, end),
        });
        start = end;
    }
    return found;
}

/** The members of the one sequence that `bytes` holds. */
export const membersOf = (bytes?: Buffer) => elementsOf(elementsOf(bytes)[0]?.content);
