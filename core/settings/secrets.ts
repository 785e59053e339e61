import type { Problem } from "../problems";
import { masked, maskFlag, maskText, maskToml } from "./mask";
import { maskPatch, maskPod } from "./mask-config";
import { argumentSchema } from "./schema";
import { definitionOf, memberOf, type Schema, type Secrecy, traitsOf } from "./traits";
import type { ClusterDescription, Settings } from "./types";

const masks: Record<Secrecy, (text: string) => string> = {
    public: maskText,
    credentials: maskText,
    flag: maskFlag,
    patch: maskPatch,
    toml: maskToml,
    pod: maskPod,
    command: () => masked,
    secret: () => masked,
};

/** A text of which the schema says nothing is a secret. */
function secrecyOf(schema: Schema | undefined): Secrecy {
    return schema && definitionOf(schema).type === "enum" ? "public" : (traitsOf(schema).secrecy ?? "secret");
}

/** Copies plain data with each string changed. */
function mapStrings<T>(value: T, schema: Schema | undefined, change: (text: string, secrecy: Secrecy) => string): T {
    if (typeof value === "string") return change(value, secrecyOf(schema)) as T;
    if (typeof value !== "object" || value === null) return value;
    // All that a free-form value holds is as secret as it is.
    const isFreeForm = schema !== undefined && definitionOf(schema).type === "unknown";
    const member = (item: unknown, key: string | number) =>
        mapStrings(item, isFreeForm ? schema : memberOf(schema, key), change);
    if (Array.isArray(value)) return value.map(member) as T;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, member(item, key)])) as T;
}

/** A copy that is safe to show, and from which the public manifests can still be rendered. */
export function maskSettings<T extends Settings | Partial<ClusterDescription>>(settings: T): T {
    return mapStrings(settings, argumentSchema, (text, secrecy) => masks[secrecy](text));
}

/** A shorter secret would match ordinary words, and the gaps in a message would give it away. */
const shortestScrubbed = 8;

/** Masks each of the secrets wherever it stands. They are found by their start, as there may be thousands. */
export function remover(secrets: Set<string>, shortest = shortestScrubbed): (text: string) => string {
    const lengthsByStart = new Map<string, Set<number>>();
    for (const secret of [...secrets].sort((a, b) => b.length - a.length)) {
        const start = secret.slice(0, shortest);
        lengthsByStart.set(start, (lengthsByStart.get(start) ?? new Set<number>()).add(secret.length));
    }
    return (text) => {
        if (secrets.size === 0) return text;
        let [result, copied] = ["", 0];
        for (let at = 0; at < text.length; at = Math.max(at + 1, copied)) {
            const lengths = lengthsByStart.get(text.slice(at, at + shortest));
            const found = lengths && [...lengths].find((length) => secrets.has(text.slice(at, at + length)));
            if (found) [result, copied] = [result + text.slice(copied, at) + masked, at + found];
        }
        return result + text.slice(copied);
    };
}

export const bootstrapToken = /(?<![a-z0-9])[a-z0-9]{6}\.[a-z0-9]{16}(?![A-Za-z0-9-])/g;

/** The last line of defence: takes tokens, credentials and the description's own secrets out of problems. */
export function problemScrubber(description: ClusterDescription): (problem: Problem) => Problem {
    const secrets = new Set<string>();
    mapStrings(description, argumentSchema, (text, secrecy) => {
        if (secrecy === "secret" && text.length >= shortestScrubbed) secrets.add(text);
        return text;
    });
    const removeSecrets = remover(secrets);
    const scrub = (text: string) => removeSecrets(maskText(text).replace(bootstrapToken, masked));
    return ({ path, message }) => ({ path: scrub(path), message: scrub(message) });
}
