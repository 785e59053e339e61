const js = require("@eslint/js");
const globals = require("globals");
const typescript = require("typescript-eslint");

const folders = (...names) => ({
    regex: `^\\.\\.?/(\\.\\./)*(${names.join("|")})(/|$)`,
    message: "This layer may not import that one: see docs/architecture.md.",
});
const pulumi = { group: ["@pulumi/*"], allowTypeImports: true, message: "This layer has no Pulumi at run time." };
const outsideWorld = {
    regex: "^(node:)?(fs|child_process|os|net|http|https|dns|process)(/|$)",
    message: "core/ works on plain data: it has no disk, network or environment.",
};
const layer = (files, ...patterns) => ({
    files,
    rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] },
});
const clock = "core/ has no clock: take the time as a parameter.";

module.exports = typescript.config(
    { ignores: ["dist", ".tools", "**/*.generated.ts", "**/fixtures/"] },
    js.configs.recommended,
    typescript.configs.recommended,
    { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error" } },
    { files: ["**/*.js"], rules: { "@typescript-eslint/no-require-imports": "off" } },
    layer(["index.ts"], folders("cli", "provider")),
    layer(["components/**"], folders("formats", "provider", "cli")),
    layer(["core/**"], folders("components", "formats", "provider", "cli"), pulumi, outsideWorld),
    layer(["formats/**"], folders("components", "provider", "cli"), pulumi),
    layer(["provider/**"], folders("formats", "cli")),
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
