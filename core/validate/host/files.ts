// host.files: against our own files, each other, and the programs that read them.
import type { NodeRole } from "../../arguments";
import { staticPrograms } from "../../control-plane";
import { when } from "../../data";
import { resolverLink } from "../../kubelet/configuration";
import { nodePaths } from "../../layout";
import { nodeDescriber } from "../../node/describe";
import { downloads } from "../../node/downloads";
import { unitFolder } from "../../node/files";
import { nodeIpFile } from "../../node/kubelet";
import { keepalivedPaths } from "../../node/virtual-ip";
import { noRoots } from "../../pki/plan";
import { standIns, withStandIns } from "../../pki/stand-ins";
import type { Findings } from "../../problems";
import { type Machine, machineSettings, machinesOf } from "../../settings/machine";
import { nearest } from "../../settings/suggest";
import type { Settings } from "../../settings/types";
import { controlPlanePods, flagNames, hostFilesOf, isMounted, trustedCasFolder } from "../../static-pod/host-files";
import { isWithin } from "../../static-pod/mounts";
import { controllersOf } from "../../topology";

const pathOf = (file: string) => `host.files.${file}`;

/** Every controller with these settings, and one worker: the others' files have the same paths, or are keys. */
function samples(settings: Settings): Machine[] {
    const all = machinesOf(settings);
    const own = all.filter((machine) => machineSettings(settings, machine) === settings);
    const machines = own.length > 0 ? own : all;
    const workers = machines.filter(({ role }) => role === "worker");
    return [...machines.filter(({ role }) => role === "controller"), ...workers.slice(0, 1)];
}

/** What the node's script makes or edits, besides its release. */
function madeOnNodes(settings: Settings): string[] {
    const { paths, host } = settings;
    return [
        ...[paths.log, resolverLink, nodeIpFile, nodePaths.kubeletKubeconfig, "/etc/sysctl.d/89-kubernetes.conf"],
        ...downloads(settings, "controller").map(({ folder, file }) => `${folder ?? paths.binaries}/${file}`),
        ...when(settings.apiServer.virtualIp, keepalivedPaths.resolved),
        ...when(host.hostsEntries.length, "/etc/hosts"),
        ...when(host.ntpServers.length, "/etc/chrony/chrony.conf", "/etc/chrony.conf"),
    ];
}

function placeFault({ paths }: Settings, path: string): string | undefined {
    const trees = {
        [nodePaths.staticPods]: "give a pod in staticPods",
        [trustedCasFolder]: "give a CA in host.trustedCas",
        ...Object.fromEntries(
            [paths.work, nodePaths.etcdData, `${nodePaths.kubeletState}/pki`, "/proc", "/sys", "/dev"].map((tree) => [
                tree,
                "choose another path",
            ]),
        ),
    };
    for (const [tree, remedy] of Object.entries(trees)) {
        if (isWithin(path, tree) || isWithin(tree, path))
            return `clashes with ${tree}, which is not for your files: ${remedy}`;
    }
    if (path.startsWith(`${unitFolder}/cluster-bootstrap`)) return "has the name of our units: choose another";
    if (/\/\.[^/]*\.new$/.test(path)) return "has the name of our temporary files: choose another";
    if (path.split("/").some((part) => Buffer.byteLength(part) > 250))
        return "has a name of more than 250 bytes: shorten it";
    return undefined;
}

function checkPlaces(settings: Settings, machines: Machine[], { errors, warnings }: Findings): void {
    const describe = nodeDescriber(settings, withStandIns(settings, { roots: noRoots(), leaves: {} }, standIns[0]));
    const ours = machines.map((machine) => {
        const { files, pods } = describe(machine);
        const paths = [...files.filter(({ verbatim }) => !verbatim), ...pods].map(({ path }) => path);
        return { role: machine.role, paths: [...paths, ...madeOnNodes(settings)] };
    });
    for (const [file, { roles }] of Object.entries(settings.host.files)) {
        const overlaps = (other: string) => isWithin(other, file) || isWithin(file, other);
        const own = ours.flatMap(({ role, paths }) => (roles.includes(role) ? paths : [])).find(overlaps);
        const inner = Object.keys(settings.host.files).find((other) => other !== file && isWithin(other, file));
        const message =
            placeFault(settings, file) ??
            (own && `clashes with our file ${own}: choose another path, or change ours through its arguments`) ??
            (inner && `is also the folder of ${inner}: remove one of them`);
        const fleeting = ["/tmp", "/run", "/var/run"].find((tree) => isWithin(file, tree));
        if (message) errors.push({ path: pathOf(file), message });
        else if (fleeting)
            warnings.push({ path: pathOf(file), message: `is inside ${fleeting}, which a reboot empties: move it` });
        if (roles.length === 0) {
            warnings.push({
                path: `${pathOf(file)}.roles`,
                message: "is empty, so no machine gets the file: name a role",
            });
        }
    }
}

function restartFault(settings: Settings, name: string, roles: string[]): string | undefined {
    const { staticPods, runtime, etcd } = settings;
    const programs = [...controlPlanePods, "kubelet", "runtime", runtime.cri, ...Object.keys(staticPods)];
    const pod = Object.hasOwn(staticPods, name) ? staticPods[name] : undefined;
    const runsOn = pod?.roles ?? (controlPlanePods.includes(name) ? ["controller"] : roles);
    if (name.startsWith("cluster-bootstrap")) return "is one of our units, which read no file of yours: remove it";
    if (name === "etcd" && etcd.mode !== "stacked") return "does not run on these machines: remove it";
    if (roles.length > 0 && !runsOn.some((role) => roles.includes(role))) {
        return "runs on no machine that gets this file: remove it, or add to roles";
    }
    if (name.includes(".") || programs.includes(name)) return undefined;
    const meant = nearest(name, programs);
    const remedy = meant ? `did you mean "${meant}"?` : 'give a systemd unit with its ending, as in "chronyd.service"';
    return `is no pod, nor "kubelet" or "runtime": ${remedy}`;
}

function checkReaders(settings: Settings, machines: Machine[], { errors, warnings }: Findings): void {
    const controller = controllersOf(settings).find(({ name }) => machines.some((it) => it.name === name));
    const all = Object.entries(settings.host.files);
    for (const program of controller ? staticPrograms(settings, controller) : []) {
        const read = hostFilesOf(settings, "controller").filter(({ path }) => program.files.includes(path));
        for (const [file, { roles }] of all.filter(([file]) => !program.files.includes(file))) {
            const word = new RegExp(`(?<![\\w./-])${file.replace(/[^\w/]/g, "\\$&")}(?![\\w./-])`);
            const naming = read.find(({ content }) => word.test(content));
            if (flagNames(program, file) && !roles.includes("controller")) {
                const message = `lacks "controller", but a flag of ${program.name} names the file: add it`;
                errors.push({ path: `${pathOf(file)}.roles`, message });
            } else if (naming && !isMounted(program, file)) {
                const message = `is named in ${naming.path}, but ${program.name} does not see it: add that pod to its restart`;
                warnings.push({ path: pathOf(file), message });
            }
        }
    }
}

function checkRestarts(settings: Settings, judged: NodeRole[], { errors }: Findings): void {
    for (const [file, { restart, roles }] of Object.entries(settings.host.files)) {
        for (const [index, name] of restart.entries()) {
            const message = restartFault(
                settings,
                name,
                roles.filter((role) => judged.includes(role)),
            );
            if (message) errors.push({ path: `${pathOf(file)}.restart[${index}]`, message });
        }
    }
}

function checkFor(settings: Settings, roles: NodeRole[]): Findings {
    const findings: Findings = { errors: [], warnings: [] };
    if (Object.keys(settings.host.files).length === 0) return findings;
    const machines = samples(settings).filter(({ role }) => roles.includes(role));
    checkRestarts(settings, roles, findings);
    checkPlaces(settings, machines, findings);
    checkReaders(settings, machines, findings);
    return findings;
}

export const checkHostFiles = (settings: Settings) => checkFor(settings, ["controller", "worker"]);

/** For a worker's own settings, which reach no controller. */
export const checkWorkerHostFiles = (settings: Settings) => checkFor(settings, ["worker"]);
