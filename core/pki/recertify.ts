// Once a CA has expired nothing runs that could carry a rotation through. The way back is its key, certified again.
import { createPrivateKey, X509Certificate } from "node:crypto";
import type { Validity } from "./asn1";
import { authorityCommonName } from "./table";
import type { Authority, AuthorityRoot } from "./types";
import { asn1 } from "./x509";

/** A new certificate for the same key and name, if this CA has expired and is of our making. Else the CA as it is. */
export function recertified(root: AuthorityRoot, authority: Authority, now: Date, validity: Validity): Authority {
    const { subject, issuer, validTo } = new X509Certificate(authority.cert);
    if (Date.parse(validTo) > now.getTime()) return authority;
    // One that was taken over from a lost state has the generation that it had there.
    const name = authorityCommonName(root, Number(/\d+$/.exec(subject)?.[0]));
    if (subject !== `CN=${name}` || issuer !== subject) return authority;
    return { ...authority, cert: asn1().selfSignedAuthority(name, createPrivateKey(authority.key), validity) };
}
