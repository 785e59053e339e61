// Workers that were taken out of the cluster while they were off, and have missed a rotation of its CA since.
import type { Step } from "./steps";
import type { Present, Survey } from "./survey";

/**
 * Its files can follow no phase any more. The state knows its CA, so it is no other cluster's, and without a Node it runs
 * nothing that the cluster would miss.
 */
function hasOverslept({ name, node, state: { position, busy } }: Present, base: Step): boolean {
    const phase = position?.rotation.clusterCa;
    const isItself = position?.name === name && position.role === "worker";
    return isItself && !node && !busy && typeof phase === "number" && phase < base.rotation.clusterCa - 1;
}

/** The survey in which each such worker counts as the bare machine that a reset makes of it. */
export function withOverslept(survey: Survey, base: Step): Survey {
    const asBare = (worker: Present): Present => ({
        ...worker,
        state: { boot: "bare", busy: false, inventory: { files: {}, programs: {} }, drift: [], down: [] },
        down: [],
        needsReset: true,
    });
    if (!survey.seesNodes) return survey;
    return { ...survey, workers: survey.workers.map((it) => (hasOverslept(it, base) ? asBare(it) : it)) };
}
