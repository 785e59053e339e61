import { Engine } from "../engine";
import type { BackendState } from "./backend";
import { sameKeys } from "./checkpoint";
import { type Owner, withOwner } from "./owner";

/**
 * Copies the folder's state into its empty backend, if that is still to do. The folder gives way only once the same
 * keys have been read back, and nothing is removed from it. Call it under the folder's lock.
 */
export async function moveToBackend(pulumi: string, state: BackendState, owner: Owner): Promise<void> {
    const { toMove, passphrase, place, folder } = state;
    if (!toMove?.deployment) return;
    const deployment = withOwner(toMove.deployment, owner);
    await Engine.use(pulumi, state, passphrase, async (engine) => {
        if (!(await state.isUnchanged())) throw new Error(`${place} got other keys meanwhile. Nothing was changed.`);
        await engine.import({ ...toMove, deployment });
    });
    if (!sameKeys(deployment, (await state.fetch())?.deployment)) {
        throw new Error(`${place} does not give back the keys that it was given. The state stays in ${folder.dir}.`);
    }
    state.saveBackendNote(owner);
    await state.read();
    state.reporter.warn([
        `Moved the state to ${place}. ${folder.backend} is now an old copy, which is never updated again. ` +
            "Remove it once the backend is backed up.",
    ]);
}
