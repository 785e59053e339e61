// Certificates as RFC 5280 has them. Reach this through `asn1()` in x509.ts, which loads it only when it is needed.
// Keys and signatures are node:crypto's, so the library's heavier layer over WebCrypto stays out.
import { createHash, createPublicKey, type KeyObject, randomBytes, sign, type X509Certificate } from "node:crypto";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import type { CertificateRow } from "./table";

const attributes = { commonName: "2.5.4.3", organization: "2.5.4.10" };
const extendedUsages = { server: x509.id_kp_serverAuth, client: x509.id_kp_clientAuth };
const sha256WithRsa = new x509.AlgorithmIdentifier({ algorithm: "1.2.840.113549.1.1.11", parameters: null });
const ecdsaWithSha256 = new x509.AlgorithmIdentifier({ algorithm: "1.2.840.10045.4.3.2" });
const { digitalSignature, keyEncipherment, keyCertSign, cRLSign } = x509.KeyUsageFlags;

export interface Validity {
    notBefore: Date;
    notAfter: Date;
}

/** What a CA puts of itself into the certificates that it signs. */
export interface Signer {
    key: KeyObject;
    /** As parsed from its certificate, string types included, since Go compares names byte for byte. */
    subject: x509.Name;
    keyIdentifier?: ArrayBuffer;
}

const bytesOf = (data: Uint8Array) => new Uint8Array(data).buffer;

function distinguishedName(commonName: string, organization: string | string[] = []): x509.Name {
    const part = (type: string, utf8String: string) =>
        new x509.RelativeDistinguishedName([
            new x509.AttributeTypeAndValue({ type, value: new x509.AttributeValue({ utf8String }) }),
        ]);
    const groups = [organization].flat().map((name) => part(attributes.organization, name));
    return new x509.Name([...groups, part(attributes.commonName, commonName)]);
}

function extension(extnID: string, value: unknown, critical = false): x509.Extension {
    return new x509.Extension({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) });
}

function purpose(cA: boolean, usage: number): x509.Extension[] {
    return [
        extension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA }), true),
        extension(x509.id_ce_keyUsage, new x509.KeyUsage(usage), true),
    ];
}

function signCertificate(subject: x509.Name, key: KeyObject, own: x509.Extension[], validity: Validity, by?: Signer) {
    const publicKey = createPublicKey(key).export({ type: "spki", format: "der" });
    const subjectPublicKeyInfo = AsnConvert.parse(publicKey, x509.SubjectPublicKeyInfo);
    // RFC 7093, method 1.
    const digest = createHash("sha256").update(Buffer.from(subjectPublicKeyInfo.subjectPublicKey)).digest();
    const identifier = bytesOf(digest.subarray(0, 20));
    const signer = by ?? { key, subject, keyIdentifier: identifier };

    const extensions = [...own, extension(x509.id_ce_subjectKeyIdentifier, new x509.SubjectKeyIdentifier(identifier))];
    if (signer.keyIdentifier) {
        const keyIdentifier = new x509.KeyIdentifier(signer.keyIdentifier);
        extensions.push(
            extension(x509.id_ce_authorityKeyIdentifier, new x509.AuthorityKeyIdentifier({ keyIdentifier })),
        );
    }
    const signatureAlgorithm = signer.key.asymmetricKeyType === "rsa" ? sha256WithRsa : ecdsaWithSha256;
    const tbsCertificate = new x509.TBSCertificate({
        version: x509.Version.v3,
        // The first byte keeps the number positive and its encoding minimal.
        serialNumber: bytesOf(Buffer.concat([Buffer.of(1), randomBytes(16)])),
        signature: signatureAlgorithm,
        issuer: signer.subject,
        validity: new x509.Validity(validity),
        subject,
        subjectPublicKeyInfo,
        extensions: new x509.Extensions(extensions),
    });
    const signatureValue = bytesOf(sign("sha256", Buffer.from(AsnConvert.serialize(tbsCertificate)), signer.key));
    const certificate = new x509.Certificate({ tbsCertificate, signatureAlgorithm, signatureValue });
    const lines = Buffer.from(AsnConvert.serialize(certificate))
        .toString("base64")
        .replace(/.{1,64}/g, "$&\n");
    return `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`;
}

export function selfSignedAuthority(commonName: string, key: KeyObject, validity: Validity): string {
    const extensions = purpose(true, digitalSignature | keyCertSign | cRLSign);
    return signCertificate(distinguishedName(commonName), key, extensions, validity);
}

/** What a leaf says. A person's may name several groups. */
export interface LeafContent extends Pick<CertificateRow, "commonName" | "usages" | "dnsNames" | "ipAddresses"> {
    organization?: string | string[];
}

export function signLeaf(row: LeafContent, key: KeyObject, validity: Validity, signer: Signer): string {
    const extensions = [
        ...purpose(false, digitalSignature | (key.asymmetricKeyType === "rsa" ? keyEncipherment : 0)),
        extension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage(row.usages.map((usage) => extendedUsages[usage]))),
    ];
    const names = [
        ...row.dnsNames.map((dNSName) => new x509.GeneralName({ dNSName })),
        ...row.ipAddresses.map((iPAddress) => new x509.GeneralName({ iPAddress })),
    ];
    if (names.length > 0) extensions.push(extension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName(names)));
    return signCertificate(distinguishedName(row.commonName, row.organization), key, extensions, validity, signer);
}

/** What `X509Certificate` does not tell about a CA. */
export function authorityFields(certificate: X509Certificate) {
    const { subject, extensions } = AsnConvert.parse(certificate.raw, x509.Certificate).tbsCertificate;
    function read<T>(id: string, type: new () => T): T | undefined {
        const found = extensions?.find(({ extnID }) => extnID === id);
        return found && AsnConvert.parse(found.extnValue, type);
    }
    const usage = read(x509.id_ce_keyUsage, x509.KeyUsage);
    return {
        subject,
        keyIdentifier: read(x509.id_ce_subjectKeyIdentifier, x509.SubjectKeyIdentifier)?.buffer,
        isCa: read(x509.id_ce_basicConstraints, x509.BasicConstraints)?.cA ?? false,
        /** Unset without a key usage extension. */
        signsCertificates: usage && (usage.toNumber() & keyCertSign) !== 0,
    };
}
