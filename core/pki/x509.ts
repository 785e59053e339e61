import { X509Certificate } from "node:crypto";
import type { Authority } from "./types";

export const hour = 3_600_000;

let asn1Module: typeof import("./asn1") | undefined;

/** Loaded on first use, so an update that issues nothing, and a check without `pki.existing`, do not pay for it. */
export function asn1(): typeof import("./asn1") {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- its callers are synchronous.
    return (asn1Module ??= require("./asn1"));
}

/** Each certificate in PEM text, without whatever stands between them. Throws on one that cannot be read. */
export function readCertificates(pem: string): X509Certificate[] {
    const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
    return blocks.map((block) => new X509Certificate(block));
}

export function expiryOf(pem: string): Date {
    return new Date(Math.min(...readCertificates(pem).map(({ validTo }) => Date.parse(validTo))));
}

/** When a CA, or anything above it, runs out. */
export function authorityExpiry({ cert, chain = "" }: Pick<Authority, "cert" | "chain">): Date {
    return expiryOf(cert + chain);
}
