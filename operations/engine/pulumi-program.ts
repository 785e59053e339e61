import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import which from "which";
import { explainDiskError } from "../../storage/disk";
import { lockFolder } from "../../storage/folder-lock";
import type { Reporter } from "../reporter";
import { messageOf } from "../words";

const makersVersion = "3.248.0";
/** The newest release that conda-forge's `pulumi-core` has. */
const condaVersion = "3.125.0";
const executable = process.platform === "win32" ? "pulumi.exe" : "pulumi";

/** Loaded on first use, since it takes longer than all that a refused command does. */
export function automation() {
    /* eslint-disable-next-line @typescript-eslint/no-require-imports */
    return require("@pulumi/pulumi/automation") as typeof import("@pulumi/pulumi/automation");
}

async function installFromMakers(root: string): Promise<void> {
    // The SDK takes a version only as an instance of its own copy of this class, which it does not export.
    const { SemVer } = createRequire(require.resolve("@pulumi/pulumi"))("semver");
    await automation().PulumiCommand.install({ root, version: new SemVer(makersVersion) });
}

function installFromConda(root: string): void {
    const micromamba = which.sync("micromamba", { nothrow: true });
    if (!micromamba) throw new Error("there is no micromamba on PATH");
    const args = [
        "create",
        "-qy",
        "-p",
        root,
        "--override-channels",
        "-c",
        "conda-forge",
        `pulumi-core=${condaVersion}`,
    ];
    const result = spawnSync(micromamba, args, { encoding: "utf8" });
    if (result.status !== 0) throw new Error(result.error?.message ?? result.stderr);
}

const sources = [
    { name: "Pulumi's installer", folder: `pulumi-${makersVersion}`, install: installFromMakers },
    { name: "conda-forge", folder: `pulumi-${condaVersion}`, install: installFromConda },
];

/** XDG's specification has a path that is not absolute ignored, and `~/cache` is such a one. */
function cacheHome(): string {
    const given = process.env.XDG_CACHE_HOME ?? "";
    if (path.isAbsolute(given)) return given;
    const home = path.isAbsolute(os.homedir()) ? os.homedir() : os.userInfo().homedir;
    return path.join(home, ".cache");
}

/** The path of the `pulumi` program: the one on PATH, else a pinned one that is installed once into a cache. */
export async function findPulumi(reporter: Reporter): Promise<string> {
    const onPath = which.sync(executable, { nothrow: true });
    if (onPath) return path.resolve(onPath);
    const cache = path.join(cacheHome(), "cluster-bootstrap");
    const cached = () => sources.map(({ folder }) => path.join(cache, folder, "bin", executable)).find(fs.existsSync);
    const found = cached();
    if (found) return found;

    let lock;
    try {
        fs.mkdirSync(cache, { recursive: true });
        lock = lockFolder(cache, ".installing", 600_000);
    } catch (error) {
        throw explainDiskError(error, `the cache folder ${cache}, which XDG_CACHE_HOME moves`);
    }
    const reasons: string[] = [];
    try {
        for (const { name, folder, install } of sources) {
            if (cached()) break;
            reporter.note(`Installing Pulumi from ${name} into ${cache}`);
            try {
                // Only a finished installation gets its final name.
                await install(path.join(lock.scratch, folder));
                fs.rmSync(path.join(cache, folder), { recursive: true, force: true });
                fs.renameSync(path.join(lock.scratch, folder), path.join(cache, folder));
            } catch (error) {
                reasons.push(`  - ${name}: ${messageOf(error).trim().split("\n").slice(0, 3).join(" ")}`);
            }
        }
    } finally {
        lock.release();
    }
    const installed = cached();
    if (installed) return installed;
    const remedy = `Install Pulumi ${condaVersion} or later (https://www.pulumi.com/docs/install/) and put it on PATH.`;
    throw new Error(["Pulumi is not on PATH, and could not be installed:", ...reasons, remedy].join("\n"));
}
