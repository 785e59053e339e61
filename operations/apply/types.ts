import type { Action, Plan, PlannerOptions, Stage, Wave } from "../../core/planner/types";
import type { ClusterDescription } from "../../core/settings/types";
import type { FleetOptions } from "../ssh/fleet";

export interface PlanOptions extends PlannerOptions {
    /** The arguments of `ClusterBootstrap`, as plain values. */
    description: ClusterDescription;
    /** The folder of Pulumi's state. Default: `.cluster-bootstrap`. */
    state?: string;
    /** The URL of a Pulumi backend that holds the state in the folder's place. */
    backend?: string;
    /** Default: the description's `assetDir`, else `assets`. */
    assetDir?: string;
    /** How `ssh` is run. */
    ssh?: FleetOptions;
    /** Adds a masked diff to each action that writes files. */
    diff?: boolean;
    /** The files that the description was read from, for a warning about a state that lies beside them. */
    inputs?: string[];
    onEvent?(event: ApplyEvent): void;
}

/** For a cluster that a Pulumi program renders: what the files in its asset folder would do. */
export interface FolderPlanOptions extends Pick<PlanOptions, "only" | "workersAtOnce" | "ssh" | "onEvent"> {
    assetDir: string;
}

export interface ApplyOptions extends PlanOptions {
    /** Called with each plan before anything is changed. Return false, or throw, to end there. Default: go ahead. */
    confirm?(plan: Plan): boolean | Promise<boolean>;
    /** Ends the run once the wave that is under way has finished. */
    signal?: AbortSignal;
}

/** `rolled-back` leaves the machine healthy on its earlier files, `refused` untouched, and `gone` is a pool's member that has left. */
export type ActionOutcome = "done" | "rolled-back" | "refused" | "failed" | "gone";

/** No event holds a secret. */
export type ApplyEvent =
    | { type: "note"; text: string }
    | { type: "plan"; plan: Plan }
    | { type: "stage"; stage: Stage; number: number; count: number }
    | { type: "wave"; wave: Wave }
    | { type: "started"; action: Action }
    /** A step of a machine's own, such as "Waiting for etcd to catch up". */
    | { type: "step"; action: Action; title: string }
    | { type: "finished"; action: Action; outcome: ActionOutcome; seconds: number };

export interface ApplyResult {
    /** `partial` leaves work for a later run, because of `only` or `step`. `stopped` is by `signal`, and `declined` by `confirm`. */
    outcome: "unchanged" | "applied" | "partial" | "stopped" | "declined";
    /** The last one that was made. */
    plan: Plan;
    /** Where the kubeconfig and the other assets are. */
    assetDir: string;
}

/** The run has ended early. Every machine is on one whole release, and a later run goes on from there. */
export class ApplyError extends Error {
    constructor(readonly failures: { action: Action; outcome: ActionOutcome; reason: string }[]) {
        super(failures.map(({ reason }) => reason).join("\n"));
        this.name = "ApplyError";
    }
}
