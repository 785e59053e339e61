// A description and the keys that exist, as the planner takes them.
import { createHash } from "node:crypto";
import { staticPods } from "../control-plane";
import { peerUrl } from "../etcd/member";
import { nodeDescriber } from "../node/describe";
import type { NodeDescription } from "../node/part";
import { markIn, podName } from "../node/static-pods";
import { generationsAt, type PartialKeys } from "../pki/plan";
import { liveGenerations, rotationAt } from "../pki/rotation";
import { standIns, withStandIns } from "../pki/stand-ins";
import { certificateTable } from "../pki/table";
import type { Root, RootGenerations, Secrets } from "../pki/types";
import type { Problem } from "../problems";
import { kubernetesImages } from "../releases/images";
import { machineSettings, nodeMachine, poolMachine } from "../settings/machine";
import type { ClusterDescription, Settings } from "../settings/types";
import { compareNames, controllersOf } from "../topology";
import { checkArguments } from "../validate";
import { byRoot, descriptionAt, type Step, stepKey, stepOf } from "./steps";
import type { Release, Wanted } from "./types";

/** The keys that the state holds, and the step for which its leaves were issued. */
export interface HeldKeys {
    keys: PartialKeys;
    step: Step;
}

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
const signerAt = (step: Step, root: Root) => liveGenerations(rotationAt(step.rotation[root])).active;

/** A key that is yet to be made has a stand-in, which differs from that of the generations beside it. */
export function secretsAt(settings: Settings, held: HeldKeys): Secrets {
    const step = stepOf(settings);
    const rootsOf = (standIn: 0 | 1, root: Root, generation: number) => {
        const { pem, secret } = standIns[standIn];
        if (root === "encryptionKey") return [{ name: `generation-${generation}`, provider: "secretbox", secret }];
        return root === "serviceAccountKey" ? pem : { cert: pem, key: pem };
    };
    const parity = (generation: number) => (generation % 2) as 0 | 1;
    const roots = byRoot((root) => {
        const live = generationsAt(settings.pki.rotation[root]).map((n) => [n, rootsOf(parity(n), root, n)]);
        return { ...Object.fromEntries(live), ...held.keys.roots[root] };
    }) as RootGenerations;
    const leaves = certificateTable(settings).map(({ name, authority }) => {
        const signer = signerAt(step, authority);
        const { pem } = standIns[parity(signer)];
        if (signer !== signerAt(held.step, authority)) return [name, { cert: pem, key: pem }];
        return [name, held.keys.leaves[name] ?? { cert: pem, key: held.keys.leafKeys?.[name] ?? pem }];
    });
    return withStandIns(settings, { ...held.keys, roots, leaves: Object.fromEntries(leaves) }, standIns[0]);
}

/** The digests are those that agent/visits/observe.sh gives. */
function releaseOf(settings: Settings, name: string, { files, pods, restarts, variables }: NodeDescription): Release {
    const lines = (variable: string) => `${variables[variable] ?? ""}`.split("\n").filter(Boolean);
    const controller = controllersOf(settings).find((it) => it.name === name && "HEALTH" in variables);
    const leaves = certificateTable(settings).flatMap((leaf) => [`/${leaf.name}.crt`, `/${leaf.name}.key`]);
    const podReads = (controller ? staticPods(machineSettings(settings, { kind: "node", name }), controller) : []).map(
        (pod) => [
            pod.name,
            // They read their leaves again by themselves.
            pod.files.filter((path) => !leaves.some((leaf) => path.endsWith(leaf))),
        ],
    );
    const downloads = lines("DOWNLOADS").map((line) => [line.split(" ")[0] ?? "", sha256(`${line}\n`)]);
    return {
        digest: `${variables.DIGEST}`,
        files: Object.fromEntries(
            files.map(({ path, mode, content }) => [path, `${mode.toString(8)}:${sha256(content)}`]),
        ),
        programs: Object.fromEntries([
            ...pods.map((pod) => [podName(pod), markIn(pod.content) ?? sha256(pod.content)]),
            ...downloads.filter(([program = ""]) => program in restarts),
        ]),
        reads: { ...restarts, ...Object.fromEntries(podReads) },
        formerly: Object.fromEntries(
            lines("FORMAT_1_MARKS").map((line) => [line.replace(/-\w+ .*/, ""), line.split(" ")[1] ?? ""]),
        ),
    };
}

/** Arguments that name the goal's programs, and so would be wrong at any other release. */
function pinned(description: ClusterDescription, settings: Settings, step: Step, goal: Step): Problem[] {
    const images = Object.keys(description.containerImages ?? {});
    const ofKubernetes = [
        ...(settings.install.kubernetes === "image" ? ["install.kubernetes"] : []),
        ...Object.keys(settings.install.checksums).flatMap((key) =>
            /^kube/.test(key) ? [`install.checksums.${key}`] : [],
        ),
        ...images.flatMap((key) => (key in kubernetesImages ? [`containerImages.${key}`] : [])),
    ];
    const problem = (what: string) => (path: string) => ({
        path,
        message: `fixes the programs of one release, and the way there leads through ${what}. Describe that release first, with its own ${path}, and apply it.`,
    });
    return [
        ...(step.kubernetes === goal.kubernetes ? [] : ofKubernetes.map(problem(`Kubernetes ${step.kubernetes}`))),
        ...(step.etcd === goal.etcd || !images.includes("etcd")
            ? []
            : ["containerImages.etcd"].map(problem(`etcd ${step.etcd}`))),
    ];
}

/** Remembers the result for each key. */
function remembered<Input, Result>(keyOf: (input: Input) => string, compute: (input: Input) => Result) {
    const results = new Map<string, Result>();
    return (input: Input): Result => {
        const result = results.get(keyOf(input)) ?? compute(input);
        results.set(keyOf(input), result);
        return result;
    };
}

/** With an external etcd, every controller can begin. */
export function foundersOf({ nodes, etcd }: Settings): string[] {
    return Object.keys(nodes)
        .filter((name) => nodes[name]?.role === "controller")
        .filter((name) => etcd.mode === "external" || etcd.founders.includes(name))
        .sort(compareNames);
}

export interface Destination extends Wanted {
    /** The description as it would read at a step. `problemsAt` says whether it can. */
    at(step: Step): { args: ClusterDescription; settings: Settings };
    describe(step: Step, machine: Parameters<Wanted["releaseAt"]>[1]): NodeDescription;
}

export function destinationOf(
    description: ClusterDescription,
    goalSettings: Settings,
    held: HeldKeys,
    isRendered = false,
): Destination {
    const goal = stepOf(goalSettings);
    const at = remembered(stepKey, (step) => {
        const args = descriptionAt(description, step, goal);
        const { settings = goalSettings, errors } =
            stepKey(step) === stepKey(goal) ? { errors: [] } : checkArguments(args);
        const where = `At Kubernetes ${step.kubernetes}${step.etcd ? ` and etcd ${step.etcd}` : ""}, which the plan passes through`;
        const problems = errors.map(({ path, message }) => ({ path, message: `${where}: ${message}` }));
        return { args, settings, problems: [...problems, ...pinned(description, goalSettings, step, goal)] };
    });
    const describerAt = remembered(stepKey, (step) =>
        nodeDescriber(at(step).settings, secretsAt(at(step).settings, held)),
    );
    const describe: Destination["describe"] = (step, { kind, name }) =>
        describerAt(step)((kind === "node" ? nodeMachine : poolMachine)(at(step).settings, name));
    const release = remembered(
        ([step, { kind, name }]: Parameters<Wanted["releaseAt"]>) => `${stepKey(step)} ${kind} ${name}`,
        ([step, machine]) => releaseOf(at(step).settings, machine.name, describe(step, machine)),
    );
    const peers = new Map(controllersOf(goalSettings).map((it) => [it.name, it.etcdHost && peerUrl(it)]));
    const nodes = Object.entries(goalSettings.nodes).map(([name, { role }]) => [
        name,
        { role, etcdPeer: peers.get(name) },
    ]);
    return {
        goal,
        nodes: Object.fromEntries(nodes),
        pools: Object.keys(goalSettings.pools).sort(),
        founders: foundersOf(goalSettings),
        isRendered,
        at,
        describe,
        releaseAt: (step, machine) => release([step, machine]),
        problemsAt: (step) => at(step).problems,
    };
}
