import type { Access } from "../../core/access";
import type { Settings } from "../../core/settings/types";
import type { Connection } from "../ssh/connection";

export interface PreflightMachine {
    /** Its key in `nodes`. */
    name: string;
    connection: Connection;
    /** `begun` is a machine on which this cluster's first boot has started, and not finished. */
    state: "bare" | "begun" | "running";
    /** Whether the plan runs a script on it. */
    changes: boolean;
}

export interface PreflightRequest {
    access: Access;
    /** The settings of each step that the plan takes, in order. Empty if it takes none, or has only an asset folder. */
    steps: Settings[];
    /** Every machine of `nodes` on which we can be root. */
    machines: PreflightMachine[];
}
