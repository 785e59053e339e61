import * as pulumi from "@pulumi/pulumi";
import type { ClusterBootstrapArgs } from "../core/arguments";
import { checkExistingPki } from "../core/validate/existing-keys";
import { type CheckedArguments, isWorkerAddress, withKnownRoots, workerOwning } from "../core/deployment/arguments";
import { type Findings, type Problem, refusal } from "../core/problems";
import { argumentSchema } from "../core/settings/schema";
import { memberOf, type Schema, traitsOf } from "../core/settings/traits";
import { checkPartial, unknownValue } from "../core/validate";
import { isKnown, resourcesOf, valueOf } from "./outputs";

/** Goes only where the schema does, so an unknown key or an object that contains itself is left to the validation. */
function replaceInputs(
    value: unknown,
    replace: (input: unknown, path: string, schema: Schema) => unknown,
    path = "",
    schema: Schema = argumentSchema,
): unknown {
    if (pulumi.Output.isInstance(value) || value instanceof Promise) return replace(value, path, schema);
    const member = (item: unknown, key: string | number, itemPath: string) => {
        const itemSchema = memberOf(schema, key);
        return itemSchema ? replaceInputs(item, replace, itemPath, itemSchema) : item;
    };
    if (Array.isArray(value)) return value.map((item, at) => member(item, at, `${path}[${at}]`));
    if (Object.prototype.toString.call(value) !== "[object Object]") return value;
    const entries = Object.entries(value as object).map(([key, item]) => [
        key,
        member(item, key, path === "" ? key : `${path}.${key}`),
    ]);
    return Object.fromEntries(entries);
}

function read(input: unknown, paths: string[]): CheckedArguments {
    const unknownInCharts = paths.filter((path) => path.startsWith("charts."));
    const unknown = paths.filter((path) => !unknownInCharts.includes(path));
    const { shape: settings, errors, warnings } = checkPartial(input);
    if (!settings) throw refusal(errors);
    const existing: Findings = checkExistingPki(withKnownRoots({ settings, unknown }), new Date());
    if (existing.errors.length > 0) throw refusal(existing.errors);
    const { containerImages: givenImages } = input as Pick<ClusterBootstrapArgs, "containerImages">;
    return { settings, warnings: [...warnings, ...existing.warnings], unknown, unknownInCharts, givenImages };
}

export interface Arguments {
    /** Before any Output is awaited. It decides which resources exist. */
    first: CheckedArguments;
    /** With every Output that this run can know. */
    resolve(): Promise<CheckedArguments & { dependencies: pulumi.Resource[] }>;
}

/** Checks what is plain at once, and throws one error that lists every problem. */
export function readArguments(args: ClusterBootstrapArgs): Arguments {
    const inputs = new Map<string, { output: pulumi.Output<unknown>; schema: Schema }>();
    const given = replaceInputs(args, (input, path, schema) => {
        const output = pulumi.output(input);
        inputs.set(path, { output, schema });
        return output;
    });
    const first = read(
        replaceInputs(given, () => unknownValue),
        [...inputs.keys()],
    );

    async function resolve() {
        if (inputs.size === 0) return { ...first, dependencies: [] };
        const values = new Map<string, unknown>();
        const dependencies = new Set<pulumi.Resource>();
        const refusedSecrets: Problem[] = [];
        for (const [path, { output, schema }] of inputs) {
            if (await isKnown(output)) values.set(path, await valueOf(output));
            // Otherwise each worker's file would depend on every machine, and state would grow with their square.
            if (!isWorkerAddress(first.settings, path) && !workerOwning(first.settings, path)?.startsWith("nodes.")) {
                for (const resource of await resourcesOf(output)) dependencies.add(resource);
            }
            const { refusesSecret: message, whenSecret } = traitsOf(schema);
            const value = values.get(path);
            if (whenSecret && typeof value === "string" && (await pulumi.isSecret(output))) {
                values.set(path, whenSecret(value));
            }
            if (message && (await pulumi.isSecret(output))) refusedSecrets.push({ path, message });
        }
        if (refusedSecrets.length > 0) throw refusal(refusedSecrets);
        const known = replaceInputs(given, (_, path) => (values.has(path) ? values.get(path) : unknownValue));
        const unknown = [...inputs.keys()].filter((path) => !values.has(path));
        return { ...read(known, unknown), dependencies: [...dependencies] };
    }
    return { first, resolve };
}
