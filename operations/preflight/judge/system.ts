// Whether a machine can be a node at all.
import type { NodeRole } from "../../../core/arguments";
import { when } from "../../../core/data";
import { kubeletConfiguration } from "../../../core/kubelet/configuration";
import { downloads } from "../../../core/node/downloads";
import { kubeletRefusesCgroupV1 } from "../../../core/releases/versions";
import type { Settings } from "../../../core/settings/types";
import { type Subject, type Verdict, verdict } from "../subject";

const basics = ["curl", "gzip", "sha256sum", "find", "xargs", "grep", "sed", "ip", "flock", "sysctl", "systemctl"];
const inImage = "add that to the machine's image";

/** What the node's script needs and does not install, each with the remedy. */
export function neededPrograms(role: NodeRole, steps: Settings[]): Map<string, string> {
    const isController = role === "controller";
    const needed = new Map([...basics, ...when(isController, "openssl")].map((name) => [name, inImage]));
    for (const settings of steps) {
        const { install, runtime } = settings;
        const need = (argument: string, ...names: string[]) =>
            names.forEach((name) => needed.set(name, `${inImage}, or set ${argument} to "binaries"`));
        if (downloads(settings, role).some(({ members }) => members)) needed.set("tar", inImage);
        if (settings.host.metricsDirectory !== undefined) needed.set("openssl", inImage);
        if (install.kubernetes === "image") need("install.kubernetes", "kubelet", ...when(isController, "kubectl"));
        if (install.runtime === "image") need("install.runtime", runtime.cri, ...runtime.enabled);
        if (install.runtime === "apt") need("install.runtime", "apt-get");
        if (install.runtime === "dnf") need("install.runtime", "dnf");
    }
    return needed;
}

/** The script installs age with either of the others. */
export const backupPrograms = ["age", "apt-get", "dnf"];

/** CRI-O needs either for host ports. Its packages bring one. */
export const firewallPrograms = ["iptables", "nft"];

/** Services that guard the machine, which the script leaves to their owner. */
export const hinderingUnits: Record<string, string> = {
    firewalld:
        "blocks the cluster's ports and pods unless it is told of them: disable it, or allow what `report` lists",
    locksmithd: "reboots the machine without a drain: mask it, and use a reboot operator",
    zincati: "reboots the machine without a drain: mask it, and use a reboot operator",
};

function platform(subject: Subject): Verdict[] {
    const { kernel, cpu, hasSystemd, bashMajor, activeUnits } = subject.facts;
    const faults = [
        ...when(kernel !== "Linux", `runs ${kernel}: use a Linux machine`),
        ...when(!["x86_64", "aarch64"].includes(cpu), `has the architecture ${cpu}: use an amd64 or arm64 machine`),
        ...when(!hasSystemd, "was not started by systemd: use a system that is"),
        ...when(bashMajor < 5, `has bash ${bashMajor}, and the node's script needs 5: use a newer system`),
    ];
    const hindering = Object.entries(hinderingUnits).filter(([unit]) => activeUnits.includes(unit));
    return [
        ...faults.map((message) => verdict(subject, true, message)),
        ...hindering.map(([unit, effect]) => verdict(subject, false, `runs ${unit}, which ${effect}`)),
    ];
}

function programs(subject: Subject): Verdict[] {
    const { role, steps, facts } = subject;
    const needed = neededPrograms(role, steps);
    const missing = facts.missingPrograms.filter((name) => needed.has(name));
    const found = [...new Set(missing.map((name) => needed.get(name)))].map((remedy) =>
        verdict(subject, true, `lacks ${missing.filter((name) => needed.get(name) === remedy).join(", ")}: ${remedy}`),
    );
    const wanted = steps.at(-1);
    if (!wanted) return found;
    const { install, kubernetesVersion, etcd, paths, runtime } = wanted;
    const say = (fatal: boolean, message: string) => found.push(verdict(subject, fatal, message));
    if (role === "controller" && etcd.backup && backupPrograms.every((name) => facts.missingPrograms.includes(name))) {
        say(true, `lacks age, which etcd.backup needs, and has neither apt nor dnf: ${inImage}`);
    }
    const isCrioUnpackaged = runtime.cri === "crio" && ["binaries", "image"].includes(install.runtime);
    if (isCrioUnpackaged && firewallPrograms.every((name) => facts.missingPrograms.includes(name))) {
        say(false, "has neither iptables nor nft, without which CRI-O does not start from 1.33 on: install one");
    }
    if (install.kubernetes === "image" && facts.kubeletVersion && facts.kubeletVersion !== kubernetesVersion) {
        const remedy = 'update its image, or set install.kubernetes to "binaries"';
        say(false, `has kubelet ${facts.kubeletVersion}, not ${kubernetesVersion}: ${remedy}`);
    }
    if (!facts.canWriteBinaries && downloads(wanted, role).some(({ folder }) => folder === undefined)) {
        say(true, `cannot write to ${paths.binaries}: set paths.binaries to a folder that it can, such as /opt/bin`);
    }
    for (const name of facts.missingModules) {
        // The script goes on without a module, but cannot make this one's settings.
        say(
            name === "br_netfilter",
            `has no kernel module ${name}: install the kernel's modules, or reboot into its kernel`,
        );
    }
    return found;
}

function cgroups(subject: Subject): Verdict[] {
    const { version, controllers } = subject.facts.cgroups;
    const refusing = subject.steps.find(
        (step) => kubeletConfiguration(step).failCgroupV1 ?? kubeletRefusesCgroupV1(step.kubernetesVersion),
    );
    const faults = [
        ...when(
            version === 1 && refusing,
            `has cgroup v1, on which kubelet ${refusing?.kubernetesVersion} does not start: boot it with ` +
                "systemd.unified_cgroup_hierarchy=1, or set failCgroupV1: false in kubelet.extraConfig",
        ),
        ...["cpu", "memory"]
            .filter((name) => !controllers.includes(name))
            .map(
                (name) => `has no ${name} controller of cgroups: boot it with cgroup_enable=${name}, or another kernel`,
            ),
    ];
    return faults.map((message) => verdict(subject, true, message));
}

/** In MiB: below the first a first boot cannot end well, and below the second there is little room. 1700 is kubeadm's. */
const memoryLimits = { controller: [512, 1700], worker: [256, 900] } as const;
const diskLimits = [512, 4096] as const;

function room(subject: Subject): Verdict[] {
    const { role, state, steps, facts } = subject;
    const { memoryMiB = Infinity, disks } = facts;
    const [least, enough] = memoryLimits[role];
    const isNew = state !== "running";
    const evictsByDefault = steps.every((step) => kubeletConfiguration(step).evictionHard === undefined);
    const memory = `has ${memoryMiB} MiB of memory: give a ${role} at least ${enough} MiB`;
    return [
        ...when(memoryMiB < enough, verdict(subject, isNew && memoryMiB < least, memory)),
        ...disks.flatMap(({ mount, sizeMiB, freeMiB }) => {
            const free = `has ${freeMiB} MiB free on ${mount}`;
            if (freeMiB < diskLimits[1]) {
                return [
                    verdict(subject, isNew && freeMiB < diskLimits[0], `${free}: make room for ${diskLimits[1]} MiB`),
                ];
            }
            const evicts = `${free}, less than the tenth at which the kubelet evicts pods: make room`;
            return when(steps.length > 0 && evictsByDefault && freeMiB < sizeMiB / 10, verdict(subject, false, evicts));
        }),
    ];
}

export const judgeSystem = (subject: Subject) => [platform, programs, cgroups, room].flatMap((judge) => judge(subject));
