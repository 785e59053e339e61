// The last step of the build. Finding and compiling some 300 modules takes most of a short command's time, so
// dist/cli/main.js becomes one file. The library and the plugin stay as the compiler wrote them.
const fs = require("node:fs");
const path = require("node:path");
const { buildSync } = require("esbuild");

const root = path.resolve(__dirname, "..");
const outfile = path.join(root, "dist/cli/main.js");

/** Every command needs these. The others load on demand, and Pulumi's SDK must be the user's own copy. */
const included = ["commander", "smol-toml", "yaml", "zod"];
const { dependencies, peerDependencies } = require("../package.json");
const packages = Object.keys({ ...dependencies, ...peerDependencies });

const notices = included.map((name) => {
    const licence = fs.readFileSync(path.join(root, "node_modules", name, "LICENSE"), "utf8");
    return `/*! ${name}\n\n${licence}*/`;
});

const [{ contents }] = buildSync({
    absWorkingDir: root,
    entryPoints: ["cli/main.ts"],
    outfile,
    write: false,
    bundle: true,
    platform: "node",
    target: "node20",
    preserveSymlinks: true,
    external: packages.filter((name) => !included.includes(name)),
    footer: { js: notices.join("\n") },
}).outputFiles;

// A command that starts meanwhile must not see half a file.
fs.writeFileSync(`${outfile}.${process.pid}`, contents, { mode: 0o755 });
fs.renameSync(`${outfile}.${process.pid}`, outfile);
