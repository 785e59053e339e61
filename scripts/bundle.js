// The last step of the build. Finding and compiling hundreds of modules would take most of a short run's time, so each
// entry point of the package becomes one file. The rest of dist/ holds the types, and modules for the tests.
const fs = require("node:fs");
const path = require("node:path");
const { buildSync } = require("esbuild");
const { dependencies, peerDependencies } = require("../package.json");

const root = path.resolve(__dirname, "..");
const entries = ["index", "operations/index", "cli/main", "provider/server", "provider/construct-host"];

/** The dependencies that are copied in. package.json pins each, so that an audit judges the version that runs. */
const bundled = [
    // Each is some 70 to 90 modules, and takes as long to load as a third of `check`.
    ...["zod", "yaml", "@peculiar/asn1-x509"],
    // What the last of those needs.
    ...["@peculiar/asn1-schema", "@peculiar/utils", "asn1js", "pvtsutils", "pvutils", "tslib"],
    // An ES module, which Node cannot `require` before 20.19.
    "@exodus/bytes",
];

function licenceOf(folder) {
    const file = fs.readdirSync(path.join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
    if (!file) throw new Error(`${folder} has no licence to pass on.`);
    return `/*! ${folder}\n\n${fs.readFileSync(path.join(root, folder, file), "utf8")}*/\n`;
}

/** Other dependencies stay outside, so that a user's update reaches them. Pulumi's SDK must be the user's own copy. */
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
        external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !bundled.includes(name)),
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

module.exports = { bundle, bundled };
