import { createPrivateKey, type KeyObject, type X509Certificate } from "node:crypto";
import { passedCertificates, usableCertificates } from "./pass-through/pem";
import type { Findings } from "../problems";
import type { Settings } from "../settings/types";
import { existingPath, isSupplied } from "../pki/existing";
import { encryptionKeyName, generationsAt } from "../pki/plan";
import { dayOf } from "../pki/report";
import { type AuthorityRoot, authorityRoots, roots } from "../pki/types";
import { asn1, readCertificates } from "../pki/x509";

type Report = (path: string, message: string) => void;
interface Reports {
    error: Report;
    warn: Report;
}

const curves = ["prime256v1", "secp384r1", "secp521r1"];
const tlsUsages = ["1.3.6.1.5.5.7.3.1", "1.3.6.1.5.5.7.3.2"];
const anyUsage = "2.5.29.37.0";

// OpenSSL's own errors are not passed on: they help little, and nothing of a key may reach a message.
function readKey(pem: string, path: string, error: Report): KeyObject | undefined {
    if (/ENCRYPTED/.test(pem)) {
        error(path, "is encrypted. Decrypt it with `openssl pkey`, and pass the result as a secret.");
        return undefined;
    }
    let key: KeyObject;
    try {
        key = createPrivateKey(pem);
    } catch {
        error(path, "is not a private key. Give the text of a PEM file in PKCS#1, SEC1 or PKCS#8, not its path.");
        return undefined;
    }
    const { modulusLength = 0, namedCurve = "" } = key.asymmetricKeyDetails ?? {};
    if (key.asymmetricKeyType === "rsa" ? modulusLength >= 2048 : curves.includes(namedCurve)) return key;
    error(path, "is of a kind that cannot be used. Give RSA of 2048 bits or more, or ECDSA on P-256, P-384 or P-521.");
    return undefined;
}

function readChain(pem: string, path: string, error: Report): X509Certificate[] {
    try {
        const certificates = readCertificates(pem);
        if (certificates.length > 0) return certificates;
    } catch {
        // Reported below, like text that holds no certificate at all.
    }
    error(path, "is not a certificate. Give the text of a PEM file, not its path.");
    return [];
}

function checkSigner(certificate: X509Certificate, path: string, { error, warn }: Reports): void {
    const { isCa, signsCertificates, keyIdentifier } = asn1().authorityFields(certificate);
    const strict =
        "so strict clients, such as Python 3.13, refuse what it signs. Certify its key again with one, or rotate it.";
    if (!isCa) return error(path, "is not a CA: it lacks CA:TRUE. Give the CA's own certificate, before its chain.");
    if (signsCertificates === false) error(path, "may not sign certificates. Give a CA with the usage keyCertSign.");
    if (signsCertificates === undefined) warn(path, `has no key usage, ${strict}`);
    if (!keyIdentifier) warn(path, `has no subject key identifier, ${strict}`);
    const extended = certificate.keyUsage as string[] | undefined;
    if (extended && !extended.includes(anyUsage) && !tlsUsages.every((usage) => extended.includes(usage))) {
        warn(path, "limits its extended key usage, so some leaves may be refused. Allow serverAuth and clientAuth.");
    }
}

function checkAuthority(settings: Settings, root: AuthorityRoot, now: Date, reports: Reports): void {
    const given = settings.pki.existing[root];
    if (!given) return;
    const { error, warn } = reports;
    const path = `${existingPath(root)}.cert`;
    const key = readKey(given.key, `${existingPath(root)}.key`, error);
    const chain = readChain(given.cert, path, error);
    const [certificate] = chain;
    if (!certificate) return;
    if (given.cert.split("BEGIN CERTIFICATE").length - 1 > chain.length) {
        warn(path, "holds a certificate that is cut short, which is left out. Copy the whole file again.");
    }

    checkSigner(certificate, path, reports);
    if (key && !certificate.checkPrivateKey(key)) {
        error(`${existingPath(root)}.key`, "does not belong to the first certificate in cert. Give that CA's own key.");
    }
    for (const [index, link] of chain.entries()) {
        const which = index === 0 ? "" : `certificate ${index + 1} `;
        const [from, to, above] = [Date.parse(link.validFrom), Date.parse(link.validTo), chain[index + 1]];
        if (from > now.getTime())
            error(path, `${which}is not valid before ${dayOf(from)}. Check this machine's clock.`);
        if (to <= now.getTime()) {
            // A rotation that is under way is the remedy, so it must not be stopped.
            const report = settings.pki.rotation[root].generation > 1 ? warn : error;
            report(
                path,
                `${which}expired on ${dayOf(to)}. Certify its key again, or rotate with pki.rotation.${root}.`,
            );
        }
        if (above && !(link.issuer === above.subject && link.verify(above.publicKey))) {
            error(
                path,
                `certificate ${index + 2} did not sign the one before it. List the CA, then its chain upwards.`,
            );
        }
        if (!above && link.issuer !== link.subject) {
            warn(path, "does not end in a self-signed root, which clients built on OpenSSL need. Append its chain.");
        }
    }
}

function checkEncryptionKeys({ pki }: Settings, error: Report): void {
    const keys = pki.existing.encryptionKeys;
    if (keys?.length === 0) error(existingPath("encryptionKey"), "is empty. List a key, or leave it out.");
    const names = new Set(
        generationsAt(pki.rotation.encryptionKey)
            .filter((generation) => generation > 1)
            .map((generation) => `secretbox:${encryptionKeyName(generation)}`),
    );
    for (const [index, { name, secret, provider = "secretbox" }] of (keys ?? []).entries()) {
        const path = `${existingPath("encryptionKey")}[${index}]`;
        const bytes = Buffer.from(secret, "base64");
        const sizes = provider === "secretbox" ? [32] : [16, 24, 32];
        if (bytes.toString("base64") !== secret.trim() || !sizes.includes(bytes.length)) {
            error(`${path}.secret`, `is not a key for ${provider}. Give ${sizes.join(" or ")} bytes in base64.`);
        }
        if (names.has(`${provider}:${name}`)) error(`${path}.name`, "is taken by another key. List each key once.");
        names.add(`${provider}:${name}`);
    }
}

function checkSeparation({ pki: { existing } }: Settings, warn: Report): void {
    const seen = new Map<string, AuthorityRoot>();
    for (const root of authorityRoots) {
        const cert = existing[root]?.cert.replace(/\s/g, "");
        const other = cert && seen.get(cert);
        if (other) {
            const message = `is also ${other}, so a client of one is trusted by the other. Rotate one of them.`;
            warn(existingPath(root), message);
        } else if (cert) seen.set(cert, root);
    }
}

/** A bundle may keep a CA that has run out, but a client's certificate stands first and counts alone. */
function checkPassedDates(settings: Settings, now: Date, warn: Report): void {
    for (const [path, text] of passedCertificates(settings)) {
        const certificates = usableCertificates(text).slice(0, path.endsWith("clientCert") ? 1 : undefined);
        const end = Math.max(...certificates.map(({ validTo }) => Date.parse(validTo)));
        if (certificates.length > 0 && end <= now.getTime()) {
            const client = path.startsWith("runtime.") ? "the runtime" : "the API server";
            warn(path, `expired on ${dayOf(end)}, so ${client} cannot connect with it. Give a current one.`);
        }
    }
}

/** Checks `pki.existing` before any of it signs or encrypts, and the dates of the other certificates that are given. */
export function checkExistingPki(settings: Settings, now: Date): Findings {
    const findings: Findings = { errors: [], warnings: [] };
    const reports: Reports = {
        error: (path, message) => void findings.errors.push({ path, message }),
        warn: (path, message) => void findings.warnings.push({ path, message }),
    };
    const { existing, rotation } = settings.pki;
    for (const root of authorityRoots) checkAuthority(settings, root, now, reports);
    if (existing.serviceAccountKey !== undefined) {
        readKey(existing.serviceAccountKey, existingPath("serviceAccountKey"), reports.error);
    }
    checkEncryptionKeys(settings, reports.error);
    checkSeparation(settings, reports.warn);
    checkPassedDates(settings, now, reports.warn);
    for (const root of roots) {
        if (isSupplied(settings, root) && !generationsAt(rotation[root]).includes(1)) {
            reports.warn(existingPath(root), `is not used, because pki.rotation.${root} has dropped it. Remove it.`);
        }
    }
    return findings;
}
