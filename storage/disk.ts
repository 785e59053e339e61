import fs from "node:fs";
import writeFileAtomic from "write-file-atomic";
import { errorCode, removeAfterCrash } from "./folder-lock";

const noRoom = "the disk is full. Free some space";
const noAccess = "permission is denied. Give this user write access";
const remedies: Record<string, string> = {
    ENOSPC: noRoom,
    EDQUOT: noRoom,
    EFBIG: "a limit on the size of files was reached. Raise it",
    EROFS: "the disk is read-only. Make it writable",
    EACCES: noAccess,
    EPERM: noAccess,
    ENOTDIR: "a file stands where a folder should be. Choose another place",
    EEXIST: "a file stands where a folder should be. Choose another place",
};

/** Turns a failed write into an error with a remedy. Other errors pass through. */
export function explainDiskError(error: unknown, what: string): unknown {
    const remedy = remedies[errorCode(error) ?? ""];
    return remedy === undefined ? error : new Error(`Cannot write to ${what}: ${remedy}, then try again.`);
}

/** Replaces a private file in one step that survives a power cut. `scratch` is that of the lock on the file's folder. */
export function replaceFile(file: string, content: string, scratch: string): void {
    writeFileAtomic.sync(file, "", {
        mode: 0o600,
        tmpfileCreated(temporary) {
            removeAfterCrash(scratch, temporary);
            // The library ignores a short write, so on a full disk it would rename a cut-off file into place.
            fs.writeFileSync(temporary, content);
        },
    });
}
