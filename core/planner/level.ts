// Where a cluster stands. Its controllers say so; an interrupted change leaves them up to one step apart.
import { kmsDistance } from "../pki/kms";
import type { Root } from "../pki/types";
import { byRoot, later, type Step, withGoalPatches, withKms } from "./steps";
import { hasBooted, type Survey } from "./survey";
import type { Position } from "./types";

export function controllerPositions({ controllers }: Survey): Position[] {
    return controllers.filter(hasBooted).flatMap(({ state }) => state.position ?? []);
}

export const phasesOf = (positions: Position[], root: Root) =>
    positions.flatMap(({ rotation }) => rotation[root] ?? []);

/** The highest releases that a controller runs, and of their phases those that are nearest to the goal. */
export function levelOf(positions: Position[], goal: Step): Step {
    const highest = (versions: (string | undefined)[]) =>
        versions.reduce((top, version) => (top && version ? later(top, version) : (top ?? version)), undefined);
    function nearest(root: Root): number {
        const distance = (phase: number) => Math.abs(phase - goal.rotation[root]);
        // A root that no controller uses is wherever it is wanted.
        return phasesOf(positions, root).sort((a, b) => distance(a) - distance(b))[0] ?? goal.rotation[root];
    }
    const [{ kms } = goal] = [...positions].sort((a, b) => kmsDistance(a.kms, goal.kms) - kmsDistance(b.kms, goal.kms));
    const level = {
        kubernetes: highest(positions.map(({ kubernetes }) => kubernetes)) ?? goal.kubernetes,
        etcd: highest(positions.map(({ etcd }) => etcd)) ?? goal.etcd,
        rotation: byRoot(nearest),
    };
    return withKms(level, kms);
}

/** The step at which the cluster is made whole before it moves on. */
export const baseOf = (survey: Survey, goal: Step) => withGoalPatches(levelOf(controllerPositions(survey), goal), goal);
