import { StateFolder } from ".";
import type { Reporter } from "../reporter";
import { BackendState } from "./backend";
import { refuseForgottenBackend } from "./backend-note";

/** Where a cluster's keys are kept. `hasKeys` and `record` are up to date after `examineUpdate` and after `update`. */
export type State = StateFolder | BackendState;

export interface StateOptions {
    /** The state folder. With `backend`, it has only this computer's notes. Keys that it holds are moved. */
    state: string;
    /** The URL of a Pulumi backend that holds the state in the folder's place. */
    backend?: string;
}

/** Checks the options and the passphrase. It writes nothing, and does not reach the backend yet. */
export async function openState(options: StateOptions, reporter: Reporter): Promise<State> {
    const folder = new StateFolder(options.state, reporter);
    if (options.backend !== undefined) return new BackendState(options.backend, folder);
    refuseForgottenBackend(folder);
    return folder;
}
