// A backup in the clear, on the operator's machine.
import { spawnSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { errorCode } from "../../storage/folder-lock";

/** Gives a descriptor of a file without a name, so the plain text goes with this process however that ends. */
export function decrypt(backup: string, identity: string): number {
    const file = path.join(os.tmpdir(), `cluster-bootstrap-${randomBytes(8).toString("hex")}`);
    const descriptor = fs.openSync(file, "wx+", 0o600);
    fs.unlinkSync(file);
    const args = ["--decrypt", "--identity", identity, path.resolve(backup)];
    const { status, error, stderr } = spawnSync("age", args, {
        stdio: ["inherit", descriptor, "pipe"],
        encoding: "utf8",
    });
    if (status !== 0) fs.closeSync(descriptor);
    if (errorCode(error) === "ENOENT") throw new Error("restore needs age on PATH: see https://age-encryption.org.");
    if (status !== 0) {
        // age may quote the line of a key file that it cannot read.
        const reason = (error?.message ?? stderr).split("\n")[0]?.replace(/"[^]*"/, "…");
        throw new Error(`Cannot decrypt ${backup} with ${identity}, so nothing was changed. ${reason}`);
    }
    return descriptor;
}

export function* chunksOf(descriptor: number): Generator<Buffer> {
    for (let position = 0; ;) {
        const buffer = Buffer.allocUnsafe(1 << 18);
        const size = fs.readSync(descriptor, buffer, { position });
        if (size === 0) return;
        position += size;
        yield buffer.subarray(0, size);
    }
}

export function digestOf(descriptor: number): string {
    const hash = createHash("sha256");
    for (const chunk of chunksOf(descriptor)) hash.update(chunk);
    return hash.digest("hex");
}
