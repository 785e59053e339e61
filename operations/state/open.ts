import { StateFolder } from ".";
import type { Reporter } from "../reporter";

/** Where a cluster's keys are kept. `hasKeys` and `record` are up to date after `examineUpdate` and after `update`. */
export type State = StateFolder;

export interface StateOptions {
    /** The state folder. */
    state: string;
    /** The URL of a Pulumi backend that holds the state in the folder's place. */
    backend?: string;
}

/** It writes nothing. */
export async function openState(options: StateOptions, reporter: Reporter): Promise<State> {
    if (options.backend !== undefined) throw new Error("Only a state folder can hold the state.");
    return new StateFolder(options.state, reporter);
}
