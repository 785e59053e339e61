// core/ reads no files, so the build copies the text of agent/ into a module, each file whole and under its name.
const fs = require("node:fs");
const path = require("node:path");

const folder = path.join(__dirname, "../agent");
const names = fs.readdirSync(folder).filter((name) => !name.startsWith("."));
const files = Object.fromEntries(names.sort().map((name) => [name, fs.readFileSync(path.join(folder, name), "utf8")]));

const target = path.join(__dirname, "../core/node/agent.generated.ts");
const source = `export const agentFiles = ${JSON.stringify(files, null, 4)};\n`;
if (!fs.existsSync(target) || fs.readFileSync(target, "utf8") !== source) fs.writeFileSync(target, source);
