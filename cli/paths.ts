// The checks of every flag that takes a path.
import fs from "node:fs";
import path from "node:path";
import type { Findings } from "../core/problems";
import { localFolderFault } from "../core/settings/local-folder";

/** What a shell or a script does to a path, beyond the slips that a description can have too. */
const slips: [RegExp, string][] = [
    [/\s$|[\p{Cc}\p{Cf}]/u, "ends in a space, or holds an invisible character: remove it"],
    [/\$[{(a-z_]|%[a-z_]\w+%|\{\{|`/i, "holds a variable that nothing has expanded: write its value out"],
    [/^["'“”‘’]|["'“”‘’]$/, "has quotes that no shell has removed: leave them out"],
    [/^[-–—=]/, "looks like a flag or a part of one: give a path"],
    [/^file:|^[\w.-]{2,}:~|^[a-z]+::/i, "is a URL or a place on another machine: give a local path"],
];
if (process.platform !== "win32") slips.push([/^([a-z]:[\\/]|\\\\)/i, "is a path of Windows: give one of this system"]);

/** Why a path is hardly the one that was meant. */
export function slipIn(given: string): string | undefined {
    if (given.startsWith("./")) return undefined;
    const slip = slips.find(([pattern]) => pattern.test(given))?.[1];
    return localFolderFault(given) ?? (slip && `${slip}. If it really has this name, put "./" before it`);
}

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
