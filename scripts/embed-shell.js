// core/ reads no files, so the shell functions that run on nodes are compiled into a module, by name. Comments and
// indentation are dropped because a worker's boot file has to fit in 16 KiB.
const fs = require("node:fs");
const path = require("node:path");

const folder = path.join(__dirname, "../core/node/shell");
const compact = (text) =>
    text
        .split("\n")
        .map((line) => line.trim())
        .filter((line) => line !== "" && (!line.startsWith("#") || line.startsWith("# shellcheck disable")))
        .join("\n")
        .replaceAll(" \\\n", " ")
        .replace(/^(\w+\(\)) \{/, "$1{");

const functions = {};
for (const file of fs.readdirSync(folder).sort()) {
    const text = fs.readFileSync(path.join(folder, file), "utf8");
    for (const [definition, name] of text.matchAll(/^(\w+)\(\) \{\n[^]*?\n\}$/gm)) {
        if (name in functions) throw new Error(`${file} defines ${name} a second time.`);
        functions[name] = compact(definition);
    }
}

const target = `${folder}.generated.ts`;
const source = `export const shellFunctions = ${JSON.stringify(functions, null, 4)};\n`;
if (!fs.existsSync(target) || fs.readFileSync(target, "utf8") !== source) fs.writeFileSync(target, source);
