// Looks at machines, and writes the description of a cluster of them.
import fs from "node:fs";
import path from "node:path";
import type { Login } from "../../core/access";
import type { NodeRole } from "../../core/arguments";
import { isIP } from "../../core/network/addresses";
import { InvalidInputError, type Problem } from "../../core/problems";
import { completeSettings } from "../../core/releases/defaults";
import { readArguments } from "../../core/settings/read";
import type { ClusterDescription, Settings } from "../../core/settings/types";
import { splitFamilies } from "../../core/topology";
import { checkArguments } from "../../core/validate";
import { readInputs } from "../../formats";
import { explainDiskError } from "../../storage/disk";
import { type Facts, gatherFacts, identityOf } from "../preflight/facts";
import { judgeSystem } from "../preflight/judge/system";
import { LoginError, loginText } from "../ssh/connection";
import { Fleet, type FleetOptions } from "../ssh/fleet";
import { chooseDescription } from "./choose";
import { parseHosts } from "./hosts";
import type { SeenMachine } from "./network";
import { descriptionText } from "./text";

export interface InitOptions extends FleetOptions {
    /** Each is `[user@]host[:port]`, or an alias of the user's SSH configuration. The first become controllers. */
    hosts: string[];
    /** The file to write, which must not exist. Default: `cluster.yaml`. */
    output?: string;
    /** Default: the `clusterName` of `from`, else `kubernetes`. */
    name?: string;
    /** A file of arguments, which win over the choices and are written into the result. */
    from?: string;
}

export interface InitMachine {
    /** Its key in `nodes`. */
    name: string;
    /** As it was given. */
    host: string;
    role: NodeRole;
    address: string;
    system: string;
    /** Such as `amd64`. */
    architecture: string;
    /** Of the interface that has the address. */
    mtu?: number;
    cgroups: 1 | 2;
}

export interface InitResult {
    file: string;
    clusterName: string;
    machines: InitMachine[];
    warnings: Problem[];
}

const architectures: Record<string, string> = { x86_64: "amd64", aarch64: "arm64" };
const exists = (file: string): Problem => ({
    path: "--output",
    message: `${file} exists: move it away, or name another file`,
});

function outputProblems(file: string): Problem[] {
    const folder = path.dirname(file);
    if (!fs.existsSync(folder) || !fs.statSync(folder).isDirectory()) {
        return [{ path: "--output", message: `there is no folder ${folder}: make it first` }];
    }
    return fs.lstatSync(file, { throwIfNoEntry: false }) ? [exists(file)] : [];
}

/** All that can be refused before a machine is asked. */
async function readOptions({ hosts, name, from }: InitOptions, file: string) {
    const { logins, problems } = parseHosts(hosts);
    problems.push(...outputProblems(file));
    const read = await readInputs(from === undefined ? [] : [from]).catch((error: unknown) => {
        throw error instanceof InvalidInputError ? new InvalidInputError([...problems, ...error.problems]) : error;
    });
    const given: Partial<ClusterDescription> = { ...read.args, ...(name !== undefined && { clusterName: name }) };
    const explain = (problem: Problem) =>
        problem.path === "clusterName" && name !== undefined ? { ...problem, path: "--name" } : read.explain(problem);
    // What we fill in later may be missing so far.
    const nodes = Object.entries(given.nodes ?? {}).map(([key, node]) => [
        key,
        { ...node, role: node?.role ?? "worker" },
    ]);
    const draft = { clusterName: "draft", apiServers: ["draft"], ...given, nodes: Object.fromEntries(nodes) };
    problems.push(...readArguments(draft, { allowUnknown: false }).errors.map(explain));
    if (problems.length > 0) throw new InvalidInputError(problems);
    return { logins, given, explain, warnings: read.warnings };
}

async function look(logins: Login[], given: Partial<ClusterDescription>, options: InitOptions): Promise<SeenMachine[]> {
    const { binaries } = completeSettings({ clusterName: "", apiServers: [], paths: given.paths }).paths;
    const answers = await Fleet.use(options, (fleet) =>
        Promise.all(
            logins.map(async (login): Promise<Facts | string> => {
                try {
                    const connection = await fleet.connect({ ...given.ssh, ...login });
                    const facts = await gatherFacts(connection, {
                        binaries,
                        names: isIP(login.host) || !login.host.includes(".") ? [] : [login.host],
                    });
                    return typeof facts === "string"
                        ? `Cannot look at ${loginText(login)}: ${facts}. Check the machine.`
                        : facts;
                } catch (error) {
                    if (error instanceof LoginError) return error.message;
                    throw error;
                }
            }),
        ),
    );
    const identities = answers.map((facts) => (typeof facts === "string" ? undefined : identityOf(facts)));
    const problems = answers.flatMap((answer, index) => {
        const first = identities.indexOf(identities[index]);
        const twin =
            first < index ? `is the same machine as ${options.hosts[first]}: name each machine once` : undefined;
        const message = typeof answer === "string" ? answer : twin;
        return message === undefined ? [] : [{ path: options.hosts[index] ?? "", message }];
    });
    if (problems.length > 0) throw new InvalidInputError(problems);
    return logins.map((login, index) => ({ login, facts: answers[index] as Facts }));
}

/** Arguments that were given may be secret. */
function writeNew(file: string, text: string, isPrivate: boolean): void {
    let descriptor: number | undefined;
    try {
        descriptor = fs.openSync(file, "wx", isPrivate ? 0o600 : 0o666);
        fs.writeFileSync(descriptor, text);
    } catch (error) {
        if (descriptor !== undefined) fs.rmSync(file);
        throw (error as NodeJS.ErrnoException).code === "EEXIST"
            ? new InvalidInputError([exists(file)])
            : explainDiskError(error, file);
    } finally {
        if (descriptor !== undefined) fs.closeSync(descriptor);
    }
}

function summarise(name: string, host: string, facts: Facts, settings: Settings) {
    const { role = "worker", address = "" } = settings.nodes[name] ?? {};
    const addresses = splitFamilies(address);
    const machine: InitMachine = {
        ...{ name, host, role, address, system: facts.system },
        architecture: architectures[facts.cpu] ?? facts.cpu,
        mtu: facts.addresses.find((own) => addresses.includes(own.address))?.mtu,
        cgroups: facts.cgroups.version,
    };
    // The folder that was looked at is not the one that was chosen in its place.
    const known = { ...facts, canWriteBinaries: true };
    const verdicts = judgeSystem({
        name,
        role,
        addresses,
        state: "bare",
        changes: true,
        steps: [settings],
        facts: known,
    });
    return { machine, warnings: verdicts.map(({ message }) => ({ path: `nodes.${name}`, message })) };
}

/** Writes a commented description of a cluster of these machines. It changes none of them, and overwrites no file. */
export async function initCluster(options: InitOptions): Promise<InitResult> {
    const { output: file = "cluster.yaml", hosts, from } = options;
    const { logins, given, explain, warnings } = await readOptions(options, file);
    const seen = await look(logins, given, options);
    const { description, names } = chooseDescription(seen, given);
    const { settings, ...findings } = checkArguments(description);
    if (!settings) throw new InvalidInputError(findings.errors.map(explain));
    const summaries = seen.map(({ facts }, index) =>
        summarise(names[index] ?? "", hosts[index] ?? "", facts, settings),
    );
    const machines = summaries.map(({ machine }) => machine);
    const notes = machines.map((machine) => [`nodes.${machine.name}`, machineText(machine)]);
    if (description.kubelet?.extraConfig !== given.kubelet?.extraConfig) {
        notes.push([
            "kubelet.extraConfig",
            "A machine has cgroup v1, which Kubernetes is giving up. Move it to v2, and remove this.",
        ]);
    }
    writeNew(file, descriptionText(description, Object.fromEntries(notes)), from !== undefined);
    return {
        file,
        clusterName: settings.clusterName,
        machines,
        warnings: [...warnings, ...findings.warnings.map(explain), ...summaries.flatMap((each) => each.warnings)],
    };
}

export function machineText({ system, architecture, mtu, cgroups }: InitMachine): string {
    return [system, architecture, ...(mtu ? [`MTU ${mtu}`] : []), `cgroup v${cgroups}`].join(", ");
}
