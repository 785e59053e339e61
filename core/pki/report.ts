import { X509Certificate } from "node:crypto";
import type { Problem } from "../problems";
import type { Settings } from "../settings/types";
import { ownEtcdCredentials, authorityCommonName, certificateTable } from "./table";
import { authorityNotice } from "./authority-notice";
import { authorityNames, leafNames } from "./names";
import type { PartialKeys } from "./plan";
import { liveGenerations } from "./rotation";
import { type Authority, type AuthorityRoot, authorityRoots, type Secrets } from "./types";
import { authorityExpiry, expiryOf, hour, readCertificates } from "./x509";

/** A certificate in use. */
export interface CertificateInfo {
    /** Its file is `tls/<name>.crt`. A CA that a rotation only trusts is named after its bundle. */
    name: string;
    /** The DNS names and IP addresses that it is good for. */
    sans: string[];
    /** When it expires, in RFC 3339. */
    expires: string;
}

export const dayOf = (date: Date | number) => new Date(date).toISOString().slice(0, 10);

export function certificateInfos(settings: Settings, secrets: Secrets): CertificateInfo[] {
    const info = (name: string, pem: string, sans: string[] = []) => ({
        name,
        sans,
        expires: expiryOf(pem).toISOString(),
    });
    const authorities = authorityRoots.flatMap((root) => {
        const { active, others = [] } = secrets[root] ?? {};
        if (!active) return [];
        const name = authorityNames[root];
        return [
            info(name, active.cert + (active.chain ?? "")),
            ...others.map(({ cert }) => info(`${name}-bundle`, cert)),
        ];
    });
    const leaves = certificateTable(settings).flatMap(({ name, dnsNames, ipAddresses }) => {
        const leaf = secrets.leaves[name];
        return leaf ? [info(name, leaf.cert, [...dnsNames, ...ipAddresses])] : [];
    });
    const own = ownEtcdCredentials(settings).client ? settings.etcd.credentials?.clientCert : undefined;
    const supplied = own && readCertificates(own).length > 0 ? [info(leafNames.etcdClient, own)] : [];
    return [...authorities, ...leaves, ...supplied];
}

/** At most a line's worth of names. */
export function someNames(names: string[]): string {
    const shown = 30;
    return names.slice(0, shown).join(", ") + (names.length > shown ? ` and ${names.length - shown} more` : "");
}

/** Set once the CA nears its end, or would cut short a leaf of `leafHours`. */
export function authorityWarning(
    root: AuthorityRoot,
    authority: Pick<Authority, "cert" | "chain">,
    now: Date,
    leafHours = 0,
): Problem | undefined {
    const expiry = authorityExpiry(authority);
    const notice = Math.max(leafHours * hour, authorityNotice(new X509Certificate(authority.cert)));
    if (expiry.getTime() - now.getTime() >= notice) return undefined;
    const when = `${expiry > now ? "expires" : "expired"} on ${dayOf(expiry)}`;
    return { path: `pki.rotation.${root}`, message: `this CA ${when}, and no leaf outlives it. Rotate it.` };
}

function authorityWarnings(settings: Settings, keys: PartialKeys, now: Date): Problem[] {
    const { keyAlgorithm, caValidityHours, rotation } = settings.pki;
    const warnings: Problem[] = [];
    const otherAlgorithm: string[] = [];
    const otherValidity: string[] = [];
    for (const root of authorityRoots) {
        const { generation } = rotation[root];
        const active = keys.roots[root][liveGenerations(rotation[root]).active];
        const warning = active && authorityWarning(root, active, now, settings.certsValidityPeriodHours);
        if (warning) warnings.push(warning);

        // Only the newest generation can follow the arguments, and only if we made it.
        const newest = keys.roots[root][generation];
        const certificate = newest && new X509Certificate(newest.cert);
        if (certificate?.subject !== `CN=${authorityCommonName(root, generation)}`) continue;
        const hours = (Date.parse(certificate.validTo) - Date.parse(certificate.validFrom)) / hour;
        if ((certificate.publicKey.asymmetricKeyType === "rsa") !== (keyAlgorithm === "RSA")) otherAlgorithm.push(root);
        if (Math.abs(hours - caValidityHours) > 0.5) otherValidity.push(root);
    }
    const kept = (path: string, what: string, names: string[]) => {
        const message = `${names.join(", ")}: a CA that exists keeps its ${what}. To get a new CA, use pki.rotation.`;
        if (names.length > 0) warnings.push({ path, message });
    };
    kept("pki.keyAlgorithm", "key", otherAlgorithm);
    kept("pki.caValidityHours", "expiry", otherValidity);
    return warnings;
}

/** What the holder of these keys should know: what runs out soon, and which arguments did not reach a root. */
export function keyWarnings(settings: Settings, keys: PartialKeys, now: Date): Problem[] {
    const warnings = authorityWarnings(settings, keys, now);
    const window = settings.pki.earlyRenewalHours * hour;
    const notice = Math.min(2 * window, (settings.certsValidityPeriodHours * hour + window) / 2);
    const soon = Object.entries(keys.leaves)
        .map(([name, { cert }]) => ({ name, expires: expiryOf(cert).getTime() }))
        .filter(({ expires }) => expires - now.getTime() < notice);
    if (soon.length > 0) {
        const first = soon.reduce((earliest, { expires }) => Math.min(earliest, expires), Infinity);
        warnings.push({
            path: "pki.earlyRenewalHours",
            message:
                `certificates expire from ${dayOf(first)} on: ${someNames(soon.map(({ name }) => name))}. An update ` +
                `within ${settings.pki.earlyRenewalHours} hours of that renews them; a new pki.renewTrigger does so now.` +
                (settings.pki.selfRenewal
                    ? " Controllers renew their own copies, but no kubeconfig outside them."
                    : ""),
        });
    }
    return warnings;
}
