// Whether the description fits a machine's own network.
import { when } from "../../../core/data";
import { canonicalHost, isIP, isLoopback } from "../../../core/network/addresses";
import { cidrsOverlap, parseCidrs } from "../../../core/network/cidr";
import { type Subject, type Verdict, verdict } from "../subject";

/** The names that a machine has to resolve: its own, and the API's. `host.hostsEntries` answers for those that it has. */
export function namesToResolve({ addresses, steps }: Pick<Subject, "addresses" | "steps">): string[] {
    const settings = steps.at(-1);
    if (!settings) return [];
    const api = when(settings.apiServer.localProxyPort === undefined, ...settings.apiServers.slice(0, 1));
    const entries = settings.host.hostsEntries.flatMap(({ names }) => names);
    return [...new Set([...addresses, ...api])].filter((name) => !isIP(name) && !entries.includes(name));
}

export function judgeNetwork(subject: Subject): Verdict[] {
    const { addresses, state, facts } = subject;
    const settings = subject.steps.at(-1);
    const found: Verdict[] = [];
    const say = (fatal: boolean, message: string) => found.push(verdict(subject, fatal, message));
    const own = facts.addresses.map(({ address }) => address);
    for (const address of addresses.filter((text) => isIP(text) && !isLoopback(text))) {
        if (own.length === 0 || own.includes(canonicalHost(address))) continue;
        say(true, `does not have the address ${address}, but ${own.join(", ")}: correct its address, or its ssh.host`);
    }
    for (const name of namesToResolve(subject)) {
        const answers = Object.hasOwn(facts.resolved, name) ? (facts.resolved[name] ?? []) : [];
        const remedy = "add it to DNS, or to host.hostsEntries";
        // The script waits for a name, and DNS may only be slow.
        if (answers.length === 0) say(false, `cannot resolve ${name}: ${remedy}`);
        else if (addresses.includes(name) && answers.every(isLoopback)) {
            say(true, `resolves its address ${name} to loopback only: correct its /etc/hosts, or give an IP address`);
        }
    }
    if (!settings) return found;
    const { mtu = Infinity, device } = facts.addresses.find(({ address }) => addresses.includes(address)) ?? {};
    if (settings.cni !== "none" && settings.networkMtu > mtu) {
        say(false, `has an MTU of ${mtu} on ${device}, so pods' large packets are lost: lower networkMtu to that`);
    }
    // Later the cluster's own interfaces are in these ranges.
    for (const { network, device } of state === "bare" ? facts.addresses : []) {
        for (const argument of ["podCidr", "serviceCidr"] as const) {
            const overlaps = parseCidrs(settings[argument]).some((range) =>
                parseCidrs(network).some((other) => cidrsOverlap(range, other)),
            );
            if (overlaps) say(false, `has ${network} on ${device}, which overlaps ${argument}: move one of them`);
        }
    }
    return found;
}
