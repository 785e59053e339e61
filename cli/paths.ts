// The checks of every flag that takes a path, and how a path is shown.
import fs from "node:fs";
import path from "node:path";
import type { Findings } from "../core/problems";
import { slipIn } from "../operations/path-slips";

const holds = (name: string) => (given: string) => fs.existsSync(path.resolve(given, name));
const isFile = (given: string) => fs.existsSync(given);

/** Each option that takes a path, and the sign that an odd path is in use all the same. */
const pathOptions = {
    state: { flag: "--state", inUse: holds("stack.json") },
    assetDir: { flag: "--asset-dir", inUse: holds(".assets.json") },
    dir: { flag: "dir", inUse: holds(".assets.json") },
    kubeconfig: { flag: "--kubeconfig", inUse: isFile },
    identity: { flag: "--identity", inUse: isFile },
    backup: { flag: "backup", inUse: isFile },
    output: { flag: "--output", inUse: isFile },
};

/** An odd path that is in use gets a warning only, or nobody could reach what lies there. */
export function checkPaths(options: Record<string, unknown>): Findings {
    const findings: Findings = { errors: [], warnings: [] };
    for (const [option, { flag, inUse }] of Object.entries(pathOptions)) {
        const given = options[option];
        if (typeof given !== "string") continue;
        // The message never quotes the path, since a URL may hold a password.
        const slip = slipIn(path.isAbsolute(given) ? missingPart(given) : given);
        if (slip === undefined) continue;
        if (inUse(given)) {
            findings.warnings.push({
                path: flag,
                message: `${slip}. It is in use already, so it is taken as written.`,
            });
        } else {
            findings.errors.push({ path: flag, message: `${slip}.` });
        }
    }
    return findings;
}

/** Folders that exist have the names that they have. This also finds the slip in "$PWD/~/assets". */
function missingPart(absolute: string): string {
    if (absolute.includes("/./")) return ".";
    let existing = absolute;
    while (!fs.existsSync(existing) && existing !== path.dirname(existing)) existing = path.dirname(existing);
    return absolute.slice(existing.length).replace(/^[\\/]/, "") || ".";
}

/** Relative if it lies within the working folder. */
export const near = (file: string) => (file.startsWith(process.cwd() + path.sep) ? path.relative(".", file) : file);
