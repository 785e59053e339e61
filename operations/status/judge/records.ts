// What follows from the record that a node reports and the one in a script. The refusals are those of
// the nodes' own guards.
import type { RotationState } from "../../../core/pki/rotation";
import type { RecordFields } from "../../../core/node/record";
import { describeKms, readEachOther } from "../../../core/pki/kms";
import { roots, type Root } from "../../../core/pki/types";
import { compareVersions, minorDistance } from "../../../core/releases/versions";
import type { Wanted } from "../types";

const programs = { kubernetes: "Kubernetes", etcd: "etcd" };
const identityFields = ["role", "name"];
const lastingFields = ["serviceCidr", "clusterDomainSuffix", ...identityFields, "etcdStore", "etcdPeer"];
const reset = "reset it with the install.sh that it last ran and --reset";

export function parseRecord(text: string): RecordFields {
    return Object.fromEntries([...text.matchAll(/(?:^| )(\w+)=(\S*)/g)].map(([, key, value]) => [key, value]));
}

/** The fingerprints of a root's keys, the signing one first. */
const keysOf = (record: RecordFields, root: Root) => record[root]?.split(",") ?? [];

/** Two sets of files work together only if each trusts the other's signer. */
function clashes(a: string[], b: string[]): boolean {
    return a[0] !== undefined && b[0] !== undefined && !(a.includes(b[0]) && b.includes(a[0]));
}

type Order = "newer" | "older";

/**
 * Whether a node's keys, which differ from the folder's, are newer or older. A fingerprint has no age, so beside the
 * folder's only key, a second one may be the one before it or the one after it.
 */
function orderOfKeys(running: string[], wanted: string[], step: RotationState | undefined): Order | undefined {
    if (!step) return undefined;
    const has = (key = "") => running.includes(key);
    if (step.phase === "drop") return step.generation === 1 && has(wanted[0]) ? "newer" : undefined;
    const [earlier, later] = step.phase === "trust" ? wanted : wanted.toReversed();
    if (has(later)) return step.phase === "sign" && has(earlier) ? "older" : "newer";
    return has(earlier) && running.length === 1 ? "older" : undefined;
}

export interface Difference {
    /** Whether the node is newer or older than the folder in this. Unset if that cannot be known. */
    order?: Order;
    what: string;
    /** Set if the script refuses for this: what would help, unless the folder is the older one. */
    remedy?: string;
}

function versionDifferences(running: RecordFields, wanted: RecordFields): Difference[] {
    return Object.entries(programs).flatMap(([key, program]) => {
        const [from, to] = [running[key], wanted[key]];
        if (!from || !to || compareVersions(from, to) === 0) return [];
        const minors = minorDistance(from, to);
        return {
            order: compareVersions(from, to) > 0 ? "newer" : "older",
            what: `${program} ${from}, where the folder has ${to}`,
            remedy: minors > 1 || minors < 0 ? "take it through one minor at a time" : undefined,
        };
    });
}

function keyDifferences(running: RecordFields, wanted: RecordFields, rotation: Wanted["rotation"]): Difference[] {
    return roots.flatMap((root) => {
        const [from, to] = [keysOf(running, root), keysOf(wanted, root)];
        if (from.length === 0 || to.length === 0 || running[root] === wanted[root]) return [];
        const order = orderOfKeys(from, to, rotation?.[root]);
        if (!clashes(from, to)) return { order, what: `${root} is in another phase` };
        const related = from.some((key) => to.includes(key));
        const what = `${root} is ${related ? "two or more phases away" : "a whole rotation away, or another cluster's"}`;
        const orReset = running.role === "worker" ? `, or ${reset}` : "";
        return { order, what, remedy: `take it through one phase at a time${orReset}` };
    });
}

function kmsDifferences({ kms: from }: RecordFields, { kms: to }: RecordFields): Difference[] {
    if (from === to) return [];
    const remedy = readEachOther(from, to)
        ? undefined
        : "take it through one phase of apiServer.kmsMigration at a time";
    return [{ what: `Secrets are ${describeKms(from)}, where the folder has them ${describeKms(to)}`, remedy }];
}

function lastingDifferences(running: RecordFields, wanted: RecordFields): Difference[] {
    return lastingFields.flatMap((key) => {
        const [from = "", to = ""] = [running[key], wanted[key]];
        // A second address family may be added.
        if (to === from || to.startsWith(`${from},`)) return [];
        return {
            what: `${key} is ${from || "unset"}, where the folder has ${to || "none"}`,
            remedy: identityFields.includes(key) ? reset : "put the argument back",
        };
    });
}

/** A script reads its own format and all before it. */
function formatDifferences({ format: from }: RecordFields, { format: to }: RecordFields): Difference[] {
    if (!(Number(from) > Number(to))) return [];
    return [{ order: "newer", what: "a later release of cluster-bootstrap set it up", remedy: "upgrade the package" }];
}

/**
 * The sure order of two sets of files that differ. It is unset where the revisions are equal: between files of the first
 * release, which have none, and after a change to one worker alone.
 */
export function revisionDifference(running: RecordFields, wanted: RecordFields): Difference | undefined {
    const [from, to] = [Number(running.revision ?? 0), Number(wanted.revision ?? 0)];
    if (!(from < to || from > to)) return undefined;
    return { order: from > to ? "newer" : "older", what: `revision ${from}, where the folder has ${to}` };
}

export function differences(running: RecordFields, wanted: RecordFields, rotation: Wanted["rotation"]): Difference[] {
    return [
        ...versionDifferences(running, wanted),
        ...keyDifferences(running, wanted, rotation),
        ...kmsDifferences(running, wanted),
        ...lastingDifferences(running, wanted),
        ...formatDifferences(running, wanted),
    ];
}

/** Whether a script that takes a node from `running` to `wanted` fails while another node is still on `other`. */
export function waitsFor(running: RecordFields, wanted: RecordFields, other: RecordFields): boolean {
    const changes = (key: string) => running[key] !== wanted[key];
    const minorsBehind = other.kubernetes ? minorDistance(other.kubernetes, wanted.kubernetes ?? "") : 0;
    if (wanted.role === "controller") {
        if (changes("kms") && other.role === "controller" && !readEachOther(other.kms, wanted.kms)) return true;
        if (!["kubernetes", ...roots].some(changes)) return false;
        const clash = roots.some((root) => clashes(keysOf(other, root), keysOf(wanted, root)));
        return clash || minorsBehind > (other.role === "controller" ? 1 : 3);
    }
    if (other.role !== "controller") return false;
    const [own, next, theirs] = [running, wanted, other].map((record) => keysOf(record, "clusterCa")[0]);
    return (changes("kubernetes") && minorsBehind > 0) || (own !== next && theirs !== next);
}
