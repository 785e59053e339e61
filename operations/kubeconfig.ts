// A kubeconfig for a person.
import { createPrivateKey, type KeyObject, type X509Certificate } from "node:crypto";
import { when } from "../core/data";
import { type KubeconfigOptions, renderKubeconfig } from "../core/kubeconfig";
import { validFor } from "../core/pki/issue";
import { generateKey, privateKeyPem } from "../core/pki/keys";
import { authorityNames, identities, pkiFileNames } from "../core/pki/names";
import { asn1, hour, readCertificates } from "../core/pki/x509";
import { InvalidInputError, type Problem } from "../core/problems";
import { type Assets, openAssets } from "./assets";

export interface IssueKubeconfigOptions {
    /** The folder that `apply`, `up` or a program writes. */
    assetDir: string;
    /** The name that RBAC and the audit log see. Give this or `oidc`. */
    user?: string;
    /** The user's groups. Default: none. */
    groups?: string[];
    /** How long the certificate lasts, in `d`, `h`, `m` and `s`, such as `1h30m`. Default: `720h`. */
    ttl?: string;
    /** Logs in through `apiServer.oidc` with kubelogin, in place of a certificate. */
    oidc?: boolean;
}

export interface IssuedKubeconfig {
    /** With a certificate, it holds the private key, of which there is no other copy. */
    kubeconfig: string;
    /** When the certificate ends. Nothing but the end of its CA revokes it earlier. Unset with `oidc`. */
    expires?: Date;
    warnings: Problem[];
}

const hoursIn: Record<string, number> = { d: 24, h: 1, m: 1 / 60, s: 1 / 3600 };

/** 0 if it is no duration. */
function hoursOf(ttl = "720h"): number {
    if (!/^(\d+[dhms])+$/.test(ttl)) return 0;
    return [...ttl.matchAll(/(\d+)(.)/g)].reduce(
        (sum, [, amount, unit = ""]) => sum + Number(amount) * (hoursIn[unit] ?? 0),
        0,
    );
}

function optionProblems({ user, groups = [], ttl, oidc }: IssueKubeconfigOptions): Problem[] {
    if (oidc) {
        const given = [
            ...when(user !== undefined, "user"),
            ...when(groups.length, "group"),
            ...when(ttl !== undefined, "ttl"),
        ];
        return given.map((path) => ({
            path,
            message: "has no effect with oidc, where the provider decides. Leave one out.",
        }));
    }
    const isOdd = (name: string) => name === "" || name !== name.trim() || /\p{Cc}/u.test(name);
    const odd = "must not be empty, hold a control character, or have a space at one end.";
    return [
        ...when(user === undefined, { path: "user", message: "is missing. Name the person, or ask for oidc." }),
        ...when(user !== undefined && isOdd(user), { path: "user", message: odd }),
        ...when(groups.some(isOdd), { path: "group", message: odd }),
        ...when(hoursOf(ttl) === 0, {
            path: "ttl",
            message: "must be a duration above zero, such as 720h, 7d or 1h30m.",
        }),
    ];
}

function identityWarning(path: "user" | "group", name: string): Problem[] {
    const warning = (message: string) => [{ path, message: `${name} ${message}` }];
    if (path === "group" && name === "system:masters") {
        return warning(`bypasses RBAC, so no binding can limit it or take it back. Prefer ${identities.adminGroup}.`);
    }
    if (path === "group" && name === identities.adminGroup) return warning("may do everything in the cluster.");
    if (/^(system|kubeadm):/.test(name) || Object.values<string>(identities).includes(name)) {
        return warning(
            "is one of the cluster's own names. The holder gets its rights, and passes for it in the audit log.",
        );
    }
    return path === "group" && name.includes(",") ? warning("is taken as one group. Give several one by one.") : [];
}

/** The folder's chain also has the other CA of a rotation, whose end does not count. */
function endOf(certificate: X509Certificate, chain: X509Certificate[]): number {
    const others = chain.filter(({ fingerprint256 }) => fingerprint256 !== certificate.fingerprint256);
    const issuer = others.find((other) => certificate.checkIssued(other) && certificate.verify(other.publicKey));
    return Math.min(Date.parse(certificate.validTo), issuer ? endOf(issuer, others) : Infinity);
}

function readAuthority(assets: Assets, dir: string, now: Date) {
    const refuse = (message: string) => new InvalidInputError([{ path: "assetDir", message }]);
    const [certFile, keyFile] = [`tls/${authorityNames.clusterCa}.crt`, `tls/${authorityNames.clusterCa}.key`];
    let certificate: X509Certificate | undefined, key: KeyObject;
    const certificateText = assets.read(certFile);
    try {
        [certificate] = readCertificates(certificateText);
        key = createPrivateKey(assets.read(keyFile));
    } catch (error) {
        const state =
            error instanceof InvalidInputError ? `lacks ${keyFile}` : `has a damaged ${keyFile} or ${certFile}`;
        throw refuse(`${dir} ${state}, and only the cluster's CA can sign. Run up, or pulumi up, to write it again.`);
    }
    if (!certificate?.checkPrivateKey(key)) {
        throw refuse(`${keyFile} in ${dir} is not the key of ${certFile}. Run up, or pulumi up, to write both again.`);
    }
    const end = endOf(certificate, readCertificates(assets.read(`tls/${pkiFileNames.clusterChain}`)));
    if (end <= now.getTime())
        throw refuse(`The cluster's CA ended on ${new Date(end).toISOString()}. Rotate it first.`);
    return { signer: { key, ...asn1().authorityFields(certificate) }, end };
}

function render(assets: Assets, person: string, user: KubeconfigOptions["user"]): string {
    const { clusterName, server } = assets.access;
    const ca = { data: assets.read(`tls/${pkiFileNames.clusterChain}`) };
    // With names of their own, its entries can be merged with the administrator's.
    return renderKubeconfig({ name: `${person}@${clusterName}`, server, ca, user });
}

async function withCertificate(assets: Assets, options: IssueKubeconfigOptions, now: Date): Promise<IssuedKubeconfig> {
    const { user = "", assetDir } = options;
    const [groups, hours] = [[...new Set(options.groups)], hoursOf(options.ttl)];
    const { signer, end } = readAuthority(assets, assetDir, now);
    const key = await generateKey(signer.key.asymmetricKeyType === "rsa" ? "RSA" : "ECDSA");
    const validity = validFor(now, hours, end);
    const content = { commonName: user, organization: groups, dnsNames: [], ipAddresses: [] };
    const cert = asn1().signLeaf({ ...content, usages: ["client"] }, key, validity, signer);
    const rotating = "is being rotated. This certificate is from the old CA, and stops working at the phase drop.";
    return {
        kubeconfig: render(assets, user, { cert: { data: cert }, key: { data: privateKeyPem(key) } }),
        expires: validity.notAfter,
        warnings: [
            ...identityWarning("user", user),
            ...groups.flatMap((group) => identityWarning("group", group)),
            ...when(now.getTime() + hours * hour > end, {
                path: "ttl",
                message: "is cut short, to the end of the CA.",
            }),
            ...when(assets.record.cluster.pki.rotation.clusterCa.phase === "trust", {
                path: "",
                message: `The cluster's CA ${rotating}`,
            }),
        ],
    };
}

/** OpenID Connect Core, 5.4: the scope that makes a provider give a claim. */
const scopeOfClaim: Record<string, string> = {
    email: "email",
    name: "profile",
    preferred_username: "profile",
    nickname: "profile",
};

function withOidc(assets: Assets): IssuedKubeconfig {
    if (!assets.access.oidc) {
        throw new InvalidInputError([
            { path: "oidc", message: "needs apiServer.oidc, which this cluster does not have." },
        ]);
    }
    const { issuerUrl, clientId, caCert, usernameClaim = "", groupsClaim } = assets.access.oidc;
    const flags = Object.entries({
        "oidc-issuer-url": issuerUrl,
        "oidc-client-id": clientId,
        "oidc-extra-scope": scopeOfClaim[usernameClaim],
        "certificate-authority-data": caCert && Buffer.from(caCert).toString("base64"),
    }).flatMap(([flag, value]) => when(value, `--${flag}=${value}`));
    const exec = {
        apiVersion: "client.authentication.k8s.io/v1",
        command: "kubectl",
        args: ["oidc-login", "get-token", ...flags],
        interactiveMode: "IfAvailable",
    };
    const message = `If the provider gives the claim ${groupsClaim} only for a scope, add --oidc-extra-scope=SCOPE to the args.`;
    return { kubeconfig: render(assets, "oidc", { exec }), warnings: when(groupsClaim, { path: "", message }) };
}

/** Writes nothing, and contacts nobody. Bad input rejects with an `InvalidInputError`. */
export async function issueKubeconfig(options: IssueKubeconfigOptions, now = new Date()): Promise<IssuedKubeconfig> {
    const problems = optionProblems(options);
    let assets: Assets | undefined;
    try {
        assets = openAssets(options.assetDir);
    } catch (error) {
        if (!(error instanceof InvalidInputError)) throw error;
        problems.push(...error.problems);
    }
    if (!assets || problems.length > 0) throw new InvalidInputError(problems);
    return options.oidc ? withOidc(assets) : withCertificate(assets, options, now);
}
