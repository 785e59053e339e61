import * as pulumi from "@pulumi/pulumi";
import type { ClusterBootstrapArgs } from "../core/arguments";
import { checkExistingPki } from "../core/validate/existing-keys";
import { existingPath } from "../core/pki/existing";
import { roots } from "../core/pki/types";
import type { Findings, Problem } from "../core/problems";
import type { Settings } from "../core/settings";
import { checkPartial, unknownValue } from "../core/validate";
import { isKnown, resourcesOf, valueOf } from "./outputs";
import { refusal } from "../core/problems";

/** The arguments at one moment: checked, with placeholders for all that is not known. */
export interface Reading {
    settings: Settings;
    warnings: Problem[];
    /** The paths at which `settings` holds placeholders. */
    unknown: string[];
}

/** Deeper than any argument, so that an object which contains itself is left to the validation. */
const maxDepth = 8;

function replaceInputs(
    value: unknown,
    replace: (input: unknown, path: string) => unknown,
    path = "",
    depth = 0,
): unknown {
    if (pulumi.Output.isInstance(value) || value instanceof Promise) return replace(value, path);
    if (typeof value !== "object" || value === null || depth > maxDepth) return value;
    if (Array.isArray(value)) return value.map((item, at) => replaceInputs(item, replace, `${path}[${at}]`, depth + 1));
    if (Object.prototype.toString.call(value) !== "[object Object]") return value;
    const entries = Object.entries(value).map(([key, item]) => [
        key,
        replaceInputs(item, replace, path === "" ? key : `${path}.${key}`, depth + 1),
    ]);
    return Object.fromEntries(entries);
}

export const isUnder = (path: string, parent: string) =>
    path.startsWith(parent) && /^($|[.[])/.test(path.slice(parent.length));

/** `settings` without the supplied roots that are only placeholders. */
export function withKnownRoots({ settings, unknown }: Pick<Reading, "settings" | "unknown">): Settings {
    const pending = roots.map(existingPath).filter((root) => unknown.some((path) => isUnder(path, root)));
    const known = Object.entries(settings.pki.existing).filter(([key]) => !pending.includes(`pki.existing.${key}`));
    return { ...settings, pki: { ...settings.pki, existing: Object.fromEntries(known) } };
}

function read(input: unknown, unknown: string[]): Reading {
    const { shape: settings, errors, warnings } = checkPartial(input);
    if (!settings) throw refusal(errors);
    const existing: Findings = checkExistingPki(withKnownRoots({ settings, unknown }), new Date());
    if (existing.errors.length > 0) throw refusal(existing.errors);
    return { settings, warnings: [...warnings, ...existing.warnings], unknown };
}

/** No file but the worker's own and the reconciler's inventory depends on a worker's address. */
export function isWorkerAddress({ nodes }: Settings, path: string): boolean {
    return nodes[/^nodes\.(.+)\.address$/.exec(path)?.[1] ?? ""]?.role === "worker";
}

export interface Arguments {
    /** Before any Output is awaited. It decides which resources exist. */
    first: Reading;
    /** With every Output that this run can know. */
    resolve(): Promise<Reading & { dependencies: pulumi.Resource[] }>;
}

/** Checks what is plain at once, and throws one error that lists every problem. */
export function readArguments(args: ClusterBootstrapArgs): Arguments {
    const inputs = new Map<string, pulumi.Output<unknown>>();
    const given = replaceInputs(args, (input, path) => {
        const output = pulumi.output(input);
        inputs.set(path, output);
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
        const secretManifests: Problem[] = [];
        for (const [path, output] of inputs) {
            if (await isKnown(output)) values.set(path, await valueOf(output));
            // Otherwise each worker's file would depend on every machine, and state would grow with their square.
            if (!isWorkerAddress(first.settings, path)) {
                for (const resource of await resourcesOf(output)) dependencies.add(resource);
            }
            if (isUnder(path, "extraManifests") && (await pulumi.isSecret(output))) {
                const message =
                    "is a secret, but manifests are public. Create Secrets with @pulumi/kubernetes instead.";
                secretManifests.push({ path, message });
            }
        }
        if (secretManifests.length > 0) throw refusal(secretManifests);
        const known = replaceInputs(given, (_, path) => (values.has(path) ? values.get(path) : unknownValue));
        const unknown = [...inputs.keys()].filter((path) => !values.has(path));
        return { ...read(known, unknown), dependencies: [...dependencies] };
    }
    return { first, resolve };
}
