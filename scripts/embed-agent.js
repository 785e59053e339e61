// core/ reads no files, so the build copies the text of agent/ into a module, each file whole and under its name.
const fs = require("node:fs");
const path = require("node:path");

function exported(name, folder) {
    const inFolder = (file = "") => path.join(__dirname, "..", folder, file);
    const names = fs.readdirSync(inFolder()).filter((file) => /^(run|.*\.sh)$/.test(file));
    const files = Object.fromEntries(names.sort().map((file) => [file, fs.readFileSync(inFolder(file), "utf8")]));
    return `export const ${name} = ${JSON.stringify(files, null, 4)};\n`;
}

const target = path.join(__dirname, "../core/node/agent.generated.ts");
const source = exported("agentFiles", "agent") + exported("visitFiles", "agent/visits");
if (!fs.existsSync(target) || fs.readFileSync(target, "utf8") !== source) fs.writeFileSync(target, source);
