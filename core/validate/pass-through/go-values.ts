// Values as Go programs read them, from a flag's text or from a field of a file.
import { isIP } from "../../network/addresses";

const seconds: Record<string, number> = { ns: 1e-9, us: 1e-6, µs: 1e-6, μs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };
const decimal = "(?:\\d+(?:\\.\\d*)?|\\.\\d+)";
const durationPart = `(${decimal})(${Object.keys(seconds).join("|")})`;
const duration = new RegExp(`^[-+]?(?:0|(?:${durationPart})+)$`);
const quantity = new RegExp(`^[-+]?${decimal}(?:[KMGTPE]i|[numkMGTPE]|[eE][-+]?\\d+)?$`);
const float = new RegExp(`^[-+]?${decimal}(?:e[-+]?\\d+)?$`, "i");

/** The seconds in a duration such as `1h30m`. Go has no unit for days, and takes no bare number but 0. */
export function parseDuration(text: unknown): number | undefined {
    if (typeof text !== "string" || text.length > 100 || !duration.test(text)) return undefined;
    const parts = [...text.matchAll(new RegExp(durationPart, "g"))];
    const total = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (seconds[unit] ?? 0), 0);
    return text.startsWith("-") ? -total : total;
}

/** An integer in any of Go's bases, where a leading zero means octal. */
export function parseInteger(text: string): bigint | undefined {
    if (!/^[-+]?(?:0x(_?[\da-f])+|0o?(_?[0-7])+|0b(_?[01])+|0|[1-9](_?\d)*)$/i.test(text)) return undefined;
    const size = BigInt(text.replace(/[-+_]/g, "").replace(/^0(?=\d)/, "0o"));
    return text.startsWith("-") ? -size : size;
}

export function parseSwitch(text: string): boolean | undefined {
    if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
    return /^(0|f|F|false|False|FALSE)$/.test(text) ? false : undefined;
}

interface ValueKind {
    /** Completes "must be …". */
    expected: string;
    /** Whether a file's value fits. */
    fits: (value: unknown) => boolean;
    /** A flag's text as such a value, where that is not the text itself. */
    parse?: (text: string) => unknown;
}

const text = (expected: string, test: (text: string) => boolean): ValueKind => ({
    expected,
    fits: (value) => typeof value === "string" && test(value),
});

const integer = (expected: string, least: bigint, beyond: bigint): ValueKind => ({
    expected,
    fits: (value) =>
        (typeof value === "bigint" || (typeof value === "number" && Number.isInteger(value))) &&
        value >= least &&
        value < beyond,
    parse: parseInteger,
});

export const kinds = {
    any: { expected: "anything", fits: () => true },
    text: text("text, in quotes if it looks like a number or a switch", () => true),
    switch: { expected: "true or false, without quotes", fits: (it) => typeof it === "boolean", parse: parseSwitch },
    int32: integer("a whole number of 32 bits, without a unit or quotes", -(2n ** 31n), 2n ** 31n),
    int64: integer("a whole number, without a unit or quotes", -(2n ** 63n), 2n ** 63n),
    unsigned: integer("a whole number from 0 up, without a unit or quotes", 0n, 2n ** 64n),
    number: {
        expected: "a number, without a unit or quotes",
        fits: (value) => typeof value === "number" || typeof value === "bigint",
        parse: (given) => (float.test(given) ? Number(given) : undefined),
    },
    duration: text("a duration in h, m, s or ms, such as 90s or 1h30m", (it) => parseDuration(it) !== undefined),
    quantity: text('a quantity as text, such as "500Mi", "2G", "250m" or "1"', (it) => quantity.test(it)),
    address: text("an IP address", (it) => it === "" || isIP(it.trim()) !== 0),
} satisfies Record<string, ValueKind>;

export type Kind = keyof typeof kinds;

export function flagFits(kind: Kind, value: string): boolean {
    const { fits, parse }: ValueKind = kinds[kind];
    return fits(parse ? parse(value) : value);
}

const keyExchanges = "ECDHE_(ECDSA|RSA)";
const cipherSuite = new RegExp(
    `^TLS_(AES_128_GCM_SHA256|AES_256_GCM_SHA384|CHACHA20_POLY1305_SHA256|${keyExchanges}_WITH_CHACHA20_POLY1305(_SHA256)?|` +
        `(${keyExchanges}|RSA)_WITH_(AES_128_(CBC_SHA|CBC_SHA256|GCM_SHA256)|AES_256_(CBC_SHA|GCM_SHA384)|RC4_128_SHA)|` +
        "(ECDHE_)?RSA_WITH_3DES_EDE_CBC_SHA)$",
);

export const isCipherSuite = (name: string) => cipherSuite.test(name);
export const unknownCipher =
    "names a cipher that Go is not known to have, with which the program will not start. Use names such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256.";
export const tlsVersions = "VersionTLS10 VersionTLS11 VersionTLS12 VersionTLS13";
