// The schema from which Pulumi generates the package's SDKs for other languages.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Analyzer } from "@pulumi/pulumi/provider/experimental/analyzer";
import { generateSchema } from "@pulumi/pulumi/provider/experimental/schema";
import { root } from "./declarations";

/** Pulumi's analyser has no notation for secrets, so the doc comments carry it. */
const saysSecret = /(^|\. )Secret\.|[Cc]redentials in it are (a )?secret/;

function markSecrets(_key: string, value: unknown): unknown {
    const { description } = (value ?? {}) as { description?: unknown };
    const secret = typeof description === "string" && saysSecret.test(description.replace(/\s+/g, " "));
    return secret ? { ...(value as object), secret } : value;
}

export function pulumiSchema(): string {
    const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    const { name, version, description, license, keywords } = manifest;
    // The other components take a ClusterBootstrap of the same process, which another language cannot pass.
    const analyzer = new Analyzer(root, name, { name, main: "index.ts" }, new Set(["ClusterBootstrap"]));
    const { components, typeDefinitions, dependencies } = analyzer.analyze();
    const schema = generateSchema(name, version, description, components, typeDefinitions, dependencies);
    return `${JSON.stringify({ ...schema, license, keywords }, markSecrets, 2)}\n`;
}
