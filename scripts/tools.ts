// Installs the programs that the tests need: `npm run tools`, or `npm run tools -- pulumi etcd` for some of them.
// `--without-lab` leaves out those that only the lab and the slow tests need.
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type Bundle, bundles, type Source, toolsFolder } from "./tools/catalog";
import { downloadPackages, installPackages, unpackPackages, writeLauncher } from "./tools/debian";
import { bundleFolder, completionMark, isPresent, onPath } from "./tools/locate";
import { withLock } from "./tools/lock";
import { buildMachine } from "./tools/machine";
import { run } from "./tools/run";

function installFrom(source: Source, bundle: Bundle): void {
    if (source.kind === "apt") return installPackages(source.packages);
    const folder = bundleFolder(bundle);
    // An interrupted build of the machine may have left /dev or /proc mounted in it.
    run("rm", ["-rf", ...(source.kind === "machine" ? ["--one-file-system"] : []), folder]);
    if (source.kind === "installer") {
        const script = run("curl", ["-fsSL", "--connect-timeout", "5", source.url]);
        mkdirSync(folder);
        run("sh", ["-c", script, "installer", ...source.args(folder)]);
    } else if (source.kind === "conda") {
        if (onPath("micromamba").length === 0) throw new Error("there is no micromamba");
        run("micromamba", [
            "create",
            "-qy",
            "-p",
            folder,
            "--override-channels",
            "-c",
            "conda-forge",
            ...source.packages,
        ]);
    } else if (source.kind === "machine") {
        buildMachine(folder, source.suite);
    } else if (source.kind === "machine-packages") {
        downloadPackages(source.packages, folder, path.join(toolsFolder(), "machine-12/root"));
    } else {
        unpackPackages(source.packages, folder, source.suite);
        if (!bundle.files) for (const name of Object.keys(bundle.programs)) writeLauncher(folder, name);
    }
    writeFileSync(completionMark(bundle), "");
}

/** Returns why each source failed, or nothing once one has worked. */
function install(bundle: Bundle): string[] {
    const reasons: string[] = [];
    for (const source of bundle.sources) {
        const started = Date.now();
        try {
            installFrom(source, bundle);
            if (!isPresent(bundle)) throw new Error("it does not hold every program");
            console.log(`installed ${bundle.id} (${source.kind}, ${Math.round((Date.now() - started) / 1000)} s)`);
            return [];
        } catch (error) {
            reasons.push(`${source.kind}: ${(error as Error).message}`);
        }
    }
    return reasons;
}

async function main(args: string[]): Promise<void> {
    const names = args.filter((argument) => argument !== "--without-lab");
    const needed = (bundle: Bundle) => !bundle.onRequest && !(bundle.labOnly && args.includes("--without-lab"));
    const offers = (bundle: Bundle, name: string) =>
        bundle.id === name || (!bundle.onRequest && name in bundle.programs);
    const unknown = names.filter((name) => !bundles.some((bundle) => offers(bundle, name)));
    if (unknown.length > 0) {
        console.error(`Unknown: ${unknown.join(", ")}. Choose from ${bundles.map(({ id }) => id).join(", ")}.`);
        process.exitCode = 2;
        return;
    }
    const wanted = bundles.filter((bundle) =>
        names.length === 0 ? needed(bundle) : names.some((name) => offers(bundle, name)),
    );
    for (const bundle of wanted.filter((bundle) => !isPresent(bundle))) {
        const reasons = await withLock(path.join(toolsFolder(), ".lock"), () =>
            isPresent(bundle) ? [] : install(bundle),
        );
        if (reasons.length === 0) continue;
        const programs = Object.keys(bundle.programs).join(", ");
        const remedy = bundle.ownCopyOnly ? "Tests that need it are skipped" : `Put ${programs} on PATH yourself`;
        console.error(`Could not install ${bundle.id}. ${remedy}.`);
        for (const reason of reasons) console.error(`  ${reason.replaceAll("\n", "\n    ")}`);
        process.exitCode = 1;
    }
}

void main(process.argv.slice(2));
