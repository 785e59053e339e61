// The last step of the build. Finding and compiling some 300 modules would take most of a short run's time, so each
// entry point of the package becomes one file. The rest of dist/ holds the types, and modules for the tests.
const fs = require("node:fs");
const path = require("node:path");
const { buildSync } = require("esbuild");
const { dependencies, peerDependencies } = require("../package.json");

const root = path.resolve(__dirname, "..");
const entries = ["index", "cli/main", "provider/server", "provider/construct-host"];

function licenceOf(folder) {
    const file = fs.readdirSync(path.join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
    if (!file) throw new Error(`${folder} has no licence to pass on.`);
    return `/*! ${folder}\n\n${fs.readFileSync(path.join(root, folder, file), "utf8")}*/\n`;
}

/** Declared dependencies stay outside: they load on demand, and Pulumi's SDK must be the user's own copy. */
function bundle(entry, outfile) {
    const { outputFiles, metafile } = buildSync({
        absWorkingDir: root,
        entryPoints: [entry],
        outfile,
        write: false,
        metafile: true,
        bundle: true,
        platform: "node",
        target: "node20",
        // Only ES modules can be trimmed to what is used.
        mainFields: ["module", "main"],
        preserveSymlinks: true,
        external: Object.keys({ ...dependencies, ...peerDependencies }),
    });
    const included = Object.keys(metafile.inputs).flatMap(
        (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
    );
    const text = outputFiles[0].text + [...new Set(included)].map(licenceOf).join("");

    // A program that starts meanwhile must not see half a file.
    fs.writeFileSync(`${outfile}.${process.pid}`, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
    fs.renameSync(`${outfile}.${process.pid}`, outfile);
}

if (require.main === module) for (const entry of entries) bundle(`${entry}.ts`, path.join(root, `dist/${entry}.js`));

module.exports = { bundle };
