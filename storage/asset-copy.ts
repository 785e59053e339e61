import fs from "node:fs";
import path from "node:path";
import { type Access, accessOf, type Login } from "../core/access";
import type { ClusterMarks } from "../core/changes/marks";
import type { ByRole, MarkedRevision } from "../core/changes/revisions";
import { type ExistingRoots, isSupplied } from "../core/pki/existing";
import { foreignRoots, isRevisionAhead, isSameStack, lineageOf, mistakenRoots, rootsAhead } from "../core/pki/lineage";
import { isLaterIssue, type Lineage, unknownRootFiles } from "../core/pki/lineage";
import { authorityNames, pkiFileNames } from "../core/pki/names";
import type { PartialKeys } from "../core/pki/plan";
import { someNames } from "../core/pki/report";
import { rotationPosition } from "../core/pki/rotation";
import { type Root, roots } from "../core/pki/types";
import { type Problem, refusal } from "../core/problems";
import type { Settings } from "../core/settings";
import { checkTransition, type ClusterRecord, clusterRecord, nextRecord } from "../core/validate/transitions";
import { type Controller, controllersOf } from "../core/topology";
import { FilesInTheWay, readAssetRecord, writeAssetFolder } from "./asset-folder";

/** What an asset folder remembers of the update that wrote it. */
export interface FolderRecord {
    cluster: ClusterRecord;
    controllers: Controller[];
    lineage: Lineage;
    /** The first release wrote none of these. */
    access?: Access;
    revisions?: ByRole<MarkedRevision>;
    machines?: ClusterMarks;
    /** The machines that have left the description, the latest last. One may still have to be reset. */
    departed?: Record<string, Login>;
}

const departedKept = 1000;

function departedSince({ access, departed }: FolderRecord, { nodes }: Settings): Pick<FolderRecord, "departed"> {
    const logins = Object.entries(access?.nodes ?? {}).map(([name, { login }]) => [name, login] as const);
    const gone = [...Object.entries(departed ?? {}), ...logins].filter(([name]) => !Object.hasOwn(nodes, name));
    return gone.length > 0 ? { departed: Object.fromEntries(gone.slice(-departedKept)) } : {};
}

const refuse = (message: string) => refusal([{ path: "assetDir", message }]);

/** Checks the change against the folder's last update, and gives the warnings. */
export function checkFolderTransition(dir: string, settings: Settings, record: ClusterRecord): Problem[] {
    const before = readAssetRecord<FolderRecord>(dir)?.cluster;
    // The builtin issuer's own state knows better than a copy, which may be old.
    if (!before || (before.pki.issuer === "builtin" && settings.pki.issuer === "builtin")) return [];
    const findings = checkTransition(before, record);
    // Only the state knows which keys it still holds, and a folder may be younger than the rotation.
    const goingBack = roots
        .filter((root) => rotationPosition(record.pki.rotation[root]) < rotationPosition(before.pki.rotation[root]))
        .map((root) => `pki.rotation.${root}`);
    const errors = findings.errors.filter(
        ({ path }) => before.pki.issuer !== record.pki.issuer || !goingBack.includes(path),
    );
    if (errors.length === 0) return findings.warnings;
    const message = `${dir} records the earlier values. If the stack has been updated from elsewhere since, remove it.`;
    throw refusal([...errors, { path: "assetDir", message }]);
}

/** Runs before a new issuer adopts the supplied roots, since it would then refuse the right ones in their place. */
export function checkFolderMove(dir: string, settings: Settings, existing: ExistingRoots): void {
    const before = readAssetRecord<FolderRecord>(dir);
    if (before && before.cluster.pki.issuer !== settings.pki.issuer) {
        refuseRoots(dir, mistakenRoots(before.lineage, existing));
    }
}

function refuseRoots(dir: string, foreign: Root[]): void {
    if (foreign.length === 0) return;
    throw refuse(
        `${dir} holds other roots of trust than this stack would (${foreign.join(", ")}), so it is left alone. To ` +
            "keep that cluster, go back to its stack and pki.issuer, or give a new stack its keys in pki.existing. For " +
            "a new cluster, choose another folder or remove this one.",
    );
}

/** The text of a file under `tls/`, or nothing if there is no such file. */
function keyFile(dir: string, name: string): string {
    const file = path.join(dir, "tls", name);
    return fs.existsSync(file) && fs.statSync(file).isFile() ? fs.readFileSync(file, "utf8") : "";
}

/** The leaves of which the folder has a later issue than the state. Taking a step back issues them anew. */
function leavesAhead(dir: string, { leaves }: PartialKeys): string[] {
    return Object.entries(leaves).flatMap(([name, { cert }]) =>
        isLaterIssue(keyFile(dir, `${name}.crt`), cert) ? [name] : [],
    );
}

function refuseOlderState(dir: string, { lineage, cluster }: FolderRecord, keys: PartialKeys): void {
    const ahead: string[] = rootsAhead(lineage, cluster.pki.rotation, keys);
    // Revisions are exact. Without them there are only the certificates' dates.
    if (ahead.length === 0 && !lineage.revision) ahead.push(...leavesAhead(dir, keys));
    if (ahead.length === 0 && !isRevisionAhead(lineage, keys)) return;
    throw refuse(
        `${dir} holds newer keys than this state${ahead.length > 0 ? ` (${someNames(ahead)})` : ""}, so it is left ` +
            "alone. The state is an older copy: use the one that last wrote the folder. If that is lost, keep the " +
            "folder, which may hold the only copy of the keys that the nodes run, and give it to a new stack as " +
            "existing keys. If no node has run its files, move it away.",
    );
}

/** Whether this is one of our asset folders, with a cluster's keys, from which the record has gone. */
function lostItsRecord(dir: string): boolean {
    const marks = [pkiFileNames.clusterBundle, `${authorityNames.clusterCa}.key`];
    return readAssetRecord(dir) === undefined && marks.every((name) => keyFile(dir, name) !== "");
}

const lostRecord = (dir: string) => `${dir} holds a cluster's keys, and its record .assets.json is missing`;

/** Without a record, the files themselves have to show that the state holds each root among them. */
function refuseUnrecorded(dir: string, keys: PartialKeys): void {
    const unknown = unknownRootFiles((name) => keyFile(dir, name), keys);
    if (unknown.length === 0) return;
    throw refuse(
        `${lostRecord(dir)}. This state lacks some of them (${unknown.join(", ")}), so it is left alone: it may hold ` +
            "their only copy. Use the state that wrote it, or give it to a new stack as existing keys. For a new " +
            "cluster, choose another folder.",
    );
}

/** Refuses keys that would replace those of another cluster, or newer ones of this cluster. */
export function checkFolderRoots(dir: string, settings: Settings, keys: PartialKeys): void {
    // While a preview waits for a supplied root, the builtin issuer shows no key at all. The update judges.
    const isPending = (root: Root) => isSupplied(settings, root) && Object.keys(keys.roots[root]).length === 0;
    if (keys.tokenSeed === undefined && roots.some(isPending)) return;
    const before = readAssetRecord<FolderRecord>(dir);
    if (before && isSameStack(before.lineage, keys)) refuseOlderState(dir, before, keys);
    if (before) refuseRoots(dir, foreignRoots(before.lineage, settings, keys));
    else if (lostItsRecord(dir)) refuseUnrecorded(dir, keys);
}

export function writeAssetCopy(
    dir: string,
    settings: Settings,
    keys: PartialKeys,
    files: Iterable<readonly [string, string]>,
    rendering: Pick<FolderRecord, "revisions" | "machines"> = {},
): Problem[] {
    function admit(): FolderRecord {
        // Another stack may have written the folder since it was first checked.
        checkFolderRoots(dir, settings, keys);
        const before = readAssetRecord<FolderRecord>(dir);
        const earlier = before && isSameStack(before.lineage, keys) ? before.cluster : undefined;
        return {
            cluster: nextRecord(earlier, clusterRecord(settings)),
            controllers: controllersOf(settings),
            lineage: lineageOf(settings, keys),
            access: accessOf(settings),
            ...(before && departedSince(before, settings)),
            ...rendering,
        };
    }
    try {
        return writeAssetFolder(dir, files, admit).warnings.map((message) => ({ path: "assetDir", message }));
    } catch (error) {
        if (!(error instanceof FilesInTheWay && lostItsRecord(dir))) throw error;
        throw refuse(
            `${lostRecord(dir)}, so nothing tells an earlier update's files from your own, and these differ: ` +
                `${someNames(error.files)}. Nothing was written. Put the record back, or move the whole folder away ` +
                "and update again: the state holds its roots of trust, and writes it anew.",
        );
    }
}
