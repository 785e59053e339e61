import type { Variables } from "../shell";
import type { agentFiles } from "./agent.generated";
import type { NodeFile } from "./files";

/** A file of agent/. */
export type Module = keyof typeof agentFiles;

/** One subject's share of a node. */
export interface Part {
    files: NodeFile[];
    variables: Variables;
    /** The modules that its first boot needs. */
    modules: Module[];
}

/** A machine's plan: all that it is given. Each boot file is a rendering of this. */
export interface NodeDescription extends Part {
    /** Static pods. A running kubelet acts on them at once, so they are written when all that they need is there. */
    pods: NodeFile[];
    /** The units that take a change back. They are installed before it begins. */
    watchers: NodeFile[];
    /** The further modules of every later change. */
    changeModules: Module[];
    /** For each unit, the paths of the files whose change restarts it. */
    restarts: Record<string, string[]>;
}
