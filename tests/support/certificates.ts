// OpenSSL as the judge of our certificates, and as the maker of other people's CAs.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

function openssl(args: string[], files: Record<string, string>): string {
    const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "openssl-"));
    try {
        for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(cwd, name), text);
        return execFileSync("openssl", args, { cwd, encoding: "utf8", stdio: "pipe" });
    } finally {
        fs.rmSync(cwd, { recursive: true });
    }
}

/** Throws unless every certificate, by its file name, passes `openssl verify -x509_strict` against `trusted`. */
export function verifyStrictly(trusted: string, certificates: Record<string, string>, flags: string[] = []): void {
    const args = ["verify", "-x509_strict", "-no-CApath", "-CAfile", "trusted.pem", ...flags];
    openssl([...args, ...Object.keys(certificates)], { ...certificates, "trusted.pem": trusted });
}

/** Verifies every leaf among the files of `tls/` against its own CA. */
export function verifyLeaves(files: Record<string, string>, flags: string[] = []): void {
    const bundleOf = (name: string) =>
        ["etcd-", "front-proxy-"].filter((start) => name.startsWith(start)).map((start) => `${start}ca-bundle.crt`)[0];
    const leaves = Object.entries(files).filter(([name]) => /(?<!ca|-bundle|-chain)\.crt$/.test(name));
    for (const bundle of new Set(leaves.map(([name]) => bundleOf(name)))) {
        const own = leaves.filter(([name]) => bundleOf(name) === bundle);
        verifyStrictly(files[bundle ?? "ca-chain.crt"] ?? "", Object.fromEntries(own), flags);
    }
}

export function newKey(kind: "rsa" | "P-256" | "P-384" | "P-224" = "P-256"): string {
    const { privateKey } =
        kind === "rsa"
            ? generateKeyPairSync("rsa", { modulusLength: 2048 })
            : generateKeyPairSync("ec", { namedCurve: kind });
    return privateKey.export({ type: "pkcs8", format: "pem" }).toString();
}

export const caExtensions = ["basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign,cRLSign"];

interface CaOptions {
    key?: string;
    days?: number;
    extensions?: string[];
    signer?: { cert: string; key: string };
}

/** Its name is in PrintableString, unlike ours. */
export function opensslCa(
    name: string,
    { key = newKey(), days = 3650, extensions = caExtensions, signer }: CaOptions = {},
) {
    const config = ["[req]", "distinguished_name=dn", "string_mask=nombstr", "[dn]", "[ext]", ...extensions].join("\n");
    const args = ["req", "-x509", "-new", "-config", "config", "-extensions", "ext", "-key", "key", "-days", `${days}`];
    const signing = signer ? ["-CA", "ca.crt", "-CAkey", "ca.key"] : [];
    const files = { config, key, "ca.crt": signer?.cert ?? "", "ca.key": signer?.key ?? "" };
    return { cert: openssl([...args, "-subj", `/C=DE/O=Example/CN=${name}`, ...signing], files), key };
}
