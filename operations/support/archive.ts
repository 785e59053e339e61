import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { explainDiskError } from "../../storage/disk";
import { withPrivateFolder } from "../../storage/private-folder";

/** Writes a new .tar.gz, for its owner only, with all the files in one folder. Gives their paths. */
export function writeArchive(file: string, folder: string, files: Iterable<[string, string]>): Promise<string[]> {
    return withPrivateFolder(async (scratch) => {
        const names: string[] = [];
        try {
            for (const [name, content] of files) {
                const place = path.join(scratch, folder, name);
                fs.mkdirSync(path.dirname(place), { recursive: true });
                fs.writeFileSync(place, content);
                names.push(name);
            }
        } catch (error) {
            throw explainDiskError(error, `the temporary folder ${path.dirname(scratch)}`);
        }
        const output = fs.openSync(file, "wx", 0o600);
        try {
            const tar = spawn("tar", ["-czf", "-", "-C", scratch, folder], { stdio: ["ignore", output, "pipe"] });
            const [[status], said] = await Promise.all([once(tar, "close"), tar.stderr ? text(tar.stderr) : ""]);
            if (status !== 0) throw new Error(`tar could not write ${file}: ${said.trim()}`);
        } catch (error) {
            fs.rmSync(file, { force: true });
            throw error;
        } finally {
            fs.closeSync(output);
        }
        return names.sort();
    });
}
