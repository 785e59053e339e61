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
