// What the pods can reach: each other, Services, and cluster DNS.
import type { Execution } from "../../api/exec";
import { canonicalHost } from "../../core/network/addresses";
import { count } from "../words";
import { port } from "./objects";
import type { Probe } from "./pods";
import type { Finding, Session } from "./session";

interface Service {
    spec: { clusterIP: string; ports: { port: number }[] };
}

const linesOf = (text: string) => text.split("\n").filter(Boolean);

/** GNU timeout's. */
const timedOut = 124;

function whyNotConnected({ error, status, stderr }: Execution): string {
    if (error !== undefined) return `the command could not be run: ${error}`;
    if (status === timedOut) return "no answer";
    return /connect: (.*)/.exec(stderr)?.[1] ?? linesOf(stderr).at(-1) ?? `status ${status}`;
}

/** `way` names the two ends. */
async function fetchName(session: Session, from: Probe, address: string, expected: string, way: string) {
    const result = await session.exec(from.name, "fetch", address, `${port}`);
    const [connected, name, end] = linesOf(result.stdout);
    if (name === expected && end === "end") return;
    let reason = "small packets pass, but large ones do not. Check networkMtu";
    if (!connected || result.error !== undefined) reason = whyNotConnected(result);
    else if (name === undefined) reason = "it connects, but no data arrives. Check networkMtu";
    else if (name !== expected) reason = "another pod has answered";
    throw new Error(`${way} (${address}): ${reason}`);
}

export async function checkPodNetwork(session: Session, callers: Probe[], probes: Probe[]): Promise<Finding> {
    const attempts = callers.flatMap((from) =>
        probes
            .filter((to) => to !== from)
            .flatMap(({ name, node, addresses }) =>
                addresses.map(
                    (address) => () => fetchName(session, from, address, name, `From ${from.node} to ${node}`),
                ),
            ),
    );
    const nodes = new Set(probes.map(({ node }) => node)).size;
    return {
        message: `${count(attempts.length, "connection")} between pods on ${count(nodes, "node")}`,
        problems: await session.failuresOf(attempts),
        remedy: "Check the pod network's agents, the firewall between these nodes, and cluster-wide network policies.",
    };
}

/** Each calls the Service of the next pod. With one pod behind it, a retry cannot hide a path that is broken. */
const nextOf = (probes: Probe[], from: Probe) => probes[(probes.indexOf(from) + 1) % probes.length] ?? from;

const serviceOf = async (session: Session, { name }: Probe) =>
    (await session.json<Service>(session.path("services", name))).spec.clusterIP;

export async function checkServices(session: Session, callers: Probe[], probes: Probe[]): Promise<Finding> {
    const attempts = callers.flatMap((from) => [
        async () => {
            const to = nextOf(probes, from);
            const way = `From ${from.node} to the Service of a pod on ${to.node}`;
            await fetchName(session, from, await serviceOf(session, to), to.name, way);
        },
        async () => {
            const { spec } = await session.json<Service>("/api/v1/namespaces/default/services/kubernetes");
            const result = await session.exec(from.name, "reach", spec.clusterIP, `${spec.ports[0]?.port}`);
            if (result.status === 0) return;
            throw new Error(`From ${from.node} to the API's Service (${spec.clusterIP}): ${whyNotConnected(result)}`);
        },
    ]);
    return {
        message: `a pod's Service and the API's, from ${count(callers.length, "pod")}`,
        problems: await session.failuresOf(attempts),
        remedy: "Check kube-proxy, or what replaces it, on the calling nodes.",
    };
}

export async function checkDns(session: Session, callers: Probe[], domain: string): Promise<Finding> {
    async function lookUp(from: Probe, name: string) {
        const expected = await serviceOf(session, from);
        const { stdout, stderr, error } = await session.exec(from.name, "resolve", name);
        const found = [...new Set(linesOf(stdout).map((line) => canonicalHost(line.split(/\s/)[0] ?? "")))];
        if (found.includes(canonicalHost(expected))) return;
        const reason =
            found.length > 0
                ? `is ${found.join(", ")}, not ${expected}`
                : `does not resolve (${error ?? linesOf(stderr).join(", ")})`;
        throw new Error(`On ${from.node}: ${name} ${reason}`);
    }
    const attempts = callers.map((from) => async () => {
        await lookUp(from, `${from.name}.${session.namespace}.svc.${domain}.`);
        await lookUp(from, from.name);
    });
    return {
        message: `a Service's full and short name, from ${count(callers.length, "pod")}`,
        problems: await session.failuresOf(attempts),
        remedy: "Check CoreDNS's pods in kube-system. Pods reach them through a Service.",
    };
}
