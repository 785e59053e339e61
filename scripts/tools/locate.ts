import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import which from "which";
import { type Bundle, toolsFolder } from "./catalog";

export const bundleFolder = (bundle: Bundle) => path.join(toolsFolder(), bundle.id);

/** Written last, so that an interrupted installation is not taken for a finished one. */
export const completionMark = (bundle: Bundle) => path.join(bundleFolder(bundle), ".complete");

export function onPath(name: string): string[] {
    const folders = [...(process.env.PATH ?? "").split(path.delimiter), "/usr/sbin", "/sbin"];
    const searched = folders.filter((folder) => path.isAbsolute(folder)).join(path.delimiter);
    return which.sync(name, { path: searched, all: true, nothrow: true }) ?? [];
}

function fits(bundle: Bundle, name: string, file: string): boolean {
    const args = bundle.programs[name];
    if (!bundle.fits || !args) return !bundle.ownCopyOnly;
    // gcloud's kubectl only dispatches: it asks a cluster which version to be.
    if (realpathSync(file).includes("google-cloud-sdk")) return false;
    const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
    return bundle.fits.test(spawnSync(file, args, { encoding: "utf8", env, timeout: 30_000 }).stdout ?? "");
}

/** A copy on PATH whose version fits, or else the pinned one. */
export function locate(bundle: Bundle, name: string): string | undefined {
    const own = onPath(name).find((file) => fits(bundle, name, file));
    if (own) return own;
    const pinned = path.join(bundleFolder(bundle), bundle.files?.[name] ?? `bin/${name}`);
    return existsSync(completionMark(bundle)) && existsSync(pinned) ? pinned : undefined;
}

export const isPresent = (bundle: Bundle) => Object.keys(bundle.programs).every((name) => locate(bundle, name));
