// What no plan can get past, each with what to do about it.
import { someNames } from "../pki/report";
import { rotationAt } from "../pki/rotation";
import { roots } from "../pki/types";
import type { Findings, Problem } from "../problems";
import { minorDistance, minorOf } from "../releases/versions";
import { nearest } from "../settings/suggest";
import { controllerPositions, levelOf, phasesOf } from "./level";
import type { Step } from "./steps";
import { hasBooted, type Present, type Survey } from "./survey";
import type { PlannerOptions, Position, Wanted } from "./types";

const about = (name: string, message: string): Problem => ({ path: `nodes.${name}`, message });
const resetFirst = (name: string) => `If it is to start afresh, run cluster-bootstrap reset ${name} first.`;

function identityProblems({ name, role, state, member }: Present, wanted: Wanted): Problem[] {
    const { position } = state;
    const { etcdPeer } = wanted.nodes[name] ?? {};
    if (!position) {
        if (!member?.healthy) return [];
        const message = `is bare, but etcd's member ${member.name} runs at ${member.peer}. Check its address and ssh.host; a machine that replaces a running one needs another name.`;
        return [about(name, message)];
    }
    if (position.name !== name) {
        return [
            about(
                name,
                `is the machine that runs as ${position.name}. Check its address, or reset ${position.name} first.`,
            ),
        ];
    }
    if (position.role !== role) return [about(name, `runs as a ${position.role}. ${resetFirst(name)}`)];
    if (position.etcdPeer !== etcdPeer) {
        return [about(name, `is in etcd as ${position.etcdPeer}, which cannot change. ${resetFirst(name)}`)];
    }
    const foreign = roots.filter((root) => position.rotation[root] === null);
    if (foreign.length === 0) return [];
    const message =
        `runs on keys that this state does not hold (${foreign.join(", ")}). It is another cluster's, it has slept ` +
        `through a rotation, or the state is the wrong one: check --state and --backend. ${resetFirst(name)}`;
    return [about(name, message)];
}

function foundingProblems({ workers, leavers }: Survey, { founders }: Wanted): Problem[] {
    const controllers = leavers.filter(({ role }) => role === "controller").map(({ name }) => name);
    const running = [...workers.filter(hasBooted), ...leavers].map(({ name }) => name);
    if (controllers.length > 0) {
        const message = `has none of the controllers that run (${someNames(controllers)}). Keep one until the new ones have joined, then take it out.`;
        return [{ path: "nodes", message }];
    }
    if (running.length > 0) {
        const message =
            `has only bare controllers, though the cluster has run: see ${someNames(running)}. A new one would be ` +
            "empty. Restore a backup, or reset every machine to begin again.";
        return [{ path: "nodes", message }];
    }
    const message = "is empty, and no controller runs. Restore a backup, or remove it to found a new cluster.";
    return founders.length === 0 ? [{ path: "etcd.founders", message }] : [];
}

/** Repairs bring a quorum back only if enough members still have their data. */
function quorumProblems({ controllers, members, hasQuorum }: Survey, { goal }: Wanted): Problem[] {
    if (hasQuorum || goal.etcd === undefined) return [];
    const listed = controllers.find(hasBooted)?.state.controller?.members ?? [];
    const voters = members.length > 0 ? members.filter(({ learner }) => !learner).map(({ name }) => name) : listed;
    const able = controllers.filter(({ state, member }) => state.controller?.hasData || member?.started === false);
    const lost = voters.filter((voter) => !able.some(({ name, member }) => voter === name || voter === member?.name));
    if (lost.length * 2 < Math.max(voters.length, 1)) return [];
    const survivor = controllers.find(({ state }) => state.controller?.hasData);
    const recover = survivor ? `run cluster-bootstrap recover --from ${survivor.name}, ` : "";
    const message = `has no quorum, and the data of ${someNames(lost)} is gone or out of reach. Bring one of them back, ${recover}or restore a backup.`;
    return [{ path: "etcd", message }];
}

function backwardProblems(positions: Position[], goal: Step): Problem[] {
    const level = levelOf(positions, goal);
    const releases = [
        ["kubernetesVersion", level.kubernetes, goal.kubernetes],
        ["etcd.version", level.etcd, goal.etcd],
    ] as const;
    const lower = releases.flatMap(([path, runs, wanted]) =>
        runs && wanted && minorDistance(runs, wanted) < 0
            ? [
                  {
                      path,
                      message: `is ${wanted}, but controllers run ${runs}, and a minor cannot go back. Set ${minorOf(runs)} or later.`,
                  },
              ]
            : [],
    );
    const revived = roots.flatMap((root) => {
        const furthest = Math.max(0, ...phasesOf(positions, root));
        const dropped = furthest - (furthest % 3);
        if (goal.rotation[root] >= dropped) return [];
        const { generation } = rotationAt(dropped);
        const message = `would trust a key again that controllers have dropped, and all that it signed. Is this the latest description? Set { generation: ${generation} }.`;
        return [{ path: `pki.rotation.${root}`, message }];
    });
    return [...lower, ...revived];
}

const isOutOfStep = ({ rotation: { clusterCa } }: Position, base: Step) =>
    clusterCa === null || Math.abs((clusterCa ?? base.rotation.clusterCa) - base.rotation.clusterCa) > 1;

/** `cutsOff` is whether the plan moves what every kubelet has to follow. */
function workerFindings(survey: Survey, wanted: Wanted, base: Step, cutsOff: boolean): Findings {
    const slept = "has missed a phase of the cluster CA's rotation.";
    const errors = [
        ...survey.workers.flatMap(({ name, state: { position } }) =>
            typeof position?.rotation.clusterCa === "number" && isOutOfStep(position, base)
                ? [about(name, `${slept} Run cluster-bootstrap reset ${name}, and it joins anew.`)]
                : [],
        ),
        ...survey.poolMembers
            .filter(({ position }) => isOutOfStep(position, base))
            .map(({ name, pool }) => ({
                path: `pools.${pool}`,
                message: `${name} ${slept} Replace the machine, and delete its Node.`,
            })),
    ];
    const strays = survey.strays.map(({ name, pool }) => {
        const reason = wanted.pools.includes(pool) ? "is not Ready" : "is of a pool that the description lacks";
        const outcome = cutsOff ? "this change would cut it off" : "it stays as it is";
        return {
            path: `pools.${pool}`,
            message: `${name} ${reason}, so ${outcome}. Mend that, or end the machine and delete its Node.`,
        };
    });
    return { errors: [...errors, ...(cutsOff ? strays : [])], warnings: cutsOff ? [] : strays };
}

function leaverFindings({ leavers }: Survey): Findings {
    const unseen = leavers.filter(({ state }) => !state);
    const alive = (reason = "Mend its SSH.") =>
        `has left the description and still runs, but cannot be reached to be reset. ${reason} Or power it off, and try again in a minute.`;
    const dead =
        "has left the description and cannot be reached, so it is not reset. If its disk still exists, wipe it: it holds keys.";
    return {
        errors: unseen.filter(({ isAlive }) => isAlive).map(({ name, reason }) => about(name, alive(reason))),
        warnings: unseen.filter(({ isAlive, isBare }) => !isAlive && !isBare).map(({ name }) => about(name, dead)),
    };
}

function unknownNames(only: string[], { nodes, pools }: Wanted): Problem[] {
    const known = [...Object.keys(nodes), ...pools];
    return only
        .filter((name) => !known.includes(name))
        .map((name) => {
            const guess = nearest(name, known);
            const remedy = guess ? `Did you mean ${guess}?` : `Choose from ${someNames(known)}.`;
            return { path: "only", message: `${name} is no node or pool of the description. ${remedy}` };
        });
}

export function obstaclesOf(survey: Survey, wanted: Wanted, base: Step, { only }: PlannerOptions): Findings {
    const { goal } = wanted;
    const present = [...survey.controllers, ...survey.workers];
    const isNamed = ({ name }: { name: string }) => only?.includes(name) ?? true;
    const unreachable = ({ name, reason }: Survey["unreachable"][number]) =>
        about(name, `${reason} If it is gone for good, take it out of the description.`);
    const cutsOff =
        minorOf(base.kubernetes) !== minorOf(goal.kubernetes) || base.rotation.clusterCa !== goal.rotation.clusterCa;
    const isRunning = survey.controllers.some(hasBooted);
    // A controller that is not seen may be in a cluster.
    const unseen = survey.unreachable.filter(
        (it) => isNamed(it) || (!isRunning && wanted.nodes[it.name]?.role === "controller"),
    );
    const [workers, leavers] = [workerFindings(survey, wanted, base, cutsOff), leaverFindings(survey)];
    const busy = "is in the middle of a change. Wait for its script to end.";
    const errors = [
        ...unknownNames(only ?? [], wanted),
        ...unseen.map(unreachable),
        ...present.filter(({ state }) => state.busy).map(({ name }) => about(name, busy)),
        ...present.flatMap((machine) => identityProblems(machine, wanted)),
        ...backwardProblems(controllerPositions(survey), goal),
        ...(isRunning ? [...quorumProblems(survey, wanted), ...workers.errors] : []),
        ...(isRunning || unseen.length > 0 ? [] : foundingProblems(survey, wanted)),
        ...(only ? [] : leavers.errors),
    ];
    if (!Object.values(wanted.nodes).some(({ role }) => role === "controller")) {
        return {
            errors: [
                {
                    path: "nodes",
                    message: "has no controller, so there is no machine to reach. List the machines there.",
                },
            ],
            warnings: [],
        };
    }
    const passedOver = survey.unreachable.filter((it) => !unseen.includes(it)).map(unreachable);
    return { errors, warnings: [...passedOver, ...workers.warnings, ...(only ? [] : leavers.warnings)] };
}
