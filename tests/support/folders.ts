import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const made: string[] = [];
process.on("exit", () => made.forEach((dir) => fs.rmSync(dir, { recursive: true, force: true })));

/** An empty folder that goes when the test process ends. */
export function scratchFolder() {
    const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "cluster-bootstrap-test-")));
    made.push(dir);
    return dir;
}

/** Writes the files, objects as JSON, with the folders that they need. Gives `folder`. */
export function writeFiles(folder: string, files: Record<string, string | Buffer | object>, mode = 0o600): string {
    for (const [name, content] of Object.entries(files)) {
        const file = path.join(folder, name);
        const data =
            typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2);
        fs.mkdirSync(path.dirname(file), { recursive: true });
        fs.writeFileSync(file, data, { mode });
    }
    return folder;
}

/** Every file's content and every link's target, by relative path. Links are not followed. */
export function contentsOf(dir: string, prefix = ""): Record<string, string> {
    const found: Record<string, string> = {};
    for (const entry of fs.existsSync(dir) ? fs.readdirSync(dir, { withFileTypes: true }) : []) {
        const file = path.join(dir, entry.name);
        if (entry.isDirectory()) Object.assign(found, contentsOf(file, `${prefix}${entry.name}/`));
        else
            found[prefix + entry.name] = entry.isFile() ? fs.readFileSync(file, "utf8") : `-> ${fs.readlinkSync(file)}`;
    }
    return found;
}

export const modeOf = (file: string) => fs.lstatSync(file).mode & 0o777;
