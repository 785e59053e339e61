import { isDeepStrictEqual } from "node:util";
import type { ExistingRoots } from "../core/pki/existing";
import { type IssueRequest, issueKeys, keptKeys, type KeyStore } from "../core/pki/issue";
import type { PkiPlan } from "../core/pki/plan";
import { dayOf, someNames } from "../core/pki/report";
import type { CertificateRow } from "../core/pki/table";
import { authorityRoots, roots } from "../core/pki/types";
import { hour } from "../core/pki/x509";
import { formatProblem, InvalidInputError } from "../core/problems";
import { checkTransition, type ClusterRecord, nextRecord } from "../core/validate/transitions";
import { isUnknown, type Maybe, reveal, type Secret, secret } from "./values";

/** The inputs of the builtin issuer's resource. With its outputs, they are a stored format. */
export interface KeysInputs {
    formatVersion: 1;
    policy: Omit<PkiPlan, "leaves">;
    certificates: Record<string, Maybe<CertificateRow>>;
    /** `ExistingRoots` as JSON. */
    existing: Maybe<Secret<Maybe<string>>>;
    record: Maybe<ClusterRecord>;
}

export interface KeysOutputs {
    /** A `KeyStore` as JSON. As one string it is one secret to encrypt, whatever the cluster's size. */
    store: Secret<string>;
}

function requestOf(inputs: KeysInputs, state?: KeysOutputs): IssueRequest {
    const existing = reveal(inputs.existing);
    const rows = Object.entries(inputs.certificates).flatMap(([name, row]) => (isUnknown(row) ? [] : [[name, row]]));
    return {
        plan: { ...inputs.policy, leaves: Object.fromEntries(rows) },
        existing: isUnknown(existing) ? {} : (JSON.parse(existing) as ExistingRoots),
        now: new Date(),
        previous: state && (JSON.parse(reveal(state.store)) as KeyStore),
    };
}

/** The inputs to store: the record takes over what the one before knew of the past. */
export function checkedInputs(before: Partial<KeysInputs> | undefined, after: KeysInputs): KeysInputs {
    if (isUnknown(after.record)) return after;
    const earlier = before?.record === undefined || isUnknown(before.record) ? undefined : before.record;
    return { ...after, record: nextRecord(earlier, after.record) };
}

/** Creates or updates. A preview makes nothing, and its store holds only what the update would keep. */
export async function applyKeys(inputs: KeysInputs, preview: boolean, state?: KeysOutputs): Promise<KeysOutputs> {
    // A supplied CA that is not known yet may have been certified again, which would change every leaf.
    const blind = preview && isUnknown(reveal(inputs.existing));
    const request = requestOf(inputs, blind ? undefined : state);
    return { store: secret(JSON.stringify(preview ? keptKeys(request) : await issueKeys(request))) };
}

export interface Change {
    /** An input, or one of its keys. */
    path: [input: string, key?: string];
    kind: "ADD" | "DELETE" | "UPDATE";
}

function changedKeys(input: string, before: object, after: object, reissued: (key: string) => boolean): Change[] {
    const [olds, news] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
    return [...new Set([...olds.keys(), ...news.keys()])].flatMap((key): Change[] => {
        if (isDeepStrictEqual(olds.get(key), news.get(key)) && !reissued(key)) return [];
        return [{ path: [input, key], kind: !olds.has(key) ? "ADD" : news.has(key) ? "UPDATE" : "DELETE" }];
    });
}

/** The engine stores the inputs of an unchanged resource too, so fields that a record only gains are no change. */
function recordChanges(before: ClusterRecord, after: ClusterRecord): Change[] {
    return changedKeys("record", before, after, () => false).filter(({ kind }) => kind !== "ADD");
}

/** What an update would change. No change is a replacement; one that the cluster cannot follow is an error. */
export function diffKeys(before: KeysInputs, after: KeysInputs, state: KeysOutputs) {
    if (before.formatVersion !== 1) {
        throw new Error("This stack's keys were stored by a newer cluster-bootstrap. Upgrade the package.");
    }
    const known = !isUnknown(before.record) && !isUnknown(after.record);
    const transition = known
        ? checkTransition(before.record as ClusterRecord, after.record as ClusterRecord)
        : undefined;
    if (transition?.errors.length) throw new InvalidInputError(transition.errors);

    const request = requestOf(after, state);
    const kept = keptKeys(request);
    const reissued = (name: string) => !Object.hasOwn(kept.leaves, name);
    const changes = [
        ...changedKeys("certificates", before.certificates, after.certificates, reissued),
        ...changedKeys("policy", before.policy, after.policy, () => false),
        ...(known ? recordChanges(before.record as ClusterRecord, after.record as ClusterRecord) : []),
    ];
    if (!known) changes.push({ path: ["record"], kind: "UPDATE" });
    const sameRoots = roots.every((root) => isDeepStrictEqual(kept.roots[root], request.previous?.roots[root]));
    if (reveal(before.existing) !== reveal(after.existing) || (!sameRoots && changes.length === 0)) {
        changes.push({ path: ["existing"], kind: "UPDATE" });
    }

    const warnings = (transition?.warnings ?? []).map(formatProblem);
    const deadline = new Date(request.now.getTime() + after.policy.earlyRenewalHours * hour).toISOString();
    const due = Object.entries(request.previous?.leaves ?? {}).filter(
        ([name, { expires }]) => name in after.certificates && reissued(name) && expires <= deadline,
    );
    const [first] = due.map(([, { expires }]) => expires).sort();
    if (first) {
        const names = someNames(due.map(([name]) => name));
        warnings.push(`Certificates expire from ${dayOf(Date.parse(first))} on, so this update renews them: ${names}.`);
    }
    for (const root of authorityRoots) {
        const old = request.previous?.roots[root] ?? {};
        const isRecertified = ([generation, { cert }]: [string, { cert: string }]) =>
            (old[generation]?.cert ?? cert) !== cert && !(generation === "1" && request.existing[root]);
        if (Object.entries(kept.roots[root]).some(isRecertified)) {
            warnings.push(
                `${root} has expired, so this update certifies its key again. What holds its old certificate needs ` +
                    "the new one: hand out the kubeconfig and the pools' user data, and restart your pods.",
            );
        }
    }
    return { changes, warnings };
}
