// Restores etcd from a backup, on all controllers together.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { Readable } from "node:stream";
import { InvalidInputError, type Problem } from "../../core/problems";
import type { FolderRecord } from "../../storage/asset-copy";
import { readAssetRecord } from "../../storage/asset-folder";
import { defaultAssetDir } from "../defaults";
import type { Reporter } from "../reporter";
import type { ConnectionOptions } from "../ssh/connection";
import { type Host, runOverSsh } from "../ssh/plain";
import { count } from "../words";
import { chunksOf, decrypt, digestOf } from "./plain-copy";

export interface RestoreOptions extends ConnectionOptions {
    /** A file that a controller made, still encrypted. */
    backup: string;
    /** The file of the age identity that opens it. */
    identity: string;
    /** The folder that `apply`, `up` or a program writes. Default: `assets`. */
    assetDir?: string;
    /** In place of the description's `ssh.user`. */
    user?: string;
    /** Each is `NAME=ADDRESS`, to reach a controller at another address. */
    hosts?: string[];
    /** Default: true, unless the user is root. */
    sudo?: boolean;
    /** Called once the backup is decrypted, and before anything changes. If it rejects, nothing does. */
    approve?: (controllers: { name: string; address: string }[]) => void | Promise<void>;
    /** Called with each step, and each line that a controller prints. */
    onLine?: (text: string) => void;
    /** Called with each warning, also when the restore then fails. */
    onWarning?: (text: string) => void;
    /** Heeded until the backup has been copied. After that the restore goes to its end. */
    signal?: AbortSignal;
}

export interface RestoreResult {
    controllers: string[];
    /** Those on which one of `dns.validationChecks` has failed. */
    withoutDns: string[];
    /** Those on which the decrypted backup may be left. It holds the cluster's keys. */
    withCopy: string[];
}

type Target = Host & { script: string };

const dnsCheckFailed = 3;
const receive = 'umask 077 && mkdir "$1" && cat > "$1/backup.tar" && [ "$(sha256sum < "$1/backup.tar")" = "$2  -" ]';
/** Also the copies of earlier runs that were killed, or whose machine lost power. */
const removeCopies = `rm -rf /var/tmp/cluster-bootstrap-restore-${"?".repeat(16)}-"$1"`;
const namesOf = (hosts: Host[]) => hosts.map(({ name }) => name);

function controllersIn(assetDir: string): Target[] | undefined {
    const record = readAssetRecord<FolderRecord>(assetDir);
    return record?.controllers
        .filter(({ declared, etcdHost }) => declared && etcdHost !== undefined)
        .map(({ name, addresses }) => {
            const { host = addresses[0] ?? name, ...login } = record.access?.nodes[name]?.login ?? {};
            return { ...login, name, address: host, script: path.join(assetDir, "nodes", name, "install.sh") };
        });
}

function checkedTargets({ backup, identity, assetDir = defaultAssetDir, hosts = [] }: RestoreOptions): Target[] {
    const problems: Problem[] = [];
    const complain = (where: string, message: string) => problems.push({ path: where, message });
    if (!fs.existsSync(backup)) complain(backup, "there is no such backup.");
    if (!fs.existsSync(identity)) complain("--identity", `there is no file ${identity}.`);
    const targets = controllersIn(assetDir);
    if (!targets) complain("--asset-dir", `${assetDir} holds no assets. Name the folder that up writes.`);
    else if (targets.length === 0)
        complain("--asset-dir", "this cluster has no etcd on controllers listed under nodes.");
    for (const { script } of targets ?? []) {
        if (!fs.existsSync(script)) complain(script, "it is missing. Run up, which writes it again.");
    }
    for (const pair of hosts) {
        const [, name, address] = /^([^=]+)=([^-].*)$/.exec(pair) ?? [];
        const target = targets?.find((it) => it.name === name);
        if (target && address) target.address = address;
        else if (targets)
            complain("--host", `"${pair}" is not NAME=ADDRESS for one of ${namesOf(targets).join(", ")}.`);
    }
    if (!targets || problems.length > 0) throw new InvalidInputError(problems);
    return targets;
}

async function restoreFrom(plain: number, targets: Target[], options: RestoreOptions): Promise<RestoreResult> {
    const { user, sshCommand = "ssh", sshArgs, sudo = true, signal } = options;
    const reporter: Pick<Reporter, "note"> = { note: (text) => options.onLine?.(text) };
    const prefix = `/var/tmp/cluster-bootstrap-restore-${randomBytes(8).toString("hex")}`;
    const folder = ({ name }: Host) => `${prefix}-${name}`;
    const ssh = { user, sshCommand, sshArg: sshArgs, sudo };
    async function onAll(program: (target: Target) => string[], input?: (target: Target) => Readable) {
        const codes = await Promise.all(targets.map((it) => runOverSsh(it, ssh, reporter, program(it), input?.(it))));
        return (matches: (code: number) => boolean) => namesOf(targets.filter((_, at) => matches(codes[at] ?? 0)));
    }

    const result: RestoreResult = { controllers: namesOf(targets), withoutDns: [], withCopy: [] };
    try {
        reporter.note(`Copying the backup to ${count(targets.length, "controller")}.`);
        const digest = digestOf(plain);
        const copied = await onAll(
            (target) => ["sh", "-c", receive, "receive", folder(target), digest],
            () => Readable.from(chunksOf(plain)),
        );
        const unreached = copied((code) => code !== 0);
        if (signal?.aborted) throw new Error("Interrupted. Nothing was changed.");
        if (unreached.length > 0) {
            throw new Error(
                `Cannot copy the backup to ${unreached.join(", ")}, so nothing was changed. Every controller needs ` +
                    "room in /var/tmp, and ssh and sudo without a password: see --user, --ssh-arg and --host.",
            );
        }

        reporter.note("Restoring on all of them together.");
        // See `build_restored_data`.
        const time = `RESTORE_TIME=${Math.floor(Date.now() / 1000)}\n`;
        const ended = await onAll(
            (target) => ["bash", "-s", "--", "--restore", `${folder(target)}/backup.tar`],
            ({ script }) => Readable.from([time, fs.readFileSync(script)]),
        );
        const failed = ended((code) => code !== 0 && code !== dnsCheckFailed);
        if (failed.length > 0) {
            throw new Error(
                `The restore failed on ${failed.join(", ")}. Mend the cause shown above, then restore again.`,
            );
        }
        result.withoutDns = ended((code) => code === dnsCheckFailed);
        if (result.withoutDns.length > 0) options.onWarning?.(`A DNS check failed on ${result.withoutDns.join(", ")}.`);
    } finally {
        const left = (await onAll(({ name }) => ["sh", "-c", removeCopies, "remove", name]))((code) => code !== 0);
        if (left.length > 0)
            options.onWarning?.(
                `Remove ${prefix}-* on ${left.join(", ")} if it is there: it holds the cluster's keys.`,
            );
        result.withCopy = left;
    }
    return result;
}

/** Undoes every write since the backup. It needs `age` on PATH. If it fails on a controller, call it again. */
export async function restoreCluster(options: RestoreOptions): Promise<RestoreResult> {
    const targets = checkedTargets(options);
    const plain = decrypt(options.backup, options.identity);
    try {
        await options.approve?.(targets.map(({ name, address }) => ({ name, address })));
        return await restoreFrom(plain, targets, options);
    } finally {
        fs.closeSync(plain);
    }
}
