// What a seed means: every choice of a campaign, as plain data. Nothing here looks at a cluster.
import { createHash } from "node:crypto";

export const operations = [
    "boot",
    "change",
    "renew",
    "rotate",
    "upgrade",
    "grow",
    "shrink",
    "replace",
    "restore",
] as const;
/** These may end the command. A round has one. */
export const blows = [
    "power-cut",
    "blackout",
    "partition",
    "one-sided-partition",
    "full-disk",
    "failing-mirror",
    "wiped-disk",
    "killed",
    "dropped-ssh",
    "bad-flag",
] as const;
/** The command is to go on beside these. Most rounds have one, before their blow. */
export const slips = ["second-operator", "old-script", "wrong-script", "hand-edit"] as const;
export const rotatable = [
    "clusterCa",
    "etcdCa",
    "frontProxyCa",
    "serviceAccountKey",
    "encryptionKey",
    "joinTokens",
] as const;
export const versions = ["1.33.4", "1.34.3"] as const;

export type Operation = (typeof operations)[number];
export type FaultKind = (typeof blows)[number] | (typeof slips)[number];

export interface Shape {
    controllers: string[];
    workers: string[];
    kubernetes: string;
    /** How many names have been given out. None is used twice. */
    named: number;
}

/** `action`, `step`, `target` and `variant` are fractions: see `pick`. */
export interface Fault {
    kind: FaultKind;
    /** Its moment: one of the plan's actions on machines, and one of that action's steps. */
    action: number;
    step: number;
    /** Below a half it hits the machine that is at work, and otherwise one of the others. */
    target: number;
    variant: number;
    /** How long it lasts, unless the command ends first. */
    seconds: number;
}

export interface Round {
    number: number;
    operation: Operation;
    before: Shape;
    after: Shape;
    /** What a rotation replaces. */
    root: (typeof rotatable)[number];
    variant: number;
    faults: Fault[];
}

export const pick = <T>(items: readonly T[], fraction: number): T => items[Math.floor(fraction * items.length)];
export const machinesIn = ({ controllers, workers }: Shape) => [...controllers, ...workers];
/** Half of the seeds, in pairs. */
export const renewsItself = (seed: number) => seed % 4 >= 2;
export const isSlip = (kind: FaultKind) => slips.some((slip) => slip === kind);

/** Each draw has a name, so that one more draw, or one more round, moves no other. */
function fraction(...name: (string | number)[]): number {
    return createHash("sha256").update(name.join("/")).digest().readUInt32BE() / 2 ** 32;
}

function shuffled<T extends string>(items: readonly T[], ...name: (string | number)[]): T[] {
    return [...items].sort((a, b) => fraction(...name, a) - fraction(...name, b));
}

/** Whether the fault can happen in this operation, after the blow that the round has already. */
export function fits(kind: FaultKind, operation: Operation, blow?: FaultKind): boolean {
    switch (kind) {
        case "failing-mirror":
            return ["boot", "upgrade", "grow", "replace"].includes(operation);
        case "bad-flag":
            return operation !== "restore";
        // A script is old only once its machine has taken a newer one.
        case "old-script":
            return !["boot", "restore"].includes(operation) && blow !== "bad-flag" && blow !== "failing-mirror";
        // A machine knows its name once its first boot has ended.
        case "wrong-script":
            return operation !== "boot" || (blow !== "bad-flag" && blow !== "failing-mirror");
        case "hand-edit":
            return operation !== "boot";
        default:
            return true;
    }
}

function firstShape(controllers: number, kubernetes: string): Shape {
    const names = Array.from({ length: controllers }, (_, at) => `c${at + 1}`);
    return { controllers: names, workers: [`w${controllers + 1}`], kubernetes, named: controllers + 1 };
}

function shapeAfter(operation: Operation, shape: Shape, variant: number): Shape {
    const { controllers, workers, named } = shape;
    const adding = (from: Shape, role: "controllers" | "workers", count = 1): Shape => {
        const names = Array.from({ length: count }, (_, at) => `${role[0]}${named + at + 1}`);
        return { ...from, [role]: [...from[role], ...names], named: named + count };
    };
    const without = (role: "controllers" | "workers"): Shape => ({
        ...shape,
        [role]: shape[role].filter((name) => name !== pick(shape[role], variant)),
    });
    switch (operation) {
        case "upgrade":
            if (shape.kubernetes === versions[1]) throw new Error("A cluster can be upgraded once.");
            return { ...shape, kubernetes: versions[1] };
        case "grow":
            return controllers.length < 3
                ? adding(shape, "controllers", 3 - controllers.length)
                : adding(shape, variant < 0.5 ? "controllers" : "workers");
        case "shrink":
            if (machinesIn(shape).length < 3) throw new Error("One controller and one worker cannot shrink.");
            return without(workers.length > 1 ? "workers" : "controllers");
        case "replace": {
            // apply refuses to replace every controller at once.
            const role = controllers.length > 1 ? "controllers" : "workers";
            return adding(without(role), role);
        }
        default:
            return shape;
    }
}

function roundOf(seed: number, number: number, operation: Operation, before: Shape, kinds: FaultKind[]): Round {
    const draw = (...name: string[]) => fraction(seed, number, ...name);
    const faults = kinds.map((kind) => ({
        kind,
        action: isSlip(kind) ? 0 : draw(kind, "action"),
        // A second operator needs some seconds to get as far as the lock, and a mirror's failure comes early.
        step: kind === "second-operator" || kinds.includes("failing-mirror") ? 0 : draw(kind, "step"),
        target: draw(kind, "target"),
        variant: draw(kind, "variant"),
        seconds: pick([5, 10, 20, 45], draw(kind, "seconds")),
    }));
    const variant = draw("variant");
    const after = shapeAfter(operation, before, variant);
    return { number, operation, before, after, root: pick(rotatable, draw("root")), variant, faults };
}

/** One cluster's life: its boot, and every other operation in a drawn order. Blows are dealt, so few come twice. */
function lifeOf(seed: number, life: number): Round[] {
    const order: Operation[] = ["boot", ...shuffled(operations.slice(1), seed, life, "operations")];
    const growsFirst = order.indexOf("grow") < order.indexOf("shrink");
    let shape = firstShape(growsFirst && fraction(seed, life, "size") < 0.5 ? 1 : 3, versions[0]);
    let deck = shuffled(blows, seed, life, "deck");
    return order.map((operation, at) => {
        const number = life * operations.length + at + 1;
        const blow = deck.find((kind) => fits(kind, operation))!;
        deck = [...deck.filter((kind) => kind !== blow), blow];
        const slip = pick([...slips.filter((kind) => fits(kind, operation, blow)), ""], fraction(seed, number, "slip"));
        const round = roundOf(seed, number, operation, shape, slip ? [slip as FaultKind, blow] : [blow]);
        shape = round.after;
        return round;
    });
}

export function drawRounds(seed: number, count: number): Round[] {
    const lives = Array.from({ length: Math.ceil(count / operations.length) }, (_, life) => lifeOf(seed, life));
    return lives.flat().slice(0, count);
}

function oneOf<T extends string>(choices: readonly T[], word: string): T {
    const found = choices.find((choice) => choice === word);
    if (!found) throw new Error(`"${word}" is none of: ${choices.join(", ")}.`);
    return found;
}

/** Rounds that are given as `OPERATION[=ROOT][:FAULT[+FAULT]]`. The seed draws the rest. */
export function givenRounds(seed: number, texts: string[], controllers: number): Round[] {
    let shape = firstShape(controllers, versions[0]);
    return texts.map((text, at) => {
        const [head, tail] = text.split(":");
        const [name, root] = head.split("=");
        const operation = oneOf(operations, name);
        const kinds = (tail?.split("+") ?? []).map((word) => oneOf([...blows, ...slips], word));
        const [slipping, striking] = [kinds.filter(isSlip), kinds.filter((kind) => !isSlip(kind))];
        if (slipping.length > 1 || striking.length > 1)
            throw new Error(`${text}: a round takes at most one of ${slips.join(", ")}, and one other fault.`);
        const unfit = kinds.find((kind) => !fits(kind, operation, striking[0]));
        if (unfit) throw new Error(`${text}: ${unfit} cannot happen in this round.`);
        const round = roundOf(seed, at + 1, operation, shape, [...slipping, ...striking]);
        shape = round.after;
        return root ? { ...round, root: oneOf(rotatable, root) } : round;
    });
}

/** As `givenRounds` reads it. */
export function titleOf({ operation, root, faults }: Round): string {
    const head = operation === "rotate" ? `rotate=${root}` : operation;
    return faults.length > 0 ? `${head}:${faults.map(({ kind }) => kind).join("+")}` : head;
}
