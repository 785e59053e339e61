import { spawnSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Readable } from "node:stream";
import type { FolderRecord } from "../storage/asset-copy";
import { readAssetRecord } from "../storage/asset-folder";
import { errorCode } from "../storage/folder-lock";
import { InvalidInputError, type Problem } from "../core/problems";
import { runOverSsh, type Host, type SshOptions } from "../operations/ssh/plain";
import { count } from "../operations/words";
import { confirm, note, requireTerminal, say, terminal, warn } from "./terminal";

export interface RestoreOptions extends SshOptions {
    identity: string;
    assetDir: string;
    host?: string[];
    yes?: boolean;
}

const dnsCheckFailed = 3;
const receive = 'umask 077 && mkdir "$1" && cat > "$1/backup.tar" && [ "$(sha256sum < "$1/backup.tar")" = "$2  -" ]';
/** Also the copies of earlier runs that were killed, or whose machine lost power. */
const removeCopies = `rm -rf /var/tmp/cluster-bootstrap-restore-${"?".repeat(16)}-"$1"`;
const scriptOf = (assetDir: string, { name }: Host) => path.join(assetDir, "nodes", name, "install.sh");

function controllersIn(assetDir: string): Host[] | undefined {
    const record = readAssetRecord<FolderRecord>(assetDir);
    return record?.controllers
        .filter(({ declared, etcdHost }) => declared && etcdHost !== undefined)
        .map(({ name, addresses }) => ({ name, address: addresses[0] ?? name }));
}

function checkedHosts(backup: string, options: RestoreOptions): Host[] {
    const problems: Problem[] = [];
    const complain = (where: string, message: string) => problems.push({ path: where, message });
    if (!fs.existsSync(backup)) complain(backup, "there is no such backup.");
    if (!fs.existsSync(options.identity)) complain("--identity", `there is no file ${options.identity}.`);
    const hosts = controllersIn(options.assetDir);
    if (!hosts) complain("--asset-dir", `${options.assetDir} holds no assets. Name the folder that up writes.`);
    else if (hosts.length === 0) complain("--asset-dir", "this cluster has no etcd on controllers listed under nodes.");
    for (const host of hosts ?? []) {
        const script = scriptOf(options.assetDir, host);
        if (!fs.existsSync(script)) complain(script, "it is missing. Run up, which writes it again.");
    }
    for (const pair of options.host ?? []) {
        const [, name, address] = /^([^=]+)=([^-].*)$/.exec(pair) ?? [];
        const host = hosts?.find((host) => host.name === name);
        if (host && address) host.address = address;
        else if (hosts) complain("--host", `"${pair}" is not NAME=ADDRESS for one of ${namesOf(hosts)}.`);
    }
    if (!hosts || problems.length > 0) throw new InvalidInputError(problems);
    return hosts;
}

const namesOf = (hosts: Host[]) => hosts.map(({ name }) => name).join(", ");

/** Gives a descriptor of a file without a name, so the plain text goes with this process however that ends. */
function decrypt(backup: string, identity: string): number {
    const file = path.join(os.tmpdir(), `cluster-bootstrap-${randomBytes(8).toString("hex")}`);
    const descriptor = fs.openSync(file, "wx+", 0o600);
    fs.unlinkSync(file);
    const args = ["--decrypt", "--identity", identity, path.resolve(backup)];
    const { status, error, stderr } = spawnSync("age", args, {
        stdio: ["inherit", descriptor, "pipe"],
        encoding: "utf8",
    });
    if (errorCode(error) === "ENOENT") throw new Error("restore needs age on PATH: see https://age-encryption.org.");
    if (status !== 0) {
        // age may quote the line of a key file that it cannot read.
        const reason = (error?.message ?? stderr).split("\n")[0]?.replace(/"[^]*"/, "…");
        throw new Error(`Cannot decrypt ${backup} with ${identity}, so nothing was changed. ${reason}`);
    }
    return descriptor;
}

function* chunksOf(descriptor: number): Generator<Buffer> {
    for (let position = 0; ;) {
        const buffer = Buffer.allocUnsafe(1 << 18);
        const size = fs.readSync(descriptor, buffer, { position });
        if (size === 0) return;
        position += size;
        yield buffer.subarray(0, size);
    }
}

export async function restore(backup: string, options: RestoreOptions): Promise<void> {
    const hosts = checkedHosts(backup, options);
    if (!options.yes) requireTerminal("restore");
    const plain = decrypt(backup, options.identity);
    const hash = createHash("sha256");
    for (const chunk of chunksOf(plain)) hash.update(chunk);
    const digest = hash.digest("hex");
    if (!options.yes) {
        note(`This replaces etcd's data on ${hosts.map(({ name, address }) => `${name} (${address})`).join(", ")}.`);
        await confirm("Everything written since the backup will be lost. Restore?");
    }

    const prefix = `/var/tmp/cluster-bootstrap-restore-${randomBytes(8).toString("hex")}`;
    const folder = ({ name }: Host) => `${prefix}-${name}`;
    const onAll = async (program: (host: Host) => string[], input?: (host: Host) => Readable) => {
        const codes = await Promise.all(
            hosts.map((host) => runOverSsh(host, options, terminal, program(host), input?.(host))),
        );
        return (matches: (code: number) => boolean) => hosts.filter((_, index) => matches(codes[index] ?? 0));
    };
    // A terminal's interrupt ends the ssh processes. This one stays to remove the copies.
    let interrupted = false;
    const interrupt = () => (interrupted = true);
    process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
    try {
        note(`Copying the backup to ${count(hosts.length, "controller")}.`);
        const copied = await onAll(
            (host) => ["sh", "-c", receive, "receive", folder(host), digest],
            () => Readable.from(chunksOf(plain)),
        );
        const unreached = copied((code) => code !== 0);
        if (interrupted) throw new Error("Interrupted. Nothing was changed.");
        if (unreached.length > 0) {
            throw new Error(
                `Cannot copy the backup to ${namesOf(unreached)}, so nothing was changed. Every controller needs ` +
                    "room in /var/tmp, and ssh and sudo without a password: see --user, --ssh-arg and --host.",
            );
        }

        note("Restoring on all of them together.");
        const ended = await onAll(
            (host) => ["bash", "-s", "--", "--restore", `${folder(host)}/backup.tar`],
            (host) => fs.createReadStream(scriptOf(options.assetDir, host)),
        );
        const failed = ended((code) => code !== 0 && code !== dnsCheckFailed);
        if (failed.length > 0) {
            throw new Error(
                `The restore failed on ${namesOf(failed)}. Mend the cause shown above, then restore again.`,
            );
        }
        say(`Restored ${namesOf(hosts)} from ${backup}.`);
        const withoutDns = ended((code) => code === dnsCheckFailed);
        if (withoutDns.length > 0) {
            warn([`A DNS check failed on ${namesOf(withoutDns)}.`]);
            process.exitCode = dnsCheckFailed;
        }
    } finally {
        const left = (await onAll(({ name }) => ["sh", "-c", removeCopies, "remove", name]))((code) => code !== 0);
        if (left.length > 0) {
            warn([`Remove ${prefix}-* on ${namesOf(left)} if it is there: it holds the cluster's keys.`]);
            process.exitCode ||= 1;
        }
        process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    }
}
