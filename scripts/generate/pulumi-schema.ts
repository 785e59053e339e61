// The schema from which Pulumi generates the package's SDKs for other languages.
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Analyzer } from "@pulumi/pulumi/provider/experimental/analyzer";
import { generateSchema } from "@pulumi/pulumi/provider/experimental/schema";
import { declaredArguments, declaredOutputs, root, saysSecret, secretArguments } from "./declarations";

/** Pulumi's analyser has no notation for secrets. Those of arguments are in the schema, those of outputs in comments. */
function markSecrets(schema: ReturnType<typeof generateSchema>): void {
    const patterns = secretArguments();
    const secrets = [
        ...declaredArguments().filter(({ pattern }) => patterns.includes(pattern)),
        ...declaredOutputs().filter(({ doc }) => saysSecret(doc)),
    ];
    const [component] = Object.values(schema.resources);
    for (const { member = "" } of secrets) {
        const [owner = "", key = ""] = member.split(".");
        const properties =
            { ClusterBootstrapArgs: component?.inputProperties, ClusterBootstrap: component?.properties }[owner] ??
            schema.types[`${schema.name}:index:${owner}`]?.properties;
        if (!properties?.[key]) throw new Error(`${member} is secret, but Pulumi's schema does not have it.`);
        Object.assign(properties[key], { secret: true });
    }
}

/** The analyser's only word for a free value is the one type that our source does without, so it reads a copy. */
function analyse(name: string) {
    const copy = mkdtempSync(join(tmpdir(), "pulumi-schema-"));
    try {
        const { include } = JSON.parse(readFileSync(join(root, "tsconfig.json"), "utf8")) as { include: string[] };
        for (const entry of ["package.json", "tsconfig.json", ...include]) {
            cpSync(join(root, entry), join(copy, entry), { recursive: true });
        }
        symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));
        const file = join(copy, "core/arguments/network.ts");
        writeFileSync(file, readFileSync(file, "utf8").replace(/(?<=type FreeForm = ).*/, "any;"));
        // The other components take a ClusterBootstrap of the same process, which another language cannot pass.
        return new Analyzer(copy, name, { name, main: "index.ts" }, new Set(["ClusterBootstrap"])).analyze();
    } finally {
        rmSync(copy, { recursive: true });
    }
}

export function pulumiSchema(): string {
    const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    const { name, version, description, license, keywords } = manifest;
    const { components, typeDefinitions, dependencies } = analyse(name);
    const schema = generateSchema(name, version, description, components, typeDefinitions, dependencies);
    markSecrets(schema);
    return `${JSON.stringify({ ...schema, license, keywords }, null, 2)}\n`;
}
