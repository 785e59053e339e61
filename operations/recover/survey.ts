// Looks at the survivor, and for the other controllers from every machine that can be asked. It changes nothing.
import { accessTo, namesWithRole } from "../../core/access";
import { type VisitModule, visitScript } from "../../core/boot/visit";
import { ports } from "../../core/layout";
import { urlHost } from "../../core/network/addresses";
import { InvalidInputError, type Problem } from "../../core/problems";
import type { Cluster } from "../apply/cluster";
import { observe } from "../apply/observe";
import { LoginError } from "../ssh/connection";
import { lastWords, linesOf } from "../ssh/output";
import { machineProblem, type Other, otherProblem, type Survivor, survivorProblem } from "./judge";
import { reachIn } from "./lease";

const modules: VisitModule[] = [
    ...(["common.sh", "kubelet.sh", "control-plane.sh", "pod-changes.sh", "etcd.sh", "quorum.sh"] as const),
    "recover.sh",
];
/** Workers see the network from other places than the survivor does. */
const witnessesAtMost = 5;

export function recoverScript({ access }: Cluster, node: string, ...command: string[]): string {
    return visitScript(modules, { WORK: accessTo(access, { node }).paths.work }, ...command);
}

async function ask(cluster: Cluster, name: string, ...command: string[]): Promise<string> {
    const connection = await cluster.connect(name);
    const outcome = await connection.script(recoverScript(cluster, name, ...command), { timeoutSeconds: 120 });
    if (linesOf(outcome.stdout, "end").length > 0) return outcome.stdout;
    throw new Error(`Cannot ask ${name}: ${lastWords(outcome)}`);
}

/** Reads the output of `report_survivor`. */
export function survivorIn(text: string, name: string): Survivor {
    const words = (word: string) => linesOf(text, word).map((line) => line.split(" "));
    const members = words("member").map(([, name = "", peer = "", , learner]) => ({ name, peer, learner }));
    const listed = words("lists").map(([name = "", peer = ""]) => ({ name, peer }));
    return {
        hosts: Object.fromEntries([...listed, ...members].map(({ name, peer }) => [name, urlHost(peer)])),
        // A member that is alone though its files list more may be what a run left that was cut short.
        hasQuorum: words("healthy").length > 0 && (members.length > 1 || listed.length === 1),
        isLearner: members.some((member) => member.name === name && member.learner === "yes"),
        reach: reachIn(linesOf(text, "lease")[0] ?? ""),
        needs: Number(linesOf(text, "needs")[0]),
        free: Number(linesOf(text, "free")[0]),
    };
}

const readSurvivor = async (cluster: Cluster, name: string) =>
    survivorIn(await ask(cluster, name, "report_survivor"), name);

function refuseFor(...found: (Problem | undefined)[]): void {
    const problems = found.flatMap((problem) => problem ?? []);
    if (problems.length > 0) throw new InvalidInputError(problems);
}

async function findOthers(cluster: Cluster, from: string, hosts: [name: string, host: string][]) {
    const { access } = cluster;
    for (const [name, host] of hosts) cluster.formerLogins.set(name, { ...access.ssh, host });
    const targets = hosts.flatMap(([name, host]) =>
        [ports.etcdPeer, access.apiPort, ports.kubelet].map((port) => ({ name, port, text: `${host} ${port}` })),
    );
    async function askWitness(witness: string) {
        try {
            const text = await ask(cluster, witness, "report_open_ports", ...targets.map(({ text }) => text));
            return [{ witness, open: linesOf(text, "open") }];
        } catch (error) {
            if (witness === from || !(error instanceof LoginError)) throw error;
            return [];
        }
    }
    const names = [...new Set(hosts.map(([name]) => name))];
    const [{ machines }, ...answers] = await Promise.all([
        observe(cluster, undefined, names),
        ...[from, ...namesWithRole(access, "worker").slice(0, witnessesAtMost)].map(askWitness),
    ]);
    const others = names.map((name): Other => {
        const own = targets.filter((target) => target.name === name);
        const open = answers
            .flat()
            .flatMap(({ witness, open }) =>
                own.filter(({ text }) => open.includes(text)).map(({ port }) => ({ port, witness })),
            );
        return { name, state: machines[name] ?? "It was not looked at.", open };
    });
    return { others, witnesses: answers.flat().map(({ witness }) => witness) };
}

/** Rejects with an `InvalidInputError` unless the quorum is lost, and this controller is all that is left of it. */
export async function survey(cluster: Cluster, from: string, authorities?: string[]) {
    const { machines } = await observe(cluster, undefined, [from]);
    refuseFor(machineProblem(from, machines[from] ?? "It was not looked at.", authorities));
    const survivor = await readSurvivor(cluster, from);
    refuseFor(survivorProblem(from, survivor));
    const hosts = [survivor.hosts, cluster.access.etcd?.hosts ?? {}].flatMap((each) => Object.entries(each));
    const found = await findOthers(
        cluster,
        from,
        hosts.filter(([name]) => name !== from),
    );
    refuseFor(...found.others.map(otherProblem));
    return { survivor, ...found };
}
