// The official host reports the plugin of every package below a program's folder, whether the program uses it or not.
// It follows links, and reads every folder. This reads only those in which npm and pnpm put packages.
const fs = require("node:fs");
const path = require("node:path");

const inside = (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => path.join(folder, name)) : []);

function installedPlugins(program) {
    const found = new Map();
    const visited = new Set();
    function visit(entry) {
        if (!fs.statSync(entry, { throwIfNoEntry: false })?.isDirectory()) return;
        const folder = fs.realpathSync.native(entry);
        if (visited.has(folder)) return;
        visited.add(folder);
        if (/^(@.*|\.pnpm)$/.test(path.basename(entry))) return inside(folder).forEach(visit);

        const manifest = path.join(folder, "package.json");
        const { name, version, pulumi } = fs.existsSync(manifest) ? JSON.parse(fs.readFileSync(manifest, "utf8")) : {};
        if (pulumi?.resource && entry !== program) {
            const plugin = { name: name.replace("@pulumi/", ""), version, ...pulumi };
            found.set(`${plugin.name} ${plugin.version}`, plugin);
        }
        inside(path.join(folder, "node_modules")).forEach(visit);
    }
    visit(program);
    return [...found.values()];
}

module.exports = { installedPlugins };
