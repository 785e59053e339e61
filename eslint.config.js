const js = require("@eslint/js");
const globals = require("globals");
const typescript = require("typescript-eslint");

const forbid = (start, names) => ({
    regex: `^${start}(${names.join("|")})(/|$)`,
    message: "This layer may not import that one: see docs/architecture.md.",
});
const folders = (...names) => forbid("(\\.\\./)+", names);
const siblings = (...names) => forbid("\\./", names);
const pulumi = { group: ["@pulumi/*"], allowTypeImports: true, message: "This layer has no Pulumi at run time." };
const outsideWorld = {
    regex: "^(node:)?(fs|child_process|os|net|http|https|dns|process)(/|$)",
    message: "core/ works on plain data: it has no disk, network or environment.",
};
const layer = (files, ...patterns) => ({
    files,
    rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] },
});
/** Each folder of core/ may import those before it, and the files beside them. */
const core = [
    ...["network", "arguments", "settings"],
    ...["releases", "pki", "static-pod", "etcd", "control-plane", "kubelet", "addons", "joining", "kubeadm"],
    ...["node", "boot", "changes", "assets", "validate", "deployment", "report", "rollout", "planner"],
];
const outsideCore = ["components", "formats", "storage", "operations", "provider", "cli"];
const coreLayer = (files, above) => layer(files, above, folders(...outsideCore), pulumi, outsideWorld);
const clock = "core/ has no clock: take the time as a parameter.";

module.exports = typescript.config(
    { ignores: ["dist", ".tools", "**/*.generated.ts", "**/fixtures/"] },
    js.configs.recommended,
    typescript.configs.recommended,
    { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error" } },
    { files: ["**/*.js"], rules: { "@typescript-eslint/no-require-imports": "off" } },
    layer(["index.ts"], siblings("cli", "provider")),
    coreLayer(["core/*.ts"], siblings(...core.slice(core.indexOf("releases")))),
    ...core.slice(0, -1).map((name, index) => coreLayer([`core/${name}/**`], folders(...core.slice(index + 1)))),
    layer(["core/planner/**"], folders(...outsideCore), pulumi, outsideWorld),
    layer(["formats/**"], folders("components", "storage", "operations", "provider", "cli"), pulumi),
    layer(["storage/**"], folders("components", "formats", "operations", "provider", "cli"), pulumi),
    layer(["components/**"], folders("formats", "operations", "provider", "cli")),
    layer(["provider/**"], folders("formats", "storage", "operations", "cli")),
    layer(["operations/**"], folders("cli")),
    {
        files: ["core/**"],
        rules: {
            "no-restricted-syntax": [
                "error",
                { selector: "NewExpression[callee.name='Date'][arguments.length=0]", message: clock },
                { selector: "MemberExpression[object.name='Date'][property.name='now']", message: clock },
            ],
        },
    },
);
