// Whether the controllers can keep `apiServer.virtualIp`. Before they do, nobody may have it.
import { visitScript } from "../../core/boot/visit";
import { when } from "../../core/data";
import { parseAddress } from "../../core/network/addresses";
import { cidrContains, parseCidrs } from "../../core/network/cidr";
import { keepalivedPaths, vrrpHost } from "../../core/node/virtual-ip";
import type { Settings } from "../../core/settings/types";
import { flag } from "../../core/shell";
import type { Connection } from "../ssh/connection";
import { lastWords, linesOf } from "../ssh/output";
import { some, type Subject, type Verdict, verdict } from "./subject";

const argument = "apiServer.virtualIp";

/** The interfaces on whose networks the address is. */
function devicesNear({ facts }: Subject, virtualIp: string): string[] {
    const address = parseAddress(virtualIp);
    return facts.addresses
        .filter((own) => own.address !== virtualIp)
        .filter(({ network }) => address && parseCidrs(network).some((range) => cidrContains(range, address)))
        .map(({ device }) => device);
}

function judgeController(subject: Subject, { apiServer }: Settings, virtualIp: string, output: string): Verdict[] {
    const { virtualIpInterface } = apiServer;
    const lacks = linesOf(output, "lacks");
    const host = vrrpHost(subject, virtualIp) ?? "";
    const own = [host, ...(Object.hasOwn(subject.facts.resolved, host) ? (subject.facts.resolved[host] ?? []) : [])];
    const device =
        virtualIpInterface ??
        subject.facts.addresses.find(({ address }) => address !== virtualIp && own.includes(address))?.device;
    const near = devicesNear(subject, virtualIp);
    const found: Verdict[] = [];
    const say = (fatal: boolean, message: string) => found.push(verdict(subject, fatal, message));
    if (lacks.includes("keepalived")) {
        say(
            true,
            `lacks keepalived, which ${argument} needs, and has neither apt nor dnf: add it to the machine's image`,
        );
    }
    if (lacks.includes("interface")) {
        say(true, `has no interface ${virtualIpInterface}: correct ${argument}Interface, or leave it out`);
    } else if (device !== undefined && !near.includes(device)) {
        const remedy = near[0] ? `set ${argument}Interface to ${near[0]}` : "choose an address on that network";
        say(
            false,
            `would hold ${virtualIp} on ${device}, whose network does not have it, so nobody may find it: ${remedy}`,
        );
    }
    if (own.includes(virtualIp) && own.every((address) => address === host || address === virtualIp)) {
        say(true, `resolves its address ${host} to ${argument}, which moves: give the machine's own address`);
    }
    return found;
}

/** Once a controller keeps the address, its holder may be one that has left the description, or that SSH does not reach. */
function judgeStrangers(subjects: Subject[], outputs: Map<Subject, string>, virtualIp: string): Verdict[] {
    const keeps = (subject: Subject) => linesOf(outputs.get(subject) ?? "", "keeps").length > 0;
    const remedy = `take it away there, or choose a free ${argument}`;
    const holders = subjects
        .filter((it) => it.role === "worker" || (outputs.has(it) && !keeps(it)))
        .filter(({ facts }) => facts.addresses.some(({ address }) => address === virtualIp));
    if (holders.length > 0) {
        // It stops the controllers that would claim the address, also where the plan leaves its holder alone.
        const message = `finds ${virtualIp} in use, on ${some(holders.map(({ name }) => name))} and by no keepalived of ours: ${remedy}`;
        return [...outputs.keys()].map((subject) => verdict(subject, !keeps(subject), message));
    }
    if (subjects.some(keeps)) return [];
    return [...outputs].flatMap(([subject, output]) =>
        linesOf(output, "neighbour").map((mac) =>
            verdict(subject, true, `finds ${virtualIp} in use, by the machine with the MAC address ${mac}: ${remedy}`),
        ),
    );
}

export async function tryVirtualIp(
    subjects: Subject[],
    connectionOf: (subject: Subject) => Pick<Connection, "script">,
): Promise<Verdict[]> {
    const outputs = new Map<Subject, string>();
    const controllers = subjects.filter(({ role }) => role === "controller");
    const wanted = controllers.find(({ steps }) => steps.length > 0)?.steps.at(-1);
    const virtualIp = wanted?.apiServer.virtualIp;
    if (!wanted || virtualIp === undefined) return [];
    const outcomes = await Promise.all(
        controllers.map(async (subject) => {
            const variables = {
                VIRTUAL_IP: virtualIp,
                PORT: wanted.apiServer.bindPort,
                DEVICE: wanted.apiServer.virtualIpInterface ?? "",
                // Beyond a router it has no neighbour's entry to read.
                IS_NEAR: flag(devicesNear(subject, virtualIp).length),
                BIN: wanted.paths.binaries,
                CONTROLLERS_FILE: keepalivedPaths.controllers,
            };
            const script = visitScript(["virtual-ip.sh"], variables, "tell_of_virtual_ip");
            return [subject, await connectionOf(subject).script(script, { timeoutSeconds: 60 })] as const;
        }),
    );
    const found = outcomes.flatMap(([subject, outcome]) => {
        if (linesOf(outcome.stdout, "end").length === 0) {
            return [verdict(subject, false, `could not look for ${virtualIp} (${lastWords(outcome)}): run this again`)];
        }
        outputs.set(subject, outcome.stdout);
        return when(subject.changes, ...judgeController(subject, wanted, virtualIp, outcome.stdout));
    });
    return [...found, ...judgeStrangers(subjects, outputs, virtualIp)];
}
