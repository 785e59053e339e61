import { createHash, createPublicKey, type KeyObject, randomBytes, sign, X509Certificate } from "node:crypto";
import { element, elementsOf, explicit, implicit, membersOf, objectIdentifier, sequence, tags, time } from "./der";
import type { CertificateRow } from "./table";
import type { Authority } from "./types";

// RFC 5280, RFC 4055 and RFC 5758.
const oids = {
    commonName: objectIdentifier("2.5.4.3"),
    organization: objectIdentifier("2.5.4.10"),
    subjectKeyIdentifier: objectIdentifier("2.5.29.14"),
    keyUsage: objectIdentifier("2.5.29.15"),
    subjectAltName: objectIdentifier("2.5.29.17"),
    basicConstraints: objectIdentifier("2.5.29.19"),
    authorityKeyIdentifier: objectIdentifier("2.5.29.35"),
    extendedKeyUsage: objectIdentifier("2.5.29.37"),
    server: objectIdentifier("1.3.6.1.5.5.7.3.1"),
    client: objectIdentifier("1.3.6.1.5.5.7.3.2"),
    sha256WithRsa: objectIdentifier("1.2.840.113549.1.1.11"),
    ecdsaWithSha256: objectIdentifier("1.2.840.10045.4.3.2"),
};
const keyUsages = { digitalSignature: 0x80, keyEncipherment: 0x20, keyCertSign: 0x04, crlSign: 0x02 };
const yes = element(tags.boolean, Buffer.of(0xff));

export const hour = 3_600_000;

export interface Validity {
    notBefore: Date;
    notAfter: Date;
}

/** What a CA puts of itself into the certificates that it signs. */
export interface Signer {
    key: KeyObject;
    /** Byte for byte as in its certificate, since Go compares names that way. */
    subject: Buffer;
    keyIdentifier?: Buffer;
}

function distinguishedName(commonName: string, organization?: string): Buffer {
    const attribute = (oid: Buffer, text: string) =>
        element(tags.set, sequence(oid, element(tags.utf8String, Buffer.from(text))));
    const group = organization === undefined ? [] : [attribute(oids.organization, organization)];
    return sequence(...group, attribute(oids.commonName, commonName));
}

function extension(oid: Buffer, critical: boolean, value: Buffer): Buffer {
    return sequence(oid, ...(critical ? [yes] : []), element(tags.octetString, value));
}

function keyUsage(bits: number): Buffer {
    const trailingZeros = Math.log2(bits & -bits);
    return extension(oids.keyUsage, true, element(tags.bitString, Buffer.of(trailingZeros, bits)));
}

/** `address` is dotted IPv4, or IPv6 in hexadecimal groups. */
function addressBytes(address: string): Buffer {
    if (!address.includes(":")) return Buffer.from(address.split(".").map(Number));
    const [head = "", tail = ""] = address
        .split("::")
        .map((half) => half.replace(/([^:]+):?/g, (_, group: string) => group.padStart(4, "0")));
    return Buffer.from(head + tail.padStart(32 - head.length, "0"), "hex");
}

function publicKeyOf(key: KeyObject): { info: Buffer; identifier: Buffer } {
    const info = createPublicKey(key).export({ type: "spki", format: "der" });
    const bits = membersOf(info)[1]?.content.subarray(1) ?? info;
    // RFC 7093, method 1.
    return { info, identifier: createHash("sha256").update(bits).digest().subarray(0, 20) };
}

function signCertificate(subject: Buffer, key: KeyObject, extensions: Buffer[], validity: Validity, by?: Signer) {
    const { info, identifier } = publicKeyOf(key);
    const signer = by ?? { key, subject, keyIdentifier: identifier };
    const algorithm =
        signer.key.asymmetricKeyType === "rsa"
            ? sequence(oids.sha256WithRsa, element(tags.null))
            : sequence(oids.ecdsaWithSha256);
    const identifiers = [extension(oids.subjectKeyIdentifier, false, element(tags.octetString, identifier))];
    if (signer.keyIdentifier) {
        const value = sequence(element(implicit(0), signer.keyIdentifier));
        identifiers.push(extension(oids.authorityKeyIdentifier, false, value));
    }
    const body = sequence(
        element(explicit(0), element(tags.integer, Buffer.of(2))),
        // The first byte keeps the serial number positive and its encoding minimal.
        element(tags.integer, Buffer.of(1), randomBytes(16)),
        algorithm,
        signer.subject,
        sequence(time(validity.notBefore), time(validity.notAfter)),
        subject,
        info,
        element(explicit(3), sequence(...extensions, ...identifiers)),
    );
    const signature = element(tags.bitString, Buffer.of(0), sign("sha256", body, signer.key));
    return new X509Certificate(sequence(body, algorithm, signature)).toString();
}

export function selfSignedAuthority(commonName: string, key: KeyObject, validity: Validity): string {
    const extensions = [
        extension(oids.basicConstraints, true, sequence(yes)),
        keyUsage(keyUsages.digitalSignature | keyUsages.keyCertSign | keyUsages.crlSign),
    ];
    return signCertificate(distinguishedName(commonName), key, extensions, validity);
}

export function signLeaf(row: CertificateRow, key: KeyObject, validity: Validity, signer: Signer): string {
    const extensions = [
        extension(oids.basicConstraints, true, sequence()),
        keyUsage(keyUsages.digitalSignature | (key.asymmetricKeyType === "rsa" ? keyUsages.keyEncipherment : 0)),
        extension(oids.extendedKeyUsage, false, sequence(...row.usages.map((usage) => oids[usage]))),
    ];
    const names = [
        ...row.dnsNames.map((name) => element(implicit(2), Buffer.from(name))),
        ...row.ipAddresses.map((address) => element(implicit(7), addressBytes(address))),
    ];
    if (names.length > 0) extensions.push(extension(oids.subjectAltName, false, sequence(...names)));
    return signCertificate(distinguishedName(row.commonName, row.organization), key, extensions, validity, signer);
}

/** What `X509Certificate` does not tell about a CA. */
export function authorityFields(certificate: X509Certificate) {
    const fields = elementsOf(membersOf(certificate.raw)[0]?.content).filter(({ tag }) => tag !== explicit(0));
    const extensions = membersOf(fields.find(({ tag }) => tag === explicit(3))?.content).map(({ raw }) =>
        membersOf(raw),
    );
    const valueOf = (oid: Buffer) =>
        elementsOf(extensions.find(([id]) => id?.raw.equals(oid))?.at(-1)?.content)[0]?.content;
    const usage = valueOf(oids.keyUsage);
    return {
        subject: fields[4]?.raw ?? sequence(),
        keyIdentifier: valueOf(oids.subjectKeyIdentifier),
        isCa: elementsOf(valueOf(oids.basicConstraints))[0]?.raw.equals(yes) ?? false,
        /** Unset without a key usage extension. */
        signsCertificates: usage && ((usage[1] ?? 0) & keyUsages.keyCertSign) !== 0,
    };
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
