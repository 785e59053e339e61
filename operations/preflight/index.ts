// Looks at all machines at once, before any is changed.
import { nodePaths } from "../../core/layout";
import { kernelModulesOf } from "../../core/node/host";
import type { Findings } from "../../core/problems";
import { compareNames, splitFamilies } from "../../core/topology";
import { gatherFacts, type Questions } from "./facts";
import { judgeNetwork, namesToResolve } from "./judge/network";
import { judgeOccupants, remainsPatterns, rivalUnits } from "./judge/occupants";
import { backupPrograms, firewallPrograms, hinderingUnits, judgeSystem, neededPrograms } from "./judge/system";
import { judgeClocks, judgeTwins } from "./judge/together";
import { probesOf, tryPorts } from "./ports";
import type { PreflightMachine, PreflightRequest } from "./request";
import { trySources } from "./sources";
import { type Subject, type Verdict, verdict } from "./subject";
import { tryVirtualIp } from "./virtual-ip";
import { accessTo } from "../../core/access";
import { machineSettings } from "../../core/settings/machine";

function questionsFor(subject: Omit<Subject, "facts">, { access }: PreflightRequest): Questions {
    const { role, steps } = subject;
    const images =
        accessTo(access, { node: subject.name }).cri === "crio" ? "/var/lib/containers" : "/var/lib/containerd";
    return {
        binaries: access.paths.binaries,
        folders: [images, nodePaths.kubeletState, access.paths.work],
        programs: [...new Set([...neededPrograms(role, steps).keys(), ...backupPrograms, ...firewallPrograms])],
        modules: [...new Set(steps.flatMap(kernelModulesOf))],
        units: [...Object.keys(hinderingUnits), ...rivalUnits],
        patterns: remainsPatterns,
        names: namesToResolve(subject),
    };
}

/** All that follows from the facts alone. */
export function judgeFacts(subjects: Subject[]): Verdict[] {
    return [
        ...subjects.flatMap((subject) =>
            [judgeSystem, judgeNetwork, judgeOccupants].flatMap((judge) => judge(subject)),
        ),
        ...judgeClocks(subjects),
        ...judgeTwins(subjects),
    ];
}

/** By machine. What is wrong with a machine that the plan leaves alone stops nothing. */
export function findingsOf(verdicts: Verdict[], machines: Pick<PreflightMachine, "name" | "changes">[]): Findings {
    const changing = new Set(machines.filter(({ changes }) => changes).map(({ name }) => name));
    const findings: Findings = { errors: [], warnings: [] };
    for (const { name, fatal, message } of verdicts.toSorted((a, b) => compareNames(a.name, b.name))) {
        findings[fatal && changing.has(name) ? "errors" : "warnings"].push({ path: `nodes.${name}`, message });
    }
    return findings;
}

/** Every problem that the machines would have with the plan. It changes nothing that lasts. */
export async function preflight(request: PreflightRequest): Promise<Findings> {
    const { access, machines } = request;
    const silent: Verdict[] = [];
    const looked = await Promise.all(
        machines.map(async ({ connection, ...machine }) => {
            const steps = request.steps
                .filter(({ nodes }) => Object.hasOwn(nodes, machine.name))
                .map((step) => machineSettings(step, { kind: "node", name: machine.name }));
            const { role = "worker", address } = steps.at(-1)?.nodes[machine.name] ?? access.nodes[machine.name] ?? {};
            const known = { ...machine, role, steps, addresses: splitFamilies(address) };
            const facts = await gatherFacts(connection, questionsFor(known, request));
            if (typeof facts !== "string") return [[{ ...known, facts }, connection] as const];
            silent.push(
                verdict(machine, true, `could not be looked at (${facts}): check the machine, and run this again`),
            );
            return [];
        }),
    );
    const connections = new Map<Subject, PreflightMachine["connection"]>(looked.flat());
    const subjects = [...connections.keys()];
    const tried = await Promise.all([
        tryPorts(probesOf(subjects), (subject) => connections.get(subject)!),
        tryVirtualIp(subjects, (subject) => connections.get(subject)!),
        ...[...connections].map(([subject, connection]) => trySources(subject, connection)),
    ]);
    return findingsOf([...silent, ...judgeFacts(subjects), ...tried.flat()], machines);
}
