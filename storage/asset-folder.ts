import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { explainDiskError, replaceFile } from "./disk";
import { errorCode, lockFolder } from "./folder-lock";

const recordName = ".assets.json";
const lockPrefix = ".assets-writer";
const lockWaitMs = 120_000;
const clashesShown = 50;

/** The record file. It is what tells our files from the user's. */
interface Ledger {
    formatVersion: 1;
    record: unknown;
    /** The SHA-256 of each file that we wrote. While an update is under way, of both its old and its new content. */
    files: Record<string, string[]>;
    /** The folders that we made. */
    folders: string[];
}

export interface AssetFolderResult {
    written: number;
    unchanged: number;
    removed: number;
    warnings: string[];
}

/** Nothing was written, because these files differ from the assets and no record says that they are ours. */
export class FilesInTheWay extends Error {
    constructor(
        message: string,
        readonly files: string[],
    ) {
        super(message);
    }
}

const digestOf = (content: Buffer) => createHash("sha256").update(content).digest("hex");
const modeOf = (file: string) => (path.posix.basename(file) === "install.sh" ? 0o700 : 0o600);
const inspect = (file: string) => fs.lstatSync(file, { throwIfNoEntry: false });
const isInside = (file: string) => !/[\\\0]/.test(file) && !/(^|\/)\.{0,2}(\/|$)/.test(file);

function describe(stats: fs.Stats): string {
    if (stats.isSymbolicLink()) return "a symbolic link";
    return stats.isDirectory() ? "a folder" : "a file of your own";
}

function readLedger(dir: string): (Ledger & { text: string }) | undefined {
    const file = path.join(dir, recordName);
    let stats: fs.Stats | undefined;
    try {
        stats = inspect(file);
    } catch (error) {
        if (errorCode(error) !== "ENOTDIR") throw error;
    }
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Error(`${file} is ${describe(stats)}. Move it away, or choose another folder.`);

    const text = fs.readFileSync(file, "utf8");
    try {
        const ledger = JSON.parse(text) as Ledger;
        if (ledger.formatVersion > 1) throw new RangeError();
        const sound =
            ledger.formatVersion === 1 &&
            ledger.folders.every(isInside) &&
            Object.entries(ledger.files).every(([name, digests]) => isInside(name) && Array.isArray(digests));
        if (sound) return { ...ledger, text };
    } catch (error) {
        if (error instanceof RangeError) {
            throw new Error(`${file} was written by a newer release of cluster-bootstrap. Upgrade to use this folder.`);
        }
    }
    throw new Error(`${file} is damaged. Remove it and try again: files with the right content are taken over.`);
}

/** The `record` that the folder was last written with, or undefined if it never was. */
export function readAssetRecord<T = unknown>(dir: string): T | undefined {
    return readLedger(dir)?.record as T | undefined;
}

/** One pass over a folder: first `stage` every file, which changes nothing, then `commit`. */
class Update {
    readonly result: AssetFolderResult = { written: 0, unchanged: 0, removed: 0, warnings: [] };
    private readonly before: Map<string, string[]>;
    private readonly after = new Map<string, string[]>();
    private readonly folders = new Map<string, "present" | "missing" | fs.Stats>([[".", "present"]]);
    private readonly clashes = new Map<string, string>();
    private readonly staged: { file: string; edit?: string }[] = [];
    private readonly wrongMode: string[] = [];

    constructor(
        private readonly dir: string,
        private readonly scratch: string,
        private readonly ledger = readLedger(dir),
    ) {
        this.before = new Map(Object.entries(ledger?.files ?? {}));
    }

    private at(file: string): string {
        return `${this.dir}/${file}`;
    }

    /** Looks at a folder without passing through a link. Gives whatever is in its way, if anything is. */
    private folder(name: string, wanted: boolean): "present" | "missing" | fs.Stats {
        let state = this.folders.get(name);
        if (state !== undefined) return state;
        state = this.folder(path.posix.dirname(name), wanted);
        if (state === "present") {
            const stats = inspect(this.at(name));
            state = stats === undefined ? "missing" : stats.isDirectory() ? "present" : stats;
            if (wanted && typeof state !== "string") this.clashes.set(name, describe(state));
        }
        if (wanted) this.folders.set(name, state);
        return state;
    }

    stage(file: string, text: string): void {
        if (!isInside(file) || file.startsWith(".assets")) throw new Error(`"${file}" is not a path for an asset.`);
        if (this.after.has(file)) throw new Error(`Two assets have the path "${file}".`);
        const content = Buffer.from(text);
        this.after.set(file, [digestOf(content)]);

        const stats = this.folder(path.posix.dirname(file), true) === "present" ? inspect(this.at(file)) : undefined;
        let edit: string | undefined;
        if (stats) {
            const found = stats.isFile() ? fs.readFileSync(this.at(file)) : undefined;
            if (found?.equals(content)) {
                if ((stats.mode & 0o777) !== modeOf(file)) this.wrongMode.push(file);
                this.result.unchanged++;
                return;
            }
            const known = this.before.get(file);
            if (!found || !known) return void this.clashes.set(file, describe(stats));
            if (found.length > 0 && !known.includes(digestOf(found))) edit = digestOf(found).slice(0, 12);
        }
        if (this.clashes.size > 0) return;
        fs.writeFileSync(`${this.scratch}/${this.staged.length}`, content, { mode: modeOf(file) });
        this.staged.push({ file, edit });
    }

    commit(record: unknown): void {
        this.refuseClashes();
        const missing = [...this.folders].filter(([, state]) => state === "missing").map(([name]) => name);
        const ours = new Set([...(this.ledger?.folders ?? []), ...missing]);
        const stale = [...this.before.keys()].filter((file) => !this.after.has(file));
        let saved = this.ledger?.text;
        const save = (files: Map<string, string[]>) => {
            const folders = [...ours].sort();
            const ledger: Ledger = { formatVersion: 1, record, files: Object.fromEntries(files), folders };
            const text = `${JSON.stringify(ledger)}\n`;
            if (text !== saved) replaceFile(this.at(recordName), text, this.scratch);
            saved = text;
        };

        // Claim the new content first: wherever this process dies, the next one knows every file for ours.
        if (this.staged.length > 0) {
            const both = new Map(this.before);
            for (const [file, digests] of this.after)
                both.set(file, [...new Set([...(both.get(file) ?? []), ...digests])]);
            save(both);
        }
        for (const name of missing) fs.mkdirSync(this.at(name), { mode: 0o700 });
        this.staged.forEach(({ file, edit }, index) => {
            if (edit !== undefined) this.keepEdit(file, edit);
            fs.renameSync(`${this.scratch}/${index}`, this.at(file));
        });
        this.result.written = this.staged.length;
        for (const file of this.wrongMode) fs.chmodSync(this.at(file), modeOf(file));
        for (const file of stale) this.remove(file);
        for (const name of [...ours].sort().reverse()) {
            if (!this.folders.has(name) && this.removeFolder(name)) ours.delete(name);
        }
        save(this.after);
    }

    private refuseClashes(): void {
        if (this.clashes.size === 0) return;
        const lines = [...this.clashes].slice(0, clashesShown).map(([file, what]) => `  - ${file} is ${what}`);
        if (this.clashes.size > clashesShown) lines.push(`  - and ${this.clashes.size - clashesShown} more`);
        const heading = `Nothing was written to ${this.dir}, because these are in the way of assets:`;
        const message = [heading, ...lines, "Move them away, or choose another asset folder."].join("\n");
        throw new FilesInTheWay(message, [...this.clashes.keys()]);
    }

    /** The leading dot hides the copy from a kubelet that is given the whole folder. */
    private keepEdit(file: string, mark: string): void {
        const copy = path.posix.join(path.posix.dirname(file), `.${path.posix.basename(file)}.edited-${mark}`);
        if (!inspect(this.at(copy))) fs.renameSync(this.at(file), this.at(copy));
        this.result.warnings.push(`${this.at(file)} was edited and has been written anew. Your version is ${copy}.`);
    }

    private remove(file: string): void {
        const stats = this.folder(path.posix.dirname(file), false) === "present" ? inspect(this.at(file)) : undefined;
        if (!stats) return;
        if (stats.isFile() && this.before.get(file)?.includes(digestOf(fs.readFileSync(this.at(file))))) {
            fs.unlinkSync(this.at(file));
            this.result.removed++;
        } else {
            this.result.warnings.push(`${this.at(file)} is no longer an asset. It stays, because you changed it.`);
        }
    }

    /** Whether it is gone. One that holds anything of the user's stays. */
    private removeFolder(name: string): boolean {
        if (this.folder(name, false) !== "present") return true;
        if (fs.readdirSync(this.at(name)).length > 0) return false;
        fs.rmdirSync(this.at(name));
        return true;
    }
}

function update(dir: string, steps: (update: Update) => void): AssetFolderResult {
    try {
        fs.mkdirSync(dir, { recursive: true, mode: 0o700 });
        const lock = lockFolder(dir, lockPrefix, lockWaitMs);
        try {
            const pass = new Update(dir, lock.scratch);
            steps(pass);
            return pass.result;
        } finally {
            lock.release();
        }
    } catch (error) {
        throw explainDiskError(error, `the asset folder ${dir}`);
    }
}

/**
 * Makes `dir` hold `files`, and none of those that an earlier call wrote. `files` is read once, one file at a time.
 * Nothing changes unless every file could be staged. `record` is public JSON for `readAssetRecord`, or a function that
 * gives it. That runs while no other process can write the folder, and may throw to leave it alone.
 */
export function writeAssetFolder(
    dir: string,
    files: Iterable<readonly [path: string, content: string]>,
    record: unknown,
): AssetFolderResult {
    return update(path.resolve(dir), (pass) => {
        const admitted: unknown = typeof record === "function" ? record() : record;
        for (const [file, content] of files) pass.stage(file, content);
        pass.commit(admitted);
    });
}

/** Removes what `writeAssetFolder` wrote, and the folder itself if that leaves it empty. */
export function removeAssetFolder(dir: string): AssetFolderResult {
    if (!readLedger(dir)) return { written: 0, unchanged: 0, removed: 0, warnings: [] };
    const result = update(path.resolve(dir), (pass) => {
        pass.commit(readAssetRecord(dir));
        fs.unlinkSync(path.join(dir, recordName));
    });
    try {
        fs.rmdirSync(dir);
    } catch {
        // It holds the user's files, or is a link or a mount point.
    }
    return result;
}
