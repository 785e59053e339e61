import { createPrivateKey, randomBytes, X509Certificate } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { InvalidInputError, type Problem } from "../problems";
import type { Settings } from "../settings/types";
import type { Signer, Validity } from "./asn1";
import { digestOf, type ExistingRoots, existingRoots, rootFingerprint } from "./existing";
import { expiredAuthority, replacedRoot, unusedRoot } from "./existing";
import { generateKey, privateKeyPem } from "./keys";
import { encryptionKeyName, generationOf, generationsAt, pkiPlan, secretsOf, spareGenerations } from "./plan";
import type { Keys, PartialKeys, PkiPlan, Revision } from "./plan";
import { recertified } from "./recertify";
import { liveGenerations } from "./rotation";
import { authorityCommonName, type CertificateRow } from "./table";
import { type Authority, type AuthorityRoot, type KeyPair, type Root, roots } from "./types";
import type { RootGenerations, RootValues, Secrets } from "./types";
import { asn1, authorityExpiry, hour } from "./x509";

/** Certificates start this much early, for nodes whose clocks are a little behind. */
const backdating = hour / 12;

interface StoredLeaf extends KeyPair {
    expires: string;
    /** Digests of what the key and the certificate were made for. When one differs, that part is made again. */
    keyBasis: string;
    certBasis: string;
}

/** The builtin issuer's state. This is a stored format. */
export interface KeyStore extends Keys {
    formatVersion: 1;
    leaves: Record<string, StoredLeaf>;
}

export interface IssueRequest {
    plan: PkiPlan;
    existing: ExistingRoots;
    now: Date;
    previous?: KeyStore;
}

function checkRequest({ plan, existing, previous }: IssueRequest): void {
    if (previous && previous.formatVersion !== 1) {
        throw new Error("This stack's keys were stored by a newer cluster-bootstrap. Upgrade the package.");
    }
    const problems: Problem[] = [];
    for (const root of roots) {
        const live = generationsAt(plan.rotation[root]);
        const stored = previous?.roots[root];
        const [given, first] = [existing[root], stored?.[1]];
        if (given && !previous && live[0] !== 1) problems.push(unusedRoot(root));
        if (given && first && live.includes(1) && rootFingerprint(given) !== rootFingerprint(first)) {
            problems.push(replacedRoot(root));
        }
        if (!stored) continue;
        // Only the next generation is ever made, and it does not sign at once. A fresh key is never an earlier one.
        const next = Math.max(...Object.keys(stored).map(Number)) + 1;
        const lacking = live.find((generation, at) => !(generation in stored) && (at === 0 || generation !== next));
        if (lacking !== undefined) {
            problems.push({
                path: `pki.rotation.${root}`,
                message:
                    `needs generation ${lacking}, which this stack does not hold (it has ` +
                    `${Object.keys(stored).join(" and ")}). Put the last step back, and move one phase at a time.`,
            });
        }
    }
    if (problems.length > 0) throw new InvalidInputError(problems);
}

/** A root whose key stays. One that was supplied stays in the store, so dropping the argument replaces nothing. */
function keptRoot<R extends Root>({ plan, existing, now, previous }: IssueRequest, root: R, generation: number) {
    const supplied = generation === 1 ? existing[root] : undefined;
    const kept = (supplied ?? previous?.roots[root][generation]) as RootValues[R] | undefined;
    const isOnItsWayOut = generation < liveGenerations(plan.rotation[root]).active;
    if (!kept || supplied || isOnItsWayOut || !isAuthority(root)) return kept;
    return recertified(root, kept as Authority, now, validFor(now, plan.caValidityHours)) as RootValues[R];
}

function spareRoots({ plan, previous }: IssueRequest, root: Root): Record<string, RootValues[Root]> {
    const stored = previous?.roots[root] ?? {};
    const spare = spareGenerations(plan.rotation[root], Object.keys(stored).map(Number));
    return Object.fromEntries(
        spare.map((generation) => [generation, generationOf<RootValues[Root]>(stored, generation)]),
    );
}

/** Enough that a copy of the assets which is further behind can only be older. */
const revisionsKept = 100;

/** Counts the changes of keys, so that a copy of the assets can tell this store from an older copy of it. */
function revisionsOf(keys: Keys, previous?: KeyStore): Revision[] | undefined {
    const held = [keys.roots, keys.leaves];
    if (previous && isDeepStrictEqual(held, [previous.roots, previous.leaves])) return previous.revisions;
    const digest = digestOf(held).slice(0, 16);
    const earlier = previous?.revisions ?? [];
    return [...earlier, { number: (earlier.at(-1)?.number ?? 0) + 1, digest }].slice(-revisionsKept);
}

export function validFor(now: Date, hours: number, limit = Infinity): Validity {
    const start = Math.floor(now.getTime() / 1000) * 1000;
    return { notBefore: new Date(start - backdating), notAfter: new Date(Math.min(start + hours * hour, limit)) };
}

async function makeRoot({ plan, now }: IssueRequest, root: Root, generation: number): Promise<RootValues[Root]> {
    if (root === "serviceAccountKey") return privateKeyPem(await generateKey("RSA"));
    if (root === "encryptionKey") {
        const secret = randomBytes(32).toString("base64");
        return [{ name: encryptionKeyName(generation), provider: "secretbox", secret }];
    }
    const key = await generateKey(plan.keyAlgorithm);
    const validity = validFor(now, plan.caValidityHours);
    return {
        cert: asn1().selfSignedAuthority(authorityCommonName(root, generation), key, validity),
        key: privateKeyPem(key),
    };
}

/** One CA's view of its leaves: which are still good, and how to issue the others. */
function leafIssuer({ plan, now, previous }: IssueRequest, root: AuthorityRoot, authority: Authority) {
    const { active } = liveGenerations(plan.rotation[root]);
    const limit = authorityExpiry(authority).getTime();
    const keyBasis = digestOf([plan.keyAlgorithm, plan.renewTrigger, active]);
    const signedBy = digestOf([keyBasis, authority.cert, plan.leafValidityHours]);
    const certBasis = ({ commonName, organization, usages, dnsNames, ipAddresses }: CertificateRow) =>
        digestOf([signedBy, commonName, organization, usages, dnsNames, ipAddresses]);
    let signer: Signer | undefined;

    function current(row: CertificateRow): StoredLeaf | undefined {
        const leaf = previous?.leaves[row.name];
        if (leaf?.certBasis !== certBasis(row)) return undefined;
        const expires = Date.parse(leaf.expires);
        // A leaf that ends with its CA cannot be prolonged, so renewing it would only repeat on every update.
        const due = expires < limit && expires - now.getTime() <= plan.earlyRenewalHours * hour;
        return due || expires > limit ? undefined : leaf;
    }

    function keptKey(row: CertificateRow): string | undefined {
        const old = previous?.leaves[row.name];
        return old?.keyBasis === keyBasis ? old.key : undefined;
    }

    async function issue(row: CertificateRow): Promise<StoredLeaf> {
        const old = keptKey(row);
        const key = old ? createPrivateKey(old) : await generateKey(plan.keyAlgorithm);
        signer ??= {
            key: createPrivateKey(authority.key),
            ...asn1().authorityFields(new X509Certificate(authority.cert)),
        };
        const validity = validFor(now, plan.leafValidityHours, limit);
        return {
            cert: asn1().signLeaf(row, key, validity, signer),
            key: privateKeyPem(key),
            expires: validity.notAfter.toISOString(),
            keyBasis,
            certBasis: certBasis(row),
        };
    }

    // An expired CA that was supplied leaves its leaves alone, so that the update which starts its rotation can go through.
    const expired = limit <= now.getTime();
    function kept(row: CertificateRow): StoredLeaf | undefined {
        const leaf = expired ? previous?.leaves[row.name] : current(row);
        if (leaf || !expired) return leaf;
        throw new InvalidInputError([expiredAuthority(root)]);
    }
    return { kept, keptKey, issue };
}

const rowsOf = (plan: PkiPlan, root: Root) => Object.values(plan.leaves).filter((row) => row.authority === root);
const isAuthority = (root: Root): root is AuthorityRoot => root.endsWith("Ca");

/** The part of the result that `issueKeys` would not have to make. Throws what that would throw. */
export function keptKeys(request: IssueRequest): PartialKeys {
    checkRequest(request);
    const { plan, previous } = request;
    const leaves = new Map<string, KeyPair>();
    const leafKeys: Record<string, string> = {};
    const kept = roots.map((root) => {
        const values = generationsAt(plan.rotation[root]).map((n) => [n, keptRoot(request, root, n)] as const);
        const authority = isAuthority(root) && keptRoot(request, root, liveGenerations(plan.rotation[root]).active);
        if (authority) {
            const issuer = leafIssuer(request, root, authority);
            for (const row of rowsOf(plan, root)) {
                const [leaf, key] = [issuer.kept(row), issuer.keptKey(row)];
                if (leaf) leaves.set(row.name, leaf);
                else if (key) leafKeys[row.name] = key;
            }
        }
        return [root, { ...spareRoots(request, root), ...Object.fromEntries(values.filter(([, value]) => value)) }];
    });
    const { tokenSeed, revisions } = previous ?? {};
    return { roots: Object.fromEntries(kept), tokenSeed, leaves: Object.fromEntries(leaves), leafKeys, revisions };
}

/** The builtin issuer. It keeps all of `previous` that is still right, and never replaces a root. */
export async function issueKeys(request: IssueRequest): Promise<KeyStore> {
    checkRequest(request);
    const { plan, previous } = request;
    const leaves = new Map<string, StoredLeaf>();

    async function issueRoot(root: Root) {
        const values = spareRoots(request, root);
        for (const generation of generationsAt(plan.rotation[root])) {
            values[generation] = keptRoot(request, root, generation) ?? (await makeRoot(request, root, generation));
        }
        if (isAuthority(root)) {
            const authority = generationOf(values, liveGenerations(plan.rotation[root]).active) as Authority;
            const { kept, issue } = leafIssuer(request, root, authority);
            await Promise.all(
                rowsOf(plan, root).map(async (row) => leaves.set(row.name, kept(row) ?? (await issue(row)))),
            );
        }
        return [root, values] as const;
    }

    // Backwards, so that the slow RSA key is in the thread pool first.
    const issued = await Promise.all(roots.toReversed().map(issueRoot));
    const keys = {
        roots: Object.fromEntries(issued) as RootGenerations,
        tokenSeed: previous?.tokenSeed ?? randomBytes(32).toString("hex"),
        leaves: Object.fromEntries([...leaves].sort(([a], [b]) => (a < b ? -1 : 1))),
    };
    return { formatVersion: 1, ...keys, revisions: revisionsOf(keys, previous) };
}

export interface IssuedSecrets extends Secrets {
    store: KeyStore;
}

/** The builtin issuer without Pulumi. Pass an earlier result as `previous` to keep what has not changed. */
export async function issueSecrets(settings: Settings, now: Date, previous?: IssuedSecrets): Promise<IssuedSecrets> {
    const request = { plan: pkiPlan(settings), existing: existingRoots(settings), now, previous: previous?.store };
    const store = await issueKeys(request);
    return { ...secretsOf(settings, store), store };
}

/** Keys of the kinds and sizes that an update would have, for a preview to measure files with. */
export async function throwawaySecrets(settings: Settings, now: Date): Promise<Secrets> {
    const plan = pkiPlan(settings);
    const active = Object.entries(existingRoots(settings)).filter(
        ([root]) => liveGenerations(plan.rotation[root as Root]).active === 1,
    );
    return secretsOf(settings, await issueKeys({ plan, existing: Object.fromEntries(active), now }));
}
