import type { Problem } from "../core/problems";
import { maskSettings } from "../core/settings";
import { argumentSchema } from "../core/settings/schema";
import { memberOf, type Schema, traitsOf } from "../core/settings/traits";
import type { ClusterDescription } from "../core/settings/types";
import { isMap, pathText, valueAt, type Data, type Path } from "./data";

/** The paths of the arguments that hold a secret: those that masking changes. */
export function secretPaths(args: Partial<ClusterDescription>): Path[] {
    const differences = (value: unknown, masked: unknown, path: Path): Path[] => {
        if (typeof value !== "object" || value === null) return value === masked ? [] : [path];
        const members: [string | number, unknown][] = Array.isArray(value)
            ? [...value.entries()]
            : Object.entries(value);
        return members.flatMap(([key, member]) => differences(member, valueAt(masked, [key]), [...path, key]));
    };
    return differences(args, maskSettings(args), []);
}

/** `pki.existing.clusterCa.key` becomes `clusterCaKey`. */
function configKey(path: Path, taken: Set<string>): string {
    const words = pathText(path)
        .replace(/^pki\.existing\./, "")
        .split(/[^a-zA-Z0-9]+/)
        .filter(Boolean);
    let key = words.map((word, index) => (index ? word.charAt(0).toUpperCase() + word.slice(1) : word)).join("");
    while (taken.has(key)) key += "_";
    taken.add(key);
    return key;
}

function takesOutput(path: Path): boolean {
    return traitsOf(path.reduce<Schema | undefined>(memberOf, argumentSchema)).output === true;
}

function quoted(text: string): string {
    if (!text.includes("\n") || text.includes("\r")) return JSON.stringify(text);
    return `\`${text.replace(/[\\`]|\$\{/g, "\\$&")}\``;
}

/** `expressions` holds code that stands in for the values at some paths. */
function literal(value: unknown, path: Path, expressions: Map<string, string>): string {
    const expression = expressions.get(JSON.stringify(path));
    if (expression) return expression;
    if (!Array.isArray(value) && !isMap(value)) return typeof value === "string" ? quoted(value) : String(value);
    const [open, close, pad] = Array.isArray(value) ? ["[", "]", ""] : ["{", "}", " "];
    const members = Array.isArray(value)
        ? value.map((item, index) => literal(item, [...path, index], expressions))
        : Object.entries(value).map(
              ([key, item]) =>
                  `${/^[a-z_]\w*$/i.test(key) ? key : JSON.stringify(key)}: ${literal(item, [...path, key], expressions)}`,
          );
    if (members.length === 0) return open + close;
    const line = open + pad + members.join(", ") + pad + close;
    if (path.length > 0 && line.length <= 80 && !line.includes("\n")) return line;
    const indent = "    ".repeat(path.length);
    return `${open}\n${members.map((member) => `${indent}    ${member},\n`).join("")}${indent}${close}`;
}

export interface ProgramOptions {
    /** Required arguments that no input gives. The program takes them from its configuration. */
    missing: ("clusterName" | "apiServers" | "etcdServers")[];
    /** A shell word for the key file that an argument was loaded from, if it was. */
    fileOf(argument: string): string | undefined;
}

/** A Pulumi program for these arguments. It holds no secret: each comes from the stack's configuration. */
export function writeProgram(
    args: Partial<ClusterDescription>,
    { missing, fileOf }: ProgramOptions,
): { text: string; warnings: Problem[] } {
    const expressions = new Map<string, string>();
    const taken = new Set<string>(missing);
    const commands: string[] = [];
    const warnings: Problem[] = [];
    for (const key of missing) {
        const isList = key !== "clusterName";
        expressions.set(JSON.stringify([key]), `config.${isList ? "requireObject<string[]>" : "require"}("${key}")`);
        commands.push(isList ? `pulumi config set --path '${key}[0]' HOST` : `pulumi config set ${key} NAME`);
    }
    for (const path of secretPaths(args)) {
        const key = configKey(path, taken);
        // An encryption key is only a part of its file.
        const file = path.includes("encryptionKeys") ? undefined : fileOf(pathText(path));
        const command = `pulumi config set --secret ${key}${file ? ` < ${file}` : ""}`;
        expressions.set(JSON.stringify(path), `config.${takesOutput(path) ? "requireSecret" : "require"}("${key}")`);
        commands.push(command);
        warnings.push({
            path: pathText(path),
            message: `This secret is not printed. The program takes it from the stack's configuration: run \`${command}\`.`,
        });
    }
    const all: Data = { ...Object.fromEntries(missing.map((key) => [key, undefined])), ...args };
    const configured = commands.length > 0;
    const lines = [
        ...(configured ? ['import * as pulumi from "@pulumi/pulumi";'] : []),
        'import { ClusterBootstrap } from "cluster-bootstrap";',
        "",
        ...(configured
            ? [
                  "// Set these before `pulumi up`:",
                  ...commands.map((command) => `//   ${command.replace(/[\n\r\u2028\u2029]/g, "?")}`),
                  "const config = new pulumi.Config();",
                  "",
              ]
            : []),
        `const cluster = new ClusterBootstrap(${quoted(args.clusterName ?? "cluster")}, ${literal(all, [], expressions)});`,
        "",
        "export const kubeconfig = cluster.kubeconfig;",
        "export const server = cluster.serverAdmin;",
    ];
    return { text: `${lines.join("\n")}\n`, warnings };
}
