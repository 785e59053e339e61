import type { NodeFile } from "./files";
import type { ShellFunction, Variables } from "./program";

/** One subject's share of a node. */
export interface Part {
    files: NodeFile[];
    variables: Variables;
    steps: Step[];
}

/** All that a machine is given. Each boot file is a rendering of this. */
export interface NodeDescription {
    /** Files and units. */
    files: NodeFile[];
    /** Static pods. A running kubelet acts on them at once, so they are written when all that they need is there. */
    pods: NodeFile[];
    variables: Variables;
    steps: Step[];
    /** The function that reads the command line of `install.sh`. */
    options: ShellFunction;
}

/** The two that `install.sh` defines itself. cloud-init and Ignition write the files on their own. */
export type Delivery = "deliver_files" | "deliver_pods";

/** A step that matters only on a node that has booted before is left out of user data. */
export type Step = ShellFunction | { later: ShellFunction | Delivery };

export function later(...names: (ShellFunction | Delivery)[]): Step[] {
    return names.map((name) => ({ later: name }));
}
