import type * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import { rootFingerprint } from "../../core/pki/existing";
import { type Beginning, checkAgainstBeginning, made, progressOf, unreachableStep } from "../../core/pki/history";
import { roots } from "../../core/pki/types";
import type { Settings } from "../../core/settings";
import { clusterRecord } from "../../core/settings/transitions";
import { outputOf, refusal, valueOf } from "../outputs";
import type { IssuerInput } from "./issuer";

type Keepers = Record<string, string>;

/** Gives back the `keepers` that the resource was created with. */
function firstValue(name: string, keepers: Promise<Keepers | undefined>, parent: pulumi.Resource) {
    const resource = new RandomId(
        name,
        { byteLength: 1, keepers: outputOf(keepers) },
        { parent, ignoreChanges: ["keepers"] },
    );
    return valueOf(resource.keepers);
}

function beginningOf({ existing, existingKnown, record }: IssuerInput): Beginning | undefined {
    if (!existingKnown || !record) return undefined;
    const origins = roots.map((root) => [root, existing[root] ? rootFingerprint(existing[root]) : made]);
    return { formatVersion: 1, record, origins: Object.fromEntries(origins) };
}

async function guardBeginning(name: string, input: Promise<IssuerInput>, parent: pulumi.Resource): Promise<void> {
    const current = input.then(beginningOf);
    const keepers = current.then((beginning) => beginning && { beginning: JSON.stringify(beginning) });
    const [now, first] = await Promise.all([current, firstValue(`${name}-beginning`, keepers, parent)]);
    const problems = now ? checkAgainstBeginning(first?.beginning ? JSON.parse(first.beginning) : now, now) : [];
    if (problems.length > 0) throw refusal(problems);
}

/**
 * Each argument that moves in steps has a random number, named after its step and an alias of the steps that lead
 * there. An allowed move renames the number; any other draws a new one, which then differs from the first.
 */
async function guardSteps(name: string, shape: Settings, after: Promise<void>, parent: pulumi.Resource): Promise<void> {
    const progress = progressOf(clusterRecord(shape));
    const numbers = Promise.all(
        progress.map(({ path, step, reachedFrom }) => {
            const nameAt = (at: string) => `${name}-${path.replace(/^pki\./, "")}-${at}`;
            const aliases = reachedFrom.map((from) => ({ name: nameAt(from) }));
            return valueOf(new RandomId(nameAt(step), { byteLength: after.then(() => 8) }, { parent, aliases }).hex);
        }),
    );
    const keepers = numbers.then((all) =>
        all.includes(undefined) ? undefined : Object.fromEntries(progress.map(({ path }, at) => [path, `${all[at]}`])),
    );
    const [current, first] = await Promise.all([numbers, firstValue(`${name}-steps`, keepers, parent)]);
    const skipped = progress.filter(({ path }, at) => first?.[path] !== undefined && first[path] !== current[at]);
    if (skipped.length > 0) throw refusal(skipped.map(unreachableStep));
}

/** Passes `input` on, unless state shows that it would replace a root or make a change that a cluster cannot follow. */
export async function guardTls(name: string, shape: Settings, input: Promise<IssuerInput>, parent: pulumi.Resource) {
    await guardSteps(name, shape, guardBeginning(name, input, parent), parent);
    return input;
}
