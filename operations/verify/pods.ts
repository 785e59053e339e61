// Starts the pods, and tries the API server's way to them.
import { count, messageOf } from "../words";
import { namespaceObject, type Place, podObject, serviceObject } from "./objects";
import { type Finding, LastingError, type Session } from "./session";

export interface Probe {
    name: string;
    node: string;
    addresses: string[];
}

interface ContainerState {
    waiting?: { reason?: string; message?: string };
    running?: object;
    terminated?: { reason?: string; message?: string; exitCode?: number };
}

interface PodStatus {
    phase?: string;
    message?: string;
    podIPs?: { ip: string }[];
    conditions?: { type: string; status: string; message?: string }[];
    containerStatuses?: { state?: ContainerState }[];
}

const joined = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(": ").replace(/\s+/g, " ").trim();

function whyNotReady({ message, conditions, containerStatuses }: PodStatus): string {
    const scheduled = conditions?.find(({ type }) => type === "PodScheduled");
    const { waiting, running, terminated } = containerStatuses?.[0]?.state ?? {};
    if (terminated) return joined(`it ended with status ${terminated.exitCode}`, terminated.reason, terminated.message);
    if (waiting) return joined(waiting.reason, waiting.message);
    if (running) return "it runs, but its kubelet cannot connect to it";
    if (message) return message;
    if (!scheduled) return "no scheduler has looked at it";
    return scheduled.status === "True" ? "its kubelet has not taken it up" : joined("not scheduled", scheduled.message);
}

/** Only an event tells why a pod gets no network or no volume. */
async function lastWarning(session: Session, pod: string): Promise<string | undefined> {
    const selector = encodeURIComponent(`involvedObject.name=${pod},type=Warning`);
    const events = await session
        .json<{ items: { message?: string }[] }>(session.path(`events?fieldSelector=${selector}`))
        .catch(() => undefined);
    return events?.items.at(-1)?.message;
}

async function readyPod(session: Session, name: string, node: string): Promise<Probe> {
    const { status = {} } = await session.json<{ status?: PodStatus }>(session.path("pods", name));
    const isReady = status.conditions?.some((each) => each.type === "Ready" && each.status === "True");
    if (isReady && status.podIPs?.length) return { name, node, addresses: status.podIPs.map(({ ip }) => ip) };
    const [reason, warning] = [whyNotReady(status), await lastWarning(session, name)];
    const text = `On ${node}: ${reason}${warning && !reason.includes(warning) ? ` (${joined(warning)})` : ""}`;
    throw status.phase === "Failed" || status.phase === "Succeeded" ? new LastingError(text) : new Error(text);
}

/** Each pod gets a Service of its own now, which has the time until it is called to reach every node. */
export async function startPods(session: Session, places: Place[], image: string) {
    // Longer than all checks can take.
    const lifetime = Math.ceil(session.timeoutSeconds) * 8 + 600;
    const wanted = places.map((place, index) => ({ name: `probe-${index + 1}`, place }));
    const refusals = await session.failuresOf([
        async () => {
            await session.create("/api/v1/namespaces", namespaceObject(session.namespace));
            for (const { name, place } of wanted) {
                // This is refused until the controller manager has made the namespace's service account.
                await session.create(session.path("pods"), podObject(name, place, image, lifetime));
                await session.create(session.path("services"), serviceObject(name));
            }
        },
    ]);
    const started: (Probe | undefined)[] = [];
    const attempts = wanted.map(({ name, place }, index) => async () => {
        started[index] = await readyPod(session, name, place.node);
    });
    const problems = refusals.length > 0 ? refusals : await session.failuresOf(attempts);
    const probes = started.filter((probe) => probe !== undefined);
    const nodes = [...new Set(places.map(({ node }) => node))].join(", ");
    const remedy =
        refusals.length > 0
            ? "The controller manager must run, and admission must allow read-only hostPath volumes in this namespace."
            : `The pods run ${image} with the node's /usr, and need bash, coreutils and systemd-socket-activate there.`;
    return {
        message: `${probes.length} of ${count(places.length, "pod")} ready, for ${nodes}`,
        problems,
        remedy,
        probes,
    };
}

const kubeletRemedy = "The API servers must reach each kubelet's port 10250, and accept its certificate.";

export async function checkLogs(session: Session, probes: Probe[]): Promise<Finding> {
    const attempts = probes.map(({ name, node }) => async () => {
        const log = await session.text(session.path("pods", name, "log?limitBytes=4096")).catch((error) => {
            throw new Error(`On ${node}: ${messageOf(error)}`);
        });
        if (!log.includes(`${name} started`)) throw new Error(`On ${node}: the log lacks the line that the pod wrote.`);
    });
    const problems = await session.failuresOf(attempts);
    return { message: `the logs of ${count(probes.length, "pod")}`, problems, remedy: kubeletRemedy };
}

/** `callers` are the pods in which a command can be run. */
export async function checkExec(session: Session, probes: Probe[]): Promise<Finding & { callers: Probe[] }> {
    const passed = new Set<string>();
    const attempts = probes.map(({ name, node }) => async () => {
        const { stdout, stderr, status, error } = await session.exec(name, "echo", name);
        if (status === 0 && stdout.trim() === name) return passed.add(name);
        throw new Error(`On ${node}: ${error ?? joined(`status ${status}`, stderr, stdout)}`);
    });
    const problems = await session.failuresOf(attempts);
    const callers = probes.filter(({ name }) => passed.has(name));
    return { message: `a command in ${count(probes.length, "pod")}`, problems, remedy: kubeletRemedy, callers };
}
