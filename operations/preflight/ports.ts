// Whether machines reach the TCP ports that the cluster needs of each other.
import { visitScript } from "../../core/boot/visit";
import { allNodes, controllers, firewallOpenings } from "../../core/report/firewall";
import { hostPort } from "../../core/topology";
import type { Connection } from "../ssh/connection";
import { lastWords, linesOf, wordsOf } from "../ssh/output";
import { grouped, some, type Subject, type Verdict, verdict } from "./subject";

export interface Probe {
    from: Subject;
    to: Subject;
    host: string;
    port: number;
    purpose: string;
}

export interface ProbeResult extends Probe {
    result: "open" | "refused" | "silent" | "unreachable" | "unknown";
    /** Whether a listener of ours was there all the while. Otherwise a refusal is the machine's own, and the way is open. */
    listened: boolean;
}

/** Between workers, each tries only the next few, so that the probes grow with the cluster and not with its square. */
const neighbours = 8;
const limitSeconds = 4;
const listenSeconds = 60;

function hostOf({ addresses, facts }: Subject): string | undefined {
    return addresses[0] ?? facts.addresses.find(({ device }) => facts.defaultDevices.includes(device))?.address;
}

/** The rows of the report's firewall table that are TCP between machines, for each pair of which one changes. */
export function probesOf(subjects: Subject[]): Probe[] {
    const settings = subjects.find(({ steps }) => steps.length > 0)?.steps.at(-1);
    const workers = subjects.filter(({ role }) => role === "worker");
    const among = (group: string) =>
        group.startsWith(allNodes)
            ? subjects
            : subjects.filter(({ role }) => group === controllers && role === "controller");
    const isNear = (from: Subject, to: Subject) =>
        from.role === "controller" ||
        to.role === "controller" ||
        (workers.indexOf(to) - workers.indexOf(from) + workers.length) % workers.length <= neighbours;
    return (settings ? firewallOpenings(settings) : []).flatMap((opening) => {
        const port = Number(/^TCP (\d+)$/.exec(opening.port)?.[1]);
        if (!port || opening.optional) return [];
        return among(opening.to).flatMap((to) => {
            const host = hostOf(to);
            if (host === undefined) return [];
            return among(opening.from)
                .filter((from) => from !== to && (from.changes || to.changes) && isNear(from, to))
                .map((from) => ({ from, to, host, port, purpose: opening.purpose }));
        });
    });
}

export function judgeProbes(results: ProbeResult[]): Verdict[] {
    const failed = results.filter(({ result, listened }) => result !== "open" && (result !== "refused" || listened));
    return grouped(failed, ({ to, port, result }) => `${to.name} ${port} ${result}`).flatMap(([, group]) => {
        const [first] = group;
        if (!first) return [];
        const { to, host, port, purpose, result } = first;
        const what = `TCP ${port} (${purpose}) at ${host}`;
        const sources = some(group.map(({ from }) => from.name));
        if (result === "unknown") {
            return [verdict(to, false, `${what} could not be tried from ${sources}: see that the name resolves there`)];
        }
        const how = result === "silent" ? "does not answer" : result === "refused" ? "is rejected" : "has no route";
        const remedy = "open it in the firewalls on the way";
        // Between machines that run, it is the cluster's sickness, and must not stand in the way of a repair.
        const joining = (subject: Subject) => subject.changes && subject.state !== "running";
        if (joining(to)) return [verdict(to, true, `${what} ${how} from ${sources}: ${remedy}`)];
        const others = group.map(({ from }) => from).filter((from) => !joining(from));
        return [
            ...group
                .filter(({ from }) => joining(from))
                .map(({ from }) => verdict(from, true, `${to.name}'s ${what} ${how} from here: ${remedy}`)),
            ...(others.length > 0
                ? [verdict(to, false, `${what} ${how} from ${some(others.map(({ name }) => name))}: ${remedy}`)]
                : []),
        ];
    });
}

type Connections = (subject: Subject) => Pick<Connection, "script">;

/** Bare machines listen meanwhile, which tells a firewall that rejects from a port that nothing serves yet. */
export async function tryPorts(probes: Probe[], connectionOf: Connections): Promise<Verdict[]> {
    const visit = (subject: Subject, ...command: string[]) =>
        connectionOf(subject).script(visitScript(["ports.sh"], { LIMIT: limitSeconds }, ...command), {
            timeoutSeconds: listenSeconds,
        });
    const canListen = ({ to, host, port }: Probe) =>
        to.state === "bare" &&
        to.facts.addresses.some(({ address }) => address === host) &&
        !to.facts.listeners.some((listener) => listener.port === port);
    const listening = await Promise.all(
        [...new Set(probes.filter(canListen).map(({ to }) => to))].map(async (to) => {
            const own = probes.filter((probe) => probe.to === to && canListen(probe));
            const places = new Set(own.map(({ host, port }) => hostPort(host, port)));
            const { stdout } = await visit(to, "start_listening", `${listenSeconds}`, ...places);
            return { to, pid: linesOf(stdout, "listening")[0] };
        }),
    );
    const tried = await Promise.all(
        [...new Set(probes.map(({ from }) => from))].map(async (from) => {
            const own = probes.filter((probe) => probe.from === from);
            return {
                from,
                own,
                outcome: await visit(from, "try_ports", ...own.flatMap(({ host, port }) => [host, `${port}`])),
            };
        }),
    );
    const listened = new Set<Subject>();
    await Promise.all(
        listening.map(async ({ to, pid }) => {
            if (pid && (await visit(to, "stop_listening", pid)).status === 0) listened.add(to);
        }),
    );
    const results = tried
        .filter(({ outcome }) => outcome.status === 0)
        .flatMap(({ own, outcome }) => {
            const answers = new Map(wordsOf(outcome.stdout, "port").map(([host, port, is]) => [`${host} ${port}`, is]));
            return own.map((probe) => ({
                ...probe,
                result: (answers.get(`${probe.host} ${probe.port}`) ?? "unknown") as ProbeResult["result"],
                listened: listened.has(probe.to) && canListen(probe),
            }));
        });
    return [
        ...judgeProbes(results),
        ...tried
            .filter(({ outcome }) => outcome.status !== 0)
            .map(({ from, outcome }) =>
                verdict(from, false, `could not try the others' ports (${lastWords(outcome)}): run this again`),
            ),
    ];
}
