// The schema from which Pulumi generates the package's SDKs for other languages.
import { readFileSync } from "node:fs";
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

export function pulumiSchema(): string {
    const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    const { name, version, description, license, keywords } = manifest;
    // The other components take a ClusterBootstrap of the same process, which another language cannot pass.
    const analyzer = new Analyzer(root, name, { name, main: "index.ts" }, new Set(["ClusterBootstrap"]));
    const { components, typeDefinitions, dependencies } = analyzer.analyze();
    const schema = generateSchema(name, version, description, components, typeDefinitions, dependencies);
    markSecrets(schema);
    return `${JSON.stringify({ ...schema, license, keywords }, null, 2)}\n`;
}
