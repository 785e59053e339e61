import type { ApiServer, Observed, Pod } from "../types";
import type { Thresholds } from "./expiry";
import { camps, servedFaults } from "./failures";
import { critical, verdictOn, warning, worst, type Check, type Fault, type Level } from "./levels";

function endpointState(endpoint: ApiServer, thresholds: Thresholds): { level: Level; text: string } {
    const { status, error, served } = endpoint;
    const faults = servedFaults("the certificate that it serves", served, thresholds);
    const flaws = faults.map(({ text }) => text).join("; ");
    if (status === undefined) return critical(`cannot be reached: ${served?.distrust ? flaws : error}`);
    if (status === 401) return critical("refuses the kubeconfig's credentials");
    if (status !== 200 && status !== 403) return critical(`is not ready (${status})`);
    const level = worst([status === 403 ? "unknown" : "ok", ...faults.map((fault) => fault.level)]);
    const text = status === 403 ? "forbids this user to ask /readyz" : "is ready";
    return { level, text: flaws ? `${text}, but ${flaws}` : text };
}

function serverFaults(server: ApiServer, thresholds: Thresholds): Fault[] {
    const { name, status, error, served, identified, failingChecks } = server;
    const faults = servedFaults(`${name}: its certificate`, served, thresholds);
    if (status === 200 || served?.distrust) return faults;
    if (status === undefined) return [...faults, warning(`${name}: ${error}`)];
    if (status === 401 && identified) return [...faults, warning(`${name}: refuses the folder's admin certificate`)];
    if (status === 401 || status === 403) return faults;
    return [...faults, warning(`${name}: not ready (${[status, ...failingChecks].join(", ")})`)];
}

/** Each controller's server is asked too, since a balancer hides a bad one among good ones. */
export function judgeApi({ endpoint, apiServers }: Observed, readyPods: Pod[], thresholds: Thresholds): Check {
    const { level, text } = endpointState(endpoint, thresholds);
    const reached = apiServers.filter((server) => server.reached);
    // A firewall may hide them all, or those whose kubelets find them ready.
    const isHidden = (server: ApiServer) =>
        !server.reached &&
        (reached.length === 0 || readyPods.some((pod) => pod.program === "kube-apiserver" && pod.node === server.name));
    const faults = [
        ...endpoint.failingChecks.map((check) => ({ level, text: check })),
        ...apiServers.filter((server) => !isHidden(server)).flatMap((server) => serverFaults(server, thresholds)),
    ];
    const split = camps([endpoint, ...apiServers], ({ clusterId }) => clusterId);
    if (split) faults.unshift(critical(`these serve different clusters: ${split}`));
    const asked = apiServers.length > 0 ? `; ${reached.length} of ${apiServers.length} servers reached directly` : "";
    return verdictOn("api", `${endpoint.name} ${text}${asked}`, faults, level);
}
