// What a built checkout offers, as one fact a line. It uses only what users can reach, so it works on any release.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import ts from "typescript";
import { contentsOf, scratchFolder } from "../support/folders";
import { scriptIn } from "../support/rendered";
import { noExtraAuthorities, tool } from "../support/tools";
import { fixture } from "./stored";

const readJson = (...parts: string[]) => JSON.parse(fs.readFileSync(path.join(...parts), "utf8"));
const descriptions = readJson(fixture("descriptions.json"));

function command(checkout: string, args: string[], cwd = checkout, env = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("PULUMI_"));
    return execFileSync(process.execPath, [path.join(checkout, "dist/cli/main.js"), ...args], {
        cwd,
        env: { ...Object.fromEntries(inherited), ...noExtraAuthorities, ...env },
        encoding: "utf8",
        stdio: "pipe",
    });
}

function folderWith(description: object) {
    const folder = scratchFolder();
    fs.writeFileSync(path.join(folder, "cluster.yaml"), JSON.stringify(description));
    return folder;
}

function exported(checkout: string): string[] {
    const manifest = readJson(checkout, "package.json");
    const library = createRequire(path.join(checkout, "package.json"))(manifest.name);
    const components = Object.entries(readJson(checkout, "provider/schema.json").resources);
    return [
        ...Object.keys(manifest.exports).map((entry) => `entry ${entry}`),
        ...Object.entries(manifest.bin).map(([name, file]) => `program ${name} is ${file}`),
        ...Object.entries(library).flatMap(([name, value]) => [
            `value ${name}`,
            ...Object.entries(typeof value === "object" ? value : {}).map(([key, item]) => `${name}.${key} = ${item}`),
        ]),
        ...components.flatMap(([token, { inputProperties, properties }]) => [
            ...Object.keys(inputProperties).map((name) => `${token} takes ${name}`),
            ...Object.keys(properties).map((name) => `${token} gives ${name}`),
        ]),
    ];
}

/** Each member of a union is a fact of its own, so that a type may grow. */
function types(checkout: string): string[] {
    const entry = path.join(checkout, readJson(checkout, "package.json").types);
    const program = ts.createProgram([entry], { module: ts.ModuleKind.Node16, strict: true, types: [] });
    const checker = program.getTypeChecker();
    const isOurs = (symbol) => symbol.declarations?.[0]?.getSourceFile().fileName.startsWith(path.dirname(entry));
    const membersOf = (name, type) =>
        (type.isUnion() ? type.types : [type]).map(
            (member) => `${name}: ${checker.typeToString(member, undefined, ts.TypeFormatFlags.NoTruncation)}`,
        );

    return checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry))).flatMap((alias) => {
        const symbol = alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
        const [type, value] = [checker.getDeclaredTypeOfSymbol(symbol), checker.getTypeOfSymbol(symbol)];
        const fields = type.getProperties().filter(isOurs);
        const signatures = [...value.getCallSignatures(), ...value.getConstructSignatures()];
        return [
            `type ${alias.name}`,
            ...fields.flatMap((field) => membersOf(`${alias.name}.${field.name}`, checker.getTypeOfSymbol(field))),
            ...signatures.flatMap((signature) => [
                ...signature.parameters.flatMap((parameter, at) =>
                    membersOf(`${alias.name}(${at + 1})`, checker.getTypeOfSymbol(parameter)),
                ),
                ...membersOf(`${alias.name} returns`, signature.getReturnType()),
            ]),
        ];
    });
}

/** The entries of a section of `--help`, each on one line. */
function entries(help: string, title: string): string[] {
    const section = help.split("\n\n").find((text) => text.startsWith(`${title}:\n`)) ?? "";
    return section
        .replace(/\n {3,}/g, " ")
        .split("\n  ")
        .slice(1);
}

function commands(checkout: string): string[] {
    const names = entries(command(checkout, ["--help"]), "Commands").map((entry) => entry.split(" ")[0]);
    return names
        .filter((name) => name !== "help")
        .flatMap((name) => {
            const help = command(checkout, [name, "--help"]);
            const operands = help.split("\n")[0].match(/[<[](?!options)\S+/g) ?? [];
            return [
                ...operands.flatMap((operand, at) => [
                    `${name} takes operand ${at + 1}`,
                    ...(operand.includes("...") ? [`${name} repeats operand ${at + 1}`] : []),
                    ...(operand.startsWith("[") ? [`${name} runs without operand ${at + 1}`] : []),
                ]),
                ...entries(help, "Options").flatMap((entry) => {
                    const [term] = entry.split("  ");
                    const flags = term.match(/(?<!\S)-[\w-]+/g);
                    const choices = /choices: ([^)]*)/.exec(entry)?.[1].match(/"\w+"/g) ?? [];
                    const preset = /\(default: ("[^"]*")\)/.exec(entry)?.slice(1) ?? [];
                    return [
                        ...flags.map((flag) => `${name} ${flag}${term.includes("<") ? " VALUE" : ""}`),
                        ...choices.map((choice) => `${name} ${flags.at(-1)} ${choice}`),
                        ...preset.map((value) => `${name} ${flags.at(-1)} defaults to ${value}`),
                    ];
                }),
            ];
        });
}

function leaves(value, at: string): string[] {
    if (value?.constructor !== Object) return [`${at} = ${JSON.stringify(value)}`];
    return Object.entries(value).flatMap(([key, item]) => leaves(item, at === "" ? key : `${at}.${key}`));
}

function defaults(checkout: string): string[] {
    return Object.entries(descriptions).flatMap(([name, description]) => {
        const { settings } = JSON.parse(
            command(checkout, ["check", "cluster.yaml", "--json"], folderWith(description)),
        );
        return leaves(settings, "").map((line) => `${name}: ${line}`);
    });
}

/** Also the default releases of what a node downloads, which only its script shows. */
function assets(checkout: string): string[] {
    const runtime = { enabled: ["runc", "crun", "youki"] };
    const install = { checksums: { "crun-amd64": "a".repeat(64), "youki-amd64": "b".repeat(64) } };
    const folder = folderWith({ ...descriptions.everything, runtime, install });
    command(checkout, ["up", "cluster.yaml", "--yes"], folder, {
        PATH: [path.dirname(tool("pulumi")), process.env.PATH].join(path.delimiter),
        PULUMI_HOME: scratchFolder(),
        PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    });
    const files = contentsOf(path.join(folder, "assets"));
    const releases = scriptIn(files["nodes/worker-1/install.sh"]).matchAll(
        /([\w-]+\/[\w-]+)\/releases\/download\/([^/]+)/g,
    );
    return [...Object.keys(files), ...[...releases].map(([, project, tag]) => `download ${project} ${tag}`)];
}

/** By the name of the fixture, which is `NAME.txt`. */
export const surfaces = { exports: exported, types, commands, defaults, assets };
