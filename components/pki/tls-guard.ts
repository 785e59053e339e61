import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import type { IssuerInput } from "../../core/deployment/issuer-input";
import { rootFingerprint } from "../../core/pki/existing";
import { checkAgainstBeginning, earlierStep, made, progressOf, unreachableStep } from "../../core/validate/history";
import type { Beginning, Mark, Progress } from "../../core/validate/history";
import { spareGenerations } from "../../core/pki/plan";
import { type Root, roots } from "../../core/pki/types";
import { formatProblem, refusal } from "../../core/problems";
import type { Settings } from "../../core/settings";
import { clusterRecord } from "../../core/validate/transitions";
import { outputOf, valueOf } from "../outputs";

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

async function guardBeginning(name: string, input: Promise<IssuerInput>, parent: pulumi.Resource) {
    const current = input.then(beginningOf);
    const keepers = current.then((beginning) => beginning && { beginning: JSON.stringify(beginning) });
    const [now, stored] = await Promise.all([current, firstValue(`${name}-beginning`, keepers, parent)]);
    const first = stored?.beginning ? (JSON.parse(stored.beginning) as Beginning) : now;
    const problems = first && now ? checkAgainstBeginning(first, now) : [];
    if (problems.length > 0) throw refusal(problems);
    return first;
}

/**
 * Each argument that moves in steps has a marker: a random number, named after the furthest step so far. A name that
 * has or takes over the marker gives the number of the first update, and any other draws a new one. Gives the mark at
 * which each argument's marker is.
 */
async function guardSteps(name: string, shape: Settings, after: Promise<unknown>, parent: pulumi.Resource) {
    function numberAt(path: string, mark: Mark) {
        const nameAt = (at: string) => `${name}-${path.replace(/^pki\./, "")}-${at}`;
        const aliases = mark.follows.map((from) => ({ name: nameAt(from) }));
        return valueOf(new RandomId(nameAt(mark.name), { byteLength: after.then(() => 8) }, { parent, aliases }).hex);
    }
    const progress = progressOf(clusterRecord(shape));
    const numbers = Promise.all(progress.map(({ path, marks: [mark] }) => mark && numberAt(path, mark)));
    const keepers = numbers.then((all) =>
        all.includes(undefined) ? undefined : Object.fromEntries(progress.map(({ path }, at) => [path, `${all[at]}`])),
    );
    const [current, first] = await Promise.all([numbers, firstValue(`${name}-steps`, keepers, parent)]);

    async function search(argument: Progress, at: number): Promise<Mark | undefined> {
        const { path, marks } = argument;
        if (first?.[path] === undefined || first[path] === current[at]) return marks[0];
        for (const mark of marks.slice(1)) {
            if ((await numberAt(path, mark)) !== first[path]) continue;
            // Only a preview shows that the present step's name is new. An asset folder has a better warning.
            const wentBack = current[at] === undefined && mark.follows.length === 0;
            if (wentBack && shape.assetDir === undefined)
                void pulumi.log.warn(formatProblem(earlierStep(argument)), parent);
            return mark;
        }
        return undefined;
    }
    const found = await Promise.all(progress.map(search));
    const skipped = progress.filter((_, at) => found[at] === undefined);
    if (skipped.length > 0) throw refusal(skipped.map(unreachableStep));
    return new Map(progress.map(({ path }, at) => [path, found[at]]));
}

export interface Admitted extends IssuerInput {
    /** The generations that are resources in state, and that the present step does not use. */
    spare: Record<Root, number[]>;
}

/** Passes `input` on, unless state shows that it would replace a root or make a change that a cluster cannot follow. */
export async function guardTls(
    name: string,
    shape: Settings,
    input: Promise<IssuerInput>,
    parent: pulumi.Resource,
): Promise<Admitted> {
    const beginning = guardBeginning(name, input, parent);
    const [first, marks] = await Promise.all([beginning, guardSteps(name, shape, beginning, parent)]);
    const spare = roots.map((root) => {
        const held = marks.get(`pki.rotation.${root}`)?.held ?? [];
        // A supplied root was never a resource.
        const own = held.filter((generation) => generation > 1 || first?.origins[root] === made);
        return [root, spareGenerations(shape.pki.rotation[root], own)];
    });
    return { ...(await input), spare: Object.fromEntries(spare) };
}
