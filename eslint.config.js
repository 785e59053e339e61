const js = require("@eslint/js");
const globals = require("globals");
const typescript = require("typescript-eslint");
const layers = require("./scripts/lint/layers");

const pulumi = { group: ["@pulumi/*"], allowTypeImports: true, message: "This layer has no Pulumi at run time." };
const plainData = "core/ works on plain data: it has no disk, network or environment.";
const outsideWorld = {
    regex: "^(node:)?(fs|child_process|os|net|tls|http|https|dns|process)(/|$)",
    message: plainData,
};
const without = (...patterns) => ({ "@typescript-eslint/no-restricted-imports": ["error", { patterns }] });
const clock = "core/ has no clock: take the time as a parameter.";

module.exports = typescript.config(
    { ignores: ["dist", ".tools", "**/*.generated.ts", "**/fixtures/"] },
    js.configs.recommended,
    typescript.configs.recommended,
    { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error" } },
    { files: ["**/*.js"], rules: { "@typescript-eslint/no-require-imports": "off" } },
    {
        files: ["index.ts", "{core,formats,storage,api,components,operations,provider,cli}/**/*.ts"],
        plugins: { local: { rules: { layers } } },
        rules: { "local/layers": "error" },
    },
    { files: ["formats/**", "storage/**", "api/**"], rules: without(pulumi) },
    {
        files: ["core/**"],
        rules: {
            ...without(pulumi, outsideWorld),
            "no-restricted-globals": ["error", ...["process", "fetch"].map((name) => ({ name, message: plainData }))],
            "no-restricted-syntax": [
                "error",
                { selector: "NewExpression[callee.name='Date'][arguments.length=0]", message: clock },
                { selector: "MemberExpression[object.name='Date'][property.name='now']", message: clock },
            ],
        },
    },
);
