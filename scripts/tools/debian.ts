import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { toolsFolder } from "./catalog";
import { onPath } from "./locate";
import { run } from "./run";

const quiet = { env: { ...process.env, DEBIAN_FRONTEND: "noninteractive", LC_ALL: "C" } };
const isRoot = () => process.getuid?.() === 0;
let listsAreFresh = false;

/** Container images turn apt's cache off, and then every call spends seconds reading the lists. */
const cache = () => (isRoot() ? ["-o", `Dir::Cache::pkgcache=${path.join(toolsFolder(), ".apt-cache")}`] : []);
const apt = (args: string[], cwd?: string) => run("apt-get", [...cache(), ...args], { ...quiet, cwd });

function prepareApt(): void {
    if (onPath("apt-get").length === 0) throw new Error("there is no apt");
    if (listsAreFresh || !isRoot()) return;
    listsAreFresh = true;
    try {
        apt(["-qq", "update"]);
    } catch {
        // One unreachable source is no reason to stop: a package that is really missing fails later, by name.
    }
}

/** The Debian archive that this machine already uses. */
export function debianArchive(): string {
    prepareApt();
    const uri = apt(["indextargets", "--format", "$(REPO_URI)", "Label: Debian"]).split("\n")[0];
    if (!uri) throw new Error("apt has no Debian source");
    return uri;
}

export function installPackages(packages: string[]): void {
    if (!isRoot()) throw new Error("installing a Debian package needs root");
    prepareApt();
    const policy = "/usr/sbin/policy-rc.d";
    const ours = !existsSync(policy);
    // Exit status 101 tells a package's scripts not to start its service.
    if (ours) writeFileSync(policy, "#!/bin/sh\nexit 101\n", { mode: 0o755 });
    try {
        const options = ["-qq", "--no-install-recommends", "--no-remove", "-o", "DPkg::Lock::Timeout=300"];
        apt(["install", ...options, ...packages]);
    } finally {
        if (ours) rmSync(policy);
    }
}

/** Options that point apt at another Debian release, with all of its state in `folder`. */
function otherSuite(suite: string, folder: string): string[] {
    for (const part of ["lists/partial", "cache"]) mkdirSync(path.join(folder, part), { recursive: true });
    const keyring = "/usr/share/keyrings/debian-archive-keyring.gpg";
    writeFileSync(path.join(folder, "sources.list"), `deb [signed-by=${keyring}] ${debianArchive()} ${suite} main\n`);
    const options = [
        `Dir::Etc::SourceList=${folder}/sources.list`,
        "Dir::Etc::SourceParts=-",
        `Dir::State::Lists=${folder}/lists`,
        `Dir::Cache=${folder}/cache`,
        `Dir::Cache::pkgcache=${folder}/cache/packages`,
    ].flatMap((option) => ["-o", option]);
    apt(["-qq", ...options, "update"]);
    return options;
}

function withMissingDependencies(packages: string[]): string[] {
    const plan = apt(["install", "--simulate", "--no-install-recommends", ...packages]);
    return [...new Set([...packages, ...[...plan.matchAll(/^Inst (\S+)/gm)].map((match) => match[1] ?? "")])];
}

/** Unpacks packages into `folder`. None of their scripts runs, and the machine does not change. */
export function unpackPackages(packages: string[], folder: string, suite?: string): void {
    prepareApt();
    const work = path.join(folder, ".download");
    mkdirSync(work, { recursive: true });
    const wanted = suite ? [...otherSuite(suite, work), ...packages] : withMissingDependencies(packages);
    apt(["-qq", "download", ...wanted], work);
    for (const file of readdirSync(work).filter((name) => name.endsWith(".deb"))) {
        run("dpkg", ["-x", path.join(work, file), folder]);
    }
    rmSync(work, { recursive: true });
}

/** Downloads into `folder` what the Debian 12 at `root` would need to install the packages. */
export function downloadPackages(packages: string[], folder: string, root: string): void {
    const work = path.join(folder, ".download");
    mkdirSync(path.join(folder, "partial"), { recursive: true });
    const places = ["-o", `Dir::State::status=${root}/var/lib/dpkg/status`, "-o", `Dir::Cache::archives=${folder}`];
    const install = ["install", "--download-only", "--no-install-recommends", ...packages];
    apt(["-qq", ...otherSuite("bookworm", work), ...places, ...install]);
    rmSync(work, { recursive: true });
}

/** Writes `<folder>/bin/<name>`, which starts an unpacked program with the libraries unpacked beside it. */
export function writeLauncher(folder: string, name: string): void {
    const home = ["usr/bin", "usr/sbin", "sbin"].find((part) => existsSync(path.join(folder, part, name)));
    // A program that is in bin/ already needs no launcher: only static ones are packaged so.
    if (!home) return;
    const script = [
        "#!/bin/sh",
        'root=$(dirname "$(readlink -f "$0")")/..',
        'export LD_LIBRARY_PATH="$root/usr/lib/$(uname -m)-linux-gnu:$root/lib/$(uname -m)-linux-gnu"',
        'export PYTHONPATH="$root/usr/lib/python3/dist-packages"',
        `exec "$root/${home}/${name}" "$@"`,
    ];
    mkdirSync(path.join(folder, "bin"), { recursive: true });
    writeFileSync(path.join(folder, "bin", name), `${script.join("\n")}\n`, { mode: 0o755 });
}
