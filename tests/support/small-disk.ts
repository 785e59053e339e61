// A real file system that is small enough to fill, and can be made read-only.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { skipUnless } from "./tools";

function mount(...args) {
    const { status, stderr } = spawnSync("mount", args, { encoding: "utf8" });
    if (status !== 0) throw new Error(`mount failed: ${stderr}`);
}

export function smallDisk(megabytes) {
    const dir = fs.mkdtempSync(path.join(os.tmpdir(), "small-disk-"));
    const ballast = path.join(dir, "ballast");
    try {
        mount("-t", "tmpfs", "-o", `size=${megabytes}m`, "tmpfs", dir);
    } catch (error) {
        fs.rmdirSync(dir);
        throw error;
    }
    return {
        dir,
        /** Leaves this many bytes free. */
        fill(free = 0) {
            fs.rmSync(ballast, { force: true });
            const { bavail, bsize } = fs.statfsSync(dir);
            fs.writeFileSync(ballast, Buffer.alloc(bavail * bsize - free));
        },
        free: () => fs.rmSync(ballast),
        setReadOnly: (readOnly) => mount("-o", `remount,${readOnly ? "ro" : "rw"}`, dir),
        remove() {
            spawnSync("umount", ["--lazy", dir]);
            fs.rmdirSync(dir);
        },
    };
}

export function skipWithoutSmallDisk() {
    let possible = true;
    try {
        smallDisk(1).remove();
    } catch {
        possible = false;
    }
    return skipUnless(possible, "it needs the right to mount a tmpfs");
}
