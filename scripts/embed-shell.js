// core/ reads no files, so the shell programs that run on nodes are compiled into a module. Comments and
// indentation are dropped because a worker's boot file has to fit in 16 KiB.
const fs = require("node:fs");
const path = require("node:path");

const folder = path.join(__dirname, "../core/node/shell");
const compact = (text) =>
    text
        .split("\n")
        .map((line) => line.trim())
        .filter((line) => line !== "" && (!line.startsWith("#") || line.startsWith("# shellcheck disable")))
        .join("\n");

const parts = fs
    .readdirSync(folder)
    .filter((file) => file.endsWith(".sh"))
    .sort()
    .map((file) => [path.basename(file, ".sh"), compact(fs.readFileSync(path.join(folder, file), "utf8"))]);

fs.writeFileSync(
    `${folder}.generated.ts`,
    `export const shell = ${JSON.stringify(Object.fromEntries(parts), null, 4)};\n`,
);
