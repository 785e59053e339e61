import { destroyCluster, planDestruction } from "../operations/destroy";
import { openState } from "../operations/state/open";
import { loadOptionalInputs, type StackOptions } from "./input";
import { confirm, note, requireTerminal, say, terminal, warn } from "./terminal";

export async function destroy(inputs: string[], options: StackOptions): Promise<void> {
    const settings = (await loadOptionalInputs(inputs, options))?.settings;
    const state = await openState(options, terminal);
    const plan = await planDestruction(state, settings, options.assetDir);
    const { clusterName, clean } = plan;
    if (state.kind === "backend") {
        if (!state.hasKeys) warn([`${state.place} holds no keys. What this computer has may be their last copy.`]);
    } else if (!state.hasCheckpoint) {
        warn([`${state.checkpointFile} is missing. If this folder is a copy, the keys live on in the original.`]);
    }

    if (!options.yes) {
        requireTerminal("destroy");
        note(`This deletes the CAs and every other key of "${clusterName ?? "the cluster"}" for good, with`);
        note(`the state in ${state.place}${clean.length > 0 ? ` and the assets in ${clean.join(" and ")}` : ""}.`);
        note("Its machines keep running, but no certificate of theirs can be renewed from here.");
        await confirm("Destroy?");
    }
    await destroyCluster(state, plan, say);
}
