import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { toolsFolder } from "../../../scripts/tools/catalog";
import { withLock } from "../../../scripts/tools/lock";
import { tool } from "../../support/tools";
import { run } from "./process";

/** Labs and their cache share a file system with the programs, so that nodes can be made of hard links. */
export const labHome = (...parts: string[]) => path.join(toolsFolder(), "lab", ...parts);

/** A path in what scripts/tools/machine.ts builds. */
export const machinePath = (...parts: string[]) => path.join(tool("machine"), ...parts);

/** The same for a release of Debian. Images are always made from the first. */
export const debianPath = (debian: string | undefined, ...parts: string[]) =>
    path.join(tool("machine", debian), ...parts);

export const sha256 = (content: string | Buffer) => createHash("sha256").update(content).digest("hex");

/** Changes when a program is installed anew. */
export const stamp = (file: string) => `${file}:${statSync(file).size}:${statSync(file).mtimeMs}`;

/** A folder that `build` fills once. It is built again when `inputs`, the machine or the module `recipe` changes. */
export async function cached(
    name: string,
    recipe: string,
    inputs: string[],
    build: (folder: string) => Promise<unknown>,
): Promise<string> {
    const key = sha256([readFileSync(recipe, "utf8"), stamp(machinePath(".complete")), ...inputs].join("\n"));
    const folder = labHome("cache", `${name}-${key.slice(0, 12)}`);
    if (existsSync(folder)) return folder;
    await withLock(`${folder}.lock`, async () => {
        if (existsSync(folder)) return;
        const draft = `${folder}.draft`;
        rmSync(draft, { recursive: true, force: true });
        mkdirSync(draft, { recursive: true });
        await build(draft);
        renameSync(draft, folder);
    });
    return folder;
}

/** Makes the folder for `file` under `root`, and returns the whole path. */
export function place(root: string, file: string): string {
    const target = path.join(root, file);
    mkdirSync(path.dirname(target), { recursive: true });
    return target;
}

export function writeFiles(root: string, files: Record<string, string | Buffer>): void {
    for (const [file, content] of Object.entries(files)) writeFileSync(place(root, file), content);
}

/** Hard-links files or whole folders into `root`, or copies them from another file system. */
export async function linkFiles(root: string, files: Record<string, string>): Promise<void> {
    for (const [file, source] of Object.entries(files)) {
        const target = place(root, file);
        const sameDisk = statSync(source).dev === statSync(root).dev;
        await run(["cp", sameDisk ? "-RLTlp" : "-RLTp", source, target]);
    }
}
