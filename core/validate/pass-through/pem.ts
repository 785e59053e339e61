// PEM text that reaches a node as it was given.
import { createPrivateKey, X509Certificate } from "node:crypto";
import type { Findings } from "../../problems";
import type { Settings } from "../../settings/types";

const wholeLines =
    'Give the file\'s own lines, without indentation: in YAML, under "|". A line break lost in pasting spoils it too.';

/** The blocks that Go finds: their first and last lines stand alone, and start in the first column. */
function blocksOf(text: string, kind: string): string[] {
    const block = new RegExp(`^-----BEGIN (${kind})-----[ \\t]*\\r?\\n[^-]*^-----END \\1-----[ \\t]*$`, "gm");
    return (text.match(block) ?? []).map((found) => found.replace(/\s*\n\s*/g, "\n"));
}

function attempt<T>(read: () => T): T | undefined {
    try {
        return read();
    } catch {
        // OpenSSL's own errors help little, and nothing of a key may reach a message.
        return undefined;
    }
}

/** The certificates that a Go program gets from the text. */
export function usableCertificates(text: string): X509Certificate[] {
    return blocksOf(text, "CERTIFICATE").flatMap((block) => attempt(() => new X509Certificate(block)) ?? []);
}

/** The arguments that hold certificates for the API server or the runtime, by path. */
export function passedCertificates({ runtime, apiServer, etcd, host }: Settings): [path: string, text: string][] {
    const { caCert, clientCert } = (etcd.mode === "external" && etcd.credentials) || {};
    const given = {
        "apiServer.oidc.caCert": apiServer.oidc?.caCert,
        "etcd.credentials.caCert": caCert,
        "etcd.credentials.clientCert": clientCert,
        ...Object.fromEntries(Object.entries(host.trustedCas).map(([name, text]) => [`host.trustedCas.${name}`, text])),
        ...Object.fromEntries(
            Object.entries(runtime.registries).map(([host, { caCert }]) => [
                `runtime.registries.${host}.caCert`,
                caCert,
            ]),
        ),
    };
    return Object.entries(given).flatMap(([path, text]) => (text === undefined ? [] : [[path, text]]));
}

function checkClientPair({ etcd }: Settings, { errors, warnings }: Findings): void {
    const { clientCert = "", clientKey } = etcd.credentials ?? {};
    if (etcd.mode !== "external" || clientKey === undefined) return;
    const path = "etcd.credentials.clientKey";
    const key = attempt(() => createPrivateKey(blocksOf(clientKey, "(?:RSA |EC )?PRIVATE KEY")[0] ?? ""));
    if (!key)
        return void errors.push({ path, message: `It is no key that can be read without a passphrase. ${wholeLines}` });
    const [certificate] = usableCertificates(clientCert);
    if (certificate && !certificate.checkPrivateKey(key)) {
        errors.push({
            path,
            message: "It does not belong to the first certificate in clientCert. Give that one's key.",
        });
    }
    const usages = certificate?.keyUsage as string[] | undefined;
    if (usages && !usages.some((usage) => ["1.3.6.1.5.5.7.3.2", "2.5.29.37.0"].includes(usage))) {
        const message = "It lacks the usage clientAuth, so etcd will refuse it. Give a client's certificate.";
        warnings.push({ path: "etcd.credentials.clientCert", message });
    }
}

function checkSigningKey({ install }: Settings, { warnings }: Findings): void {
    const armour = install.repository?.signingKey;
    if (armour === undefined) return;
    const [, inner = ""] = /^-----BEGIN PGP PUBLIC KEY BLOCK-----[ \t\r]*\n([^]*?)^-----END PGP/m.exec(armour) ?? [];
    // Headers end at an empty line, and a checksum may follow the body.
    const [, body = ""] = /^[ \t\r]*\n([A-Za-z0-9+/\s]*)/m.exec(inner) ?? [];
    const [tag = 0] = Buffer.from(body, "base64");
    if (tag === 0xc6 || (tag & 0xfc) === 0x98) return;
    const message = `It holds no key that apt or dnf can read. ${wholeLines} Keep the empty line before the key.`;
    warnings.push({ path: "install.repository.signingKey", message });
}

export function checkPem(settings: Settings, findings: Findings): void {
    for (const [path, text] of passedCertificates(settings)) {
        const [usable, begun] = [usableCertificates(text).length, text.split("BEGIN CERTIFICATE").length - 1];
        if (usable === 0)
            findings.errors.push({ path, message: `It holds no certificate that can be read. ${wholeLines}` });
        else if (usable < begun) {
            findings.warnings.push({
                path,
                message: `Only ${usable} of its ${begun} certificates can be read. ${wholeLines}`,
            });
        }
    }
    checkClientPair(settings, findings);
    checkSigningKey(settings, findings);
}
