// What each machine will run after the actions that have been planned so far.
import type { NodeRole } from "../arguments";
import { readerListedAt } from "../node/additions";
import { roots } from "../pki/types";
import { minorDistance } from "../releases/versions";
import type { Step } from "./steps";
import type { Present, PoolMember, Survey } from "./survey";
import type { Inventory, Position, Release, ScriptAction, Wanted } from "./types";

export interface Expected {
    name: string;
    role: NodeRole;
    pool?: string;
    /** Unset until it has booted. */
    position?: Pick<Position, "kubernetes" | "etcd" | "rotation" | "kms">;
    digest?: string;
    /** Unset for a pool's member, until it has been given something. */
    inventory?: Inventory;
    drift: string[];
    down: string[];
}

const ofPresent = ({ name, role, state, down }: Present): Expected =>
    state.boot === "done"
        ? {
              name,
              role,
              position: state.position,
              digest: state.digest,
              inventory: state.inventory,
              drift: state.drift,
              down,
          }
        : { name, role, drift: [], down: [] };

const ofPoolMember = ({ name, pool, position, node }: PoolMember): Expected => ({
    name,
    role: "worker",
    pool,
    position,
    digest: node.digest,
    drift: [],
    down: [],
});

function differences(had: Inventory, release: Release, { drift, down }: Expected) {
    const written = Object.keys(release.files).filter((path) => had.files[path] !== release.files[path]);
    const changed = new Set([...written, ...drift]);
    const removes = Object.keys(had.files).filter((path) => !(path in release.files));
    const restarts = [
        ...removes.flatMap((path) => readerListedAt(path) ?? []),
        ...Object.entries(release.programs)
            .filter(([name, digest]) => ![digest, release.formerly[name] ?? digest].includes(had.programs[name] ?? ""))
            .map(([name]) => name),
        ...Object.keys(release.reads).filter((name) => release.reads[name]?.some((path) => changed.has(path))),
        // A pod that runs is left to become healthy.
        ...down.filter((name) => !(name in release.formerly) && name !== "certificates"),
        // They would keep connections that were made with the expired ones, and be refused on them for minutes.
        ...(down.includes("certificates") ? Object.keys(release.formerly) : []),
    ];
    return {
        writes: [...changed].sort(),
        removes,
        restarts: [...new Set(restarts)].sort(),
    };
}

export class Forecast {
    readonly controllers: Expected[];
    /** Pools' members too. */
    readonly workers: Expected[];

    constructor(
        survey: Survey,
        private readonly wanted: Wanted,
    ) {
        this.controllers = survey.controllers.map(ofPresent);
        this.workers = [...survey.workers.map(ofPresent), ...survey.poolMembers.map(ofPoolMember)];
    }

    private releaseOf({ name, pool }: Expected, step: Step): Release {
        return this.wanted.releaseAt(step, pool === undefined ? { kind: "node", name } : { kind: "pool", name: pool });
    }

    /** Whether it is at the step in all that moves one notch at a time. */
    isAt({ position, role }: Expected, step: Step): boolean {
        return (
            position !== undefined &&
            minorDistance(position.kubernetes, step.kubernetes) === 0 &&
            (!position.etcd || !step.etcd || minorDistance(position.etcd, step.etcd) === 0) &&
            (role === "worker" || position.kms === step.kms) &&
            roots.every((root) => (position.rotation[root] ?? step.rotation[root]) === step.rotation[root])
        );
    }

    /** Whether its script has anything to do at the step. */
    isDue(machine: Expected, step: Step): boolean {
        const needsRepair = machine.drift.length + machine.down.length > 0;
        return needsRepair || !this.isAt(machine, step) || machine.digest !== this.releaseOf(machine, step).digest;
    }

    /** The run of the machine's script at the step, after which it counts as being there. */
    run(machine: Expected, step: Step, kind?: ScriptAction["kind"]): ScriptAction {
        const { name, role, pool, position, inventory, drift, down } = machine;
        const release = this.releaseOf(machine, step);
        const usual = !position ? "join" : drift.length + down.length > 0 ? "repair" : "update";
        const action: ScriptAction = {
            kind: kind ?? usual,
            machine: name,
            role,
            ...(pool !== undefined && { pool }),
            ...(position
                ? inventory && differences(inventory, release, machine)
                : { writes: Object.keys(release.files).sort() }),
            drains: position !== undefined && position.kubernetes !== step.kubernetes,
            drift,
            down,
        };
        const { kubernetes, rotation } = step;
        Object.assign(machine, {
            position: role === "controller" ? step : { kubernetes, rotation: { clusterCa: rotation.clusterCa } },
            digest: release.digest,
            inventory: release,
            drift: [],
            down: [],
        });
        return action;
    }
}
