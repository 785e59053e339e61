import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { explainDiskError } from "./disk";
import { nameForThisProcess, ownerOf } from "./folder-lock";

const prefix = "cluster-bootstrap";
/** A killed command's engine may still be writing there. */
const remove = (dir: string) => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 });

function removeAbandoned(parent: string): void {
    for (const entry of fs.readdirSync(parent)) {
        if (ownerOf(entry, prefix)?.state !== "ended") continue;
        const dir = path.join(parent, entry);
        const stats = fs.lstatSync(dir, { throwIfNoEntry: false });
        if (stats?.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid)) remove(dir);
    }
}

/** Lends a temporary folder that may hold keys. It goes at the end, or after a kill with this user's next one. */
export async function withPrivateFolder<T>(work: (dir: string) => Promise<T>, within = os.tmpdir()): Promise<T> {
    const parent = path.resolve(within);
    if (!fs.existsSync(parent)) throw new Error(`There is no temporary folder ${parent}. Check TMPDIR.`);
    const dir = path.join(parent, nameForThisProcess(prefix));
    try {
        removeAbandoned(parent);
        fs.mkdirSync(dir, { mode: 0o700 });
    } catch (error) {
        throw explainDiskError(error, `the temporary folder ${parent}`);
    }
    const removeOwn = () => remove(dir);
    process.once("exit", removeOwn);
    try {
        return await work(dir);
    } finally {
        process.off("exit", removeOwn);
        removeOwn();
    }
}
