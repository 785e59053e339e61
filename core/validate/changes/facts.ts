import type { Findings, Problem } from "../../problems";
import { maskText } from "../../settings/mask";
import type { Settings } from "../../settings/types";
import { chartFacts } from "./charts";
import { controlPlaneFacts } from "./control-plane";
import { type Fact, type Facts, type Observed, sourcesOf } from "./fact";
import { networkFacts } from "./network";
import { nodeFacts } from "./nodes";
import type { ClusterRecord } from "./record";

export const facts: Facts = { ...networkFacts, ...chartFacts, ...controlPlaneFacts, ...nodeFacts };

/** A fact that follows an argument for which `isKnown` is false is left out, and so not compared. */
export function readFacts(
    settings: Settings,
    isKnown: (argument: string) => boolean,
    isWanted: (argument: string) => boolean = () => true,
): Record<string, Observed> {
    const sources = sourcesOf(settings);
    const known = Object.entries(facts).filter(
        ([, fact]) => fact.arguments.some(isWanted) && fact.arguments.every(isKnown),
    );
    return Object.fromEntries(
        known.map(([key, fact]) => {
            const read = fact.read(sources);
            const observed = typeof read === "object" ? read : { value: String(read) };
            return [key, { ...observed, value: maskText(observed.value) }];
        }),
    );
}

interface Change {
    key: string;
    fact: Fact;
    old: Observed;
    next: Observed;
}

export function changedFacts(before: ClusterRecord, after: ClusterRecord): Change[] {
    return Object.entries(facts).flatMap(([key, fact]) => {
        const presumed = before.facts ? undefined : fact.presumed?.(before);
        const old = presumed === undefined ? before.facts?.[key] : { value: presumed };
        const next = after.facts?.[key];
        return old && next && old.value !== next.value ? [{ key, fact, old, next }] : [];
    });
}

export const beginAgain = "If no machine has booted yet, destroy the stack and begin again";

export const shown = ({ value }: Observed) => (value === "" ? "unset" : `"${value}"`);

export function checkFacts(before: ClusterRecord, after: ClusterRecord): Findings {
    // Several facts follow one argument. The gravest speaks for all of them.
    const [errors, doubts, warnings] = [new Map<string, Problem>(), new Map(), new Map()];
    for (const { key, fact, old, next } of changedFacts(before, after)) {
        const [path, name] = next.from ?? old.from ?? [fact.arguments[0]];
        const add = (to: Map<string, Problem>, text: string) =>
            to.set(`${path} ${name}`, { path, message: name ? `${name} ${text}` : text });
        const reason = fact.refusal?.(old.value, next.value);
        const warning = fact.warning?.(old.value, next.value);
        if (reason && before.facts && !before.past?.unsettled.includes(key)) {
            add(errors, `cannot change, because ${reason}: keep it ${shown(old)}. ${beginAgain}`);
        } else if (reason) {
            const was = before.facts ? "was" : "may have been";
            add(doubts, `${was} ${shown(old)}. If a machine has booted with that, keep it, because ${reason}`);
        } else if (warning) add(warnings, `was ${shown(old)}, and is ${shown(next)}. ${warning}`);
    }
    const milder = [...new Map<string, Problem>([...warnings, ...doubts])].filter(([source]) => !errors.has(source));
    return { errors: [...errors.values()], warnings: milder.map(([, problem]) => problem) };
}
