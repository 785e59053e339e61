// The linter's rule for which folder may import which. It judges the file that a path leads to, however the path is
// spelt and whether it stands in `import`, `export`, `import()` or `require()`.
const path = require("node:path");

const root = path.resolve(__dirname, "../..");

/** The files right inside core/, which are helpers. They count as one layer with these folders. */
const base = ["core", "core/network", "core/arguments", "core/settings"];
const subjects = [
    "releases",
    "pki",
    "patches",
    "static-pod",
    "etcd",
    "control-plane",
    "kubelet",
    "addons",
    "joining",
    "kubeadm",
];
const aboveSubjects = [
    "node",
    "boot",
    "changes",
    "assets",
    "artifacts",
    "validate",
    "deployment",
    "planner",
    "report",
    "rollout",
];
const core = [...base, ...[...subjects, ...aboveSubjects].map((name) => `core/${name}`)];

/** Each folder of core/ may import the base, and those before it. So no two subjects can import each other. */
const mayImport = {
    ...Object.fromEntries(core.map((name, index) => [name, core.slice(0, Math.max(index, base.length))])),
    formats: core,
    storage: core,
    api: core,
    components: [...core, "storage", "api"],
    provider: [...core, "components"],
    operations: [...core, "formats", "storage", "api", "components", "provider", "index"],
    cli: [...core, "formats", "storage", "api", "components", "provider", "operations", "index"],
    index: [...core, "formats", "storage", "api", "components", "operations"],
};

/** Files of the package that are no code. */
const data = /\.json$/;

function layerOf(file) {
    const [first, second, ...rest] = path.relative(root, file).split(path.sep);
    if (first !== "core") return first.replace(/\.ts$/, "") || "index";
    const folder = `core/${second}`;
    return rest.length > 0 || core.includes(folder) ? folder : "core";
}

module.exports = {
    meta: {
        type: "problem",
        schema: [],
        messages: {
            forbidden: "{{from}} may not import {{to}}: see docs/architecture.md.",
            unplaced: "{{from}} has no place among the layers. Give it one in scripts/lint/layers.js.",
        },
    },
    create(context) {
        const from = layerOf(context.filename);
        if (!mayImport[from])
            return { Program: (node) => context.report({ node, messageId: "unplaced", data: { from } }) };
        function check(node) {
            const name = node?.value;
            if (typeof name !== "string" || !name.startsWith(".") || data.test(name)) return;
            const to = layerOf(path.resolve(path.dirname(context.filename), name));
            if (to === from || mayImport[from].includes(to)) return;
            context.report({ node, messageId: "forbidden", data: { from, to } });
        }
        return {
            "ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration, TSImportType": (node) =>
                check(node.source),
            "CallExpression[callee.name='require']": (node) => check(node.arguments[0]),
        };
    },
};
