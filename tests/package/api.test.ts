// What users depend on. A change to these golden files may add to the API; it must not take away or rename.
import assert from "node:assert/strict";
import path from "node:path";
import { describe, it } from "node:test";
import ts from "typescript";
import manifest from "../../package.json";
import { repository } from "../support/engine";
import { assertGolden } from "../support/golden";
import { sh } from "./support/shell";

const dist = path.join(repository, "dist/");

/** The declarations of every export, and of every type of ours that one of them mentions. */
function declaredApi(types) {
    const entry = path.join(repository, types);
    const program = ts.createProgram([entry], { module: ts.ModuleKind.Node16, skipLibCheck: true, types: [] });
    const checker = program.getTypeChecker();
    const printer = ts.createPrinter({ removeComments: true });
    const resolve = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
    const statementOf = (node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node);
    const ownStatements = (symbol) =>
        (symbol.declarations ?? [])
            .map(statementOf)
            .filter((node) => node.parent && ts.isSourceFile(node.parent) && node.parent.fileName.startsWith(dist));

    const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)));
    const symbols = new Set(exported.map(resolve));
    const follow = (node) => {
        const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
        if (symbol && ownStatements(resolve(symbol)).length > 0) symbols.add(resolve(symbol));
        ts.forEachChild(node, follow);
    };
    for (const symbol of symbols) ownStatements(symbol).forEach(follow);

    const print = (node) =>
        printer.printNode(ts.EmitHint.Unspecified, node, node.parent).replace(/^(export )?(declare )?/, "");
    const declarations = [...symbols]
        .sort((a, b) => (a.name < b.name ? -1 : 1))
        .flatMap((symbol) => ownStatements(symbol).map(print));
    return { names: exported.map(({ name }) => name).sort(), declarations };
}

async function linesOf(entry) {
    const { names, declarations } = declaredApi(manifest.exports[entry].types);
    const file = entry === "." ? "./" : manifest.exports[entry].default;
    const values = JSON.parse(
        await sh(`node -p 'JSON.stringify(Object.keys(require("${file}")))'`, { cwd: repository }),
    );
    assert.deepEqual(
        values.filter((name) => !names.includes(name)),
        [],
        "every value has a type",
    );
    return [...names.map((name) => `export ${values.includes(name) ? "" : "type "}${name}`), "", ...declarations];
}

/** The first column of a section of `--help`. Descriptions may be reworded freely. */
function column(help, title) {
    const section = help.split("\n\n").find((text) => text.startsWith(`${title}:\n`)) ?? "";
    return [...section.matchAll(/^ {2}(\S.*?)(?: {2,}|$)/gm)].map(([, term]) => term);
}

describe("the public API", () => {
    it("has these exports and types", async () => {
        const lines = [
            ...Object.keys(manifest.exports).map((entry) => `entry ${entry}`),
            ...Object.keys(manifest.bin).map((name) => `program ${name}`),
            ...(await linesOf(".")),
        ];
        assertGolden("tests/package/golden/api.txt", `${lines.join("\n")}\n`);
    });

    it("has these operations", async () => {
        assertGolden("tests/package/golden/operations.txt", `${(await linesOf("./operations")).join("\n")}\n`);
    });

    it("has these commands and flags", async () => {
        const help = (command) => sh(`node dist/cli/main.js ${command} --help`, { cwd: repository });
        const commands = column(await help(""), "Commands").map((term) => term.split(" ")[0]);
        const lines = [];
        for (const command of ["", ...commands.filter((name) => name !== "help")]) {
            const text = await help(command);
            lines.push(text.split("\n")[0], ...column(text, "Options").map((flag) => `    ${flag}`));
        }
        assertGolden("tests/package/golden/command.txt", `${lines.join("\n")}\n`);
    });
});
