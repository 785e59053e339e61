// A plan that has been through a file, and may be another cluster's or no plan at all.
import * as z from "zod/mini";
import { someNames } from "../pki/report";
import type { Plan } from "../planner/types";
import { InvalidInputError } from "../problems";
import type { Settings } from "../settings/types";

/** Only what the page reads. */
function planShape() {
    const [text, texts] = [z.string(), z.array(z.string())];
    const action = z.discriminatedUnion("kind", [
        z.object({
            kind: z.enum(["found", "join", "repair", "update", "retire"]),
            machine: text,
            role: text,
            pool: z.optional(text),
            writes: z.optional(texts),
            removes: z.optional(texts),
            restarts: z.optional(texts),
            diff: z.optional(text),
            drift: texts,
            down: texts,
        }),
        z.object({ kind: z.literal("remove"), machine: text, role: text }),
        z.object({ kind: z.literal("chart"), name: text, namespace: text, differs: texts }),
        z.object({ kind: z.enum(["snapshot", "defragment", "disarm", "workloads", "health", "access"]) }),
    ]);
    const waves = z.array(z.object({ title: text, actions: z.array(action) }));
    const problems = z.array(z.object({ path: text, message: text }));
    return z.object({ stages: z.array(z.object({ title: text, waves })), problems, warnings: problems });
}

export function checkedPlan(given: unknown, { nodes }: Settings): Plan {
    const refusal = (message: string) => new InvalidInputError([{ path: "plan", message }]);
    if (!planShape().safeParse(given).success) throw refusal("is no plan. Give what plan --json or planCluster made.");
    const plan = given as Plan;
    const strangers = plan.stages
        .flatMap(({ waves }) => waves.flatMap(({ actions }) => actions))
        .flatMap((action) => ("drift" in action && action.pool === undefined ? [action.machine] : []))
        .filter((name) => !Object.hasOwn(nodes, name));
    if (strangers.length === 0) return plan;
    throw refusal(`changes ${someNames([...new Set(strangers)])}, which this description lacks. Make the plan again.`);
}
