// A step is where a cluster stands in all that moves one notch at a time: its releases, its rotations and its KMS.
import type { RotationStep } from "../arguments";
import { describeKms, type KmsArguments, kmsArguments, type KmsState, kmsState, nextKmsState } from "../pki/kms";
import { rotationAt, rotationPosition } from "../pki/rotation";
import { type Root, roots } from "../pki/types";
import { compareVersions, etcdFloorIn, etcdStepBefore, kubernetesRelease } from "../releases/versions";
import { minorAfter, minorDistance, minorOf, passingRelease } from "../releases/versions";
import type { ClusterDescription } from "../settings/types";

export interface Versions {
    kubernetes: string;
    /** Unset with an external etcd. */
    etcd?: string;
}

export interface Step extends Versions {
    /** 0 for a root's first key; 1, 2 and 3 for the phases of its second; and so on. */
    rotation: Record<Root, number>;
    kms?: KmsState;
}

/** What settings and a stored record have in common. */
interface Stepped {
    kubernetesVersion: string;
    etcd: { mode: string; version?: string };
    pki: { rotation: Record<Root, Required<RotationStep>> };
    /** Settings have the arguments, and a record their state. */
    apiServer?: KmsArguments;
    kms?: KmsState;
}

export const byRoot = <T>(value: (root: Root) => T) =>
    Object.fromEntries(roots.map((root) => [root, value(root)])) as Record<Root, T>;

/** A step without a plugin has no such key, as in the plans of clusters that never had one. */
export function withKms(step: Step, kms: KmsState): Step {
    const { kubernetes, etcd, rotation } = step;
    return { kubernetes, etcd, rotation, ...(kms && { kms }) };
}

export function stepOf({ kubernetesVersion, etcd, pki, apiServer, kms }: Stepped): Step {
    const step = {
        kubernetes: kubernetesVersion,
        etcd: etcd.mode === "stacked" ? etcd.version : undefined,
        rotation: byRoot((root) => rotationPosition(pki.rotation[root])),
    };
    return withKms(step, apiServer ? kmsState(apiServer) : kms);
}

export const stepKey = ({ kubernetes, etcd, rotation, kms }: Step) =>
    [kubernetes, etcd, ...roots.map((root) => rotation[root]), ...(kms ? [kms] : [])].join(" ");

export const later = (a: string, b: string) => (compareVersions(a, b) < 0 ? b : a);
const earlier = (a: string, b: string) => (compareVersions(a, b) < 0 ? a : b);

/** The user's own choice among the releases of a minor. */
const chosenIn = (minor: string, via: string[]) => via.find((version) => minorOf(version) === minor);

/** The release of the minor after that of `from`, on the way to `goal`. */
export function nextKubernetes(from: string, goal: string, via: string[]): string {
    const minor = minorAfter(from);
    return minorDistance(from, goal) > 1 ? (chosenIn(minor, via) ?? passingRelease(minor)) : goal;
}

/** A release of a minor that is only passed through has to be one from which the next minor can be reached. */
function fitToPass(version: string, goal: string, via: string[]): string {
    if (minorDistance(version, goal) <= 0) return version;
    const minor = minorOf(version);
    return chosenIn(minor, via) ?? later(version, etcdFloorIn(minor) ?? version);
}

function nextEtcd(from: string, target: string, via: string[]): string {
    if (minorDistance(from, target) <= 0) return target;
    const minor = minorAfter(from);
    const next = minor === minorOf(target) ? target : fitToPass(`${minor}.0`, target, via);
    const floor = etcdStepBefore(from, next) && later(from, fitToPass(from, next, via));
    return floor && floor !== from ? floor : next;
}

/** etcd moves with Kubernetes where one move does it, and goes ahead alone where it needs more. */
function nextVersions(from: Versions, goal: Versions, via: string[]): Versions {
    const kubernetes = nextKubernetes(from.kubernetes, goal.kubernetes, via);
    if (from.etcd === undefined || goal.etcd === undefined) return { kubernetes, etcd: goal.etcd };
    const usual = earlier(later(kubernetesRelease(kubernetes)?.etcd ?? from.etcd, from.etcd), goal.etcd);
    const target = kubernetes === goal.kubernetes ? goal.etcd : fitToPass(usual, goal.etcd, via);
    const etcd = nextEtcd(from.etcd, target, via);
    const stays = etcd !== target && minorDistance(from.kubernetes, goal.kubernetes) > 0;
    return { kubernetes: stays ? from.kubernetes : kubernetes, etcd };
}

/** `step` with the goal's patch release of each minor that they share, since a patch is no step of its own. */
export function withGoalPatches(step: Step, goal: Step): Step {
    const align = (own: string, wanted: string) => (minorDistance(own, wanted) <= 0 ? wanted : own);
    const etcd = step.etcd && goal.etcd ? align(step.etcd, goal.etcd) : goal.etcd;
    return { ...step, kubernetes: align(step.kubernetes, goal.kubernetes), etcd };
}

/** Releases go first. Then every root moves by one phase at a time, all together. A KMS migration is last. */
export function nextStep(from: Step, goal: Step, via: string[] = []): Step {
    const here = withGoalPatches(from, goal);
    if (here.kubernetes !== goal.kubernetes || here.etcd !== goal.etcd) {
        return { ...here, ...nextVersions(here, goal, via) };
    }
    if (roots.every((root) => here.rotation[root] === goal.rotation[root])) {
        return withKms(here, nextKmsState(here.kms, goal.kms));
    }
    const toward = (root: Root) => here.rotation[root] + Math.sign(goal.rotation[root] - here.rotation[root]);
    return { ...here, rotation: byRoot(toward) };
}

/** The steps after `from`, up to and with the goal. None if they differ in patch releases alone. */
export function stepsBetween(from: Step, goal: Step, via: string[] = []): Step[] {
    const steps: Step[] = [];
    for (let here = withGoalPatches(from, goal); stepKey(here) !== stepKey(goal); steps.push(here)) {
        here = nextStep(here, goal, via);
    }
    return steps;
}

/** The arguments in which a step differs from the goal. */
function argumentsFor(step: Step, goal: Step): Pick<ClusterDescription, "kubernetesVersion" | "etcd" | "pki"> {
    const moved = roots.filter((root) => step.rotation[root] !== goal.rotation[root]);
    const rotation = Object.fromEntries(moved.map((root) => [root, rotationAt(step.rotation[root])]));
    const otherKubernetes = step.kubernetes !== goal.kubernetes;
    return {
        ...(otherKubernetes && { kubernetesVersion: step.kubernetes }),
        // An unset release of etcd would follow that of Kubernetes.
        ...(step.etcd && (otherKubernetes || step.etcd !== goal.etcd) && { etcd: { version: step.etcd } }),
        ...(moved.length > 0 && { pki: { rotation } }),
    };
}

/** The description of the goal, as it would read at a step on the way. */
export function descriptionAt(description: ClusterDescription, step: Step, goal: Step): ClusterDescription {
    const { etcd, pki, ...rest } = argumentsFor(step, goal);
    return {
        ...description,
        ...rest,
        ...(step.kms !== goal.kms && { apiServer: { ...description.apiServer, ...kmsArguments(step.kms, goal.kms) } }),
        ...(etcd && { etcd: { ...description.etcd, ...etcd } }),
        ...(pki && { pki: { ...description.pki, rotation: { ...description.pki?.rotation, ...pki.rotation } } }),
    };
}

/** What moves between two steps, in words. Empty if nothing does. */
export function describeMove(from: Step, to: Step): string {
    const phases = new Map<string, Root[]>();
    for (const root of roots.filter((root) => from.rotation[root] !== to.rotation[root])) {
        const { generation, phase } = rotationAt(to.rotation[root]);
        const words = `phase ${phase} of generation ${generation}`;
        phases.set(words, [...(phases.get(words) ?? []), root]);
    }
    return [
        ...(from.kubernetes === to.kubernetes ? [] : [`Kubernetes ${from.kubernetes} to ${to.kubernetes}`]),
        ...(from.etcd === to.etcd ? [] : [`etcd ${from.etcd} to ${to.etcd}`]),
        ...[...phases].map(([words, moved]) => `${moved.join(", ")} to ${words}`),
        ...(from.kms === to.kms ? [] : [`Secrets ${describeKms(to.kms)}`]),
    ].join("; ");
}
