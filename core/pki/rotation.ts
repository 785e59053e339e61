import type { RotationStep } from "../arguments";

/** A step with its default filled in. */
export type RotationState = Required<RotationStep>;

export const phases = ["trust", "sign", "drop"] as const;

/** A step's place in the sequence of all rotations: 0 for the first key, then 1, 2 and 3 for the second's phases. */
export function rotationPosition({ generation, phase }: RotationState): number {
    return (generation - 2) * phases.length + phases.indexOf(phase) + 1;
}

/** The generations that exist at a step. */
export function liveGenerations({ generation, phase }: RotationState): { active: number; others: number[] } {
    if (phase === "trust") return { active: generation - 1, others: [generation] };
    return { active: generation, others: phase === "sign" ? [generation - 1] : [] };
}

/** The step at a place in that sequence. */
export function rotationAt(position: number): Required<RotationStep> {
    const generation = Math.floor((position - 1) / phases.length) + 2;
    return { generation, phase: phases[(position + 2) % phases.length] ?? "drop" };
}
