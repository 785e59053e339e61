import { nodePaths } from "../../layout";
import { runtimeSocket } from "../../kubelet/configuration";
import type { Settings } from "../../settings/types";
import { type Fact, type Facts, kubeletField, missingFrom, runtimeField } from "./fact";

const replace = "replace the machines, or";
const criPlugin = ["plugins", "io.containerd.grpc.v1.cri"];
const lostContainers = `The runtime loses sight of its images and running containers: ${replace} drain and reboot each node`;
const movedGroups = "Running pods stay in their control groups, and fail: drain and reboot each node";

function ofArgument(argument: string, read: (settings: Settings) => string | boolean, warning: string): Fact {
    return { arguments: [argument], read: ({ settings }) => read(settings), warning: () => warning };
}

function ofKubelet(name: string, ours: string, warning: string): Facts {
    const read: Fact["read"] = (sources) => kubeletField(sources, name, ours);
    return { [`kubelet ${name}`]: { arguments: ["kubelet.extraConfig"], read, warning: () => warning } };
}

function ofRuntime(keys: string[], ours: string): Facts {
    const read: Fact["read"] = (sources) => runtimeField(sources, keys, ours);
    return {
        [`runtime ${keys.join(".")}`]: { arguments: ["runtime.extraConfig"], read, warning: () => lostContainers },
    };
}

const checkpoint = (manager: string) =>
    "The kubelet refuses its earlier checkpoint, and does not start: on each node, drain it, stop the kubelet and " +
    `remove ${nodePaths.kubeletState}/${manager}_manager_state before its script runs`;

/** Settings that a static policy's checkpoint has to agree with. Empty under any other policy. */
function reservation(manager: string, policy: string, fields: (kubelet: Record<string, unknown>) => unknown[]): Fact {
    return {
        arguments: ["kubelet.extraConfig"],
        read: ({ kubelet }) =>
            kubelet[`${manager}ManagerPolicy`] === policy
                ? {
                      value: JSON.stringify(fields(kubelet), (_, item) =>
                          typeof item === "bigint" ? `${item}` : item,
                      ),
                      from: ["kubelet.extraConfig", `what ${manager}ManagerPolicy reserves`],
                  }
                : "",
        warning: (before, after) => before !== "" && after !== "" && checkpoint(manager),
    };
}

const cpuOf = (reserved: unknown) => (reserved as { cpu?: unknown } | undefined)?.cpu;

const kubeletFacts: Facts = {
    ...ofKubelet("cpuManagerPolicy", "none", checkpoint("cpu")),
    ...ofKubelet("memoryManagerPolicy", "None", checkpoint("memory")),
    reservedCpus: reservation("cpu", "static", (kubelet) => [
        kubelet.reservedSystemCPUs,
        cpuOf(kubelet.kubeReserved),
        cpuOf(kubelet.systemReserved),
        kubelet.cpuManagerPolicyOptions,
    ]),
    reservedMemory: reservation("memory", "Static", (kubelet) => [kubelet.reservedMemory]),
    ...ofKubelet("cgroupRoot", "/", movedGroups),
    ...ofKubelet("cgroupsPerQOS", "true", movedGroups),
    ...ofKubelet(
        "staticPodPath",
        nodePaths.staticPods,
        `The kubelet stops the pods in the earlier folder, and the control plane's are in ${nodePaths.staticPods}`,
    ),
    cgroupDriver: {
        arguments: ["runtime.cgroupDriver", "kubelet.extraConfig"],
        read: (sources) => kubeletField(sources, "cgroupDriver", sources.settings.runtime.cgroupDriver),
        warning: () => movedGroups,
    },
    runtimeSocket: {
        arguments: ["kubelet.extraConfig"],
        read(sources) {
            const field = kubeletField(sources, "containerRuntimeEndpoint", runtimeSocket(sources.settings));
            return field.from ? field : "";
        },
        warning: () => `Pods of the earlier runtime run on, beside their copies: ${replace} drain and reboot each node`,
    },
    servingCertificates: ofArgument(
        "kubelet.servingCertificates",
        ({ kubelet }) => kubelet.servingCertificates,
        "Logs and exec fail for a node while it and the controllers disagree: run every node's script soon",
    ),
    selfHostedKubelet: ofArgument(
        "disableSelfHostedKubelet",
        (settings) => settings.disableSelfHostedKubelet,
        "The DaemonSet comes or goes on all nodes at once, but a host's kubelet hands over only after its script: " +
            "to turn it on, run the workers' scripts first",
    ),
    tlsBootstrap: ofArgument(
        "enableTlsBootstrap",
        (settings) => settings.enableTlsBootstrap,
        "Workers change their credentials, and earlier user data stops working or stays valid: run every worker's " +
            "script, and replace the user data",
    ),
    cloudProvider: ofArgument(
        "cloudProvider",
        (settings) => settings.cloudProvider,
        "A Node gets its provider ID and addresses when it registers: drain, delete and join every node again",
    ),
    nodeNameCommand: {
        arguments: ["kubelet.nodeNameCommand"],
        read: ({ settings }) => (settings.kubelet.nodeNameCommand === undefined ? "" : "set"),
        presumed: () => "",
        warning: (before) =>
            before === ""
                ? "Members that have joined keep their names: replace those that need the new one"
                : "A member that is not named as its host refuses the new files: replace it",
    },
    providerIdCommand: {
        arguments: ["kubelet.providerIdCommand"],
        read: ({ settings }) => (settings.kubelet.providerIdCommand === undefined ? "" : "set"),
        presumed: () => "",
        warning: () =>
            "A Node gets its provider ID when it registers: drain, delete and join again each that needs another",
    },
    tokenGeneration: {
        arguments: ["joining.tokenGeneration"],
        read: ({ settings }) => settings.joining.tokenGeneration,
        warning: (before, after) =>
            Number(after) < Number(before) &&
            "Tokens that were revoked become valid again: if the controllers have run the higher number, keep it",
    },
};

const runtimeFacts: Facts = {
    cri: ofArgument(
        "runtime.cri",
        ({ runtime }) => runtime.cri,
        "The script neither drains the node nor stops the earlier runtime, whose pods run on beside their copies: " +
            `${replace} drain each node, disable that runtime and reboot`,
    ),
    runtimeHandlers: {
        arguments: ["runtime.enabled", "runtime.default"],
        read: ({ settings }) => settings.runtime.enabled.toSorted().join(","),
        warning(before, after) {
            const lost = missingFrom(after, before).join(", ");
            return (
                lost !== "" &&
                `Pods that ${lost} started lose their runtime: keep it in runtime.enabled until they have restarted`
            );
        },
    },
    ownHandlers: {
        arguments: ["runtime.handlers"],
        read: ({ settings }) => Object.keys(settings.runtime.handlers).sort().join(","),
        warning(before, after) {
            const lost = missingFrom(after, before).join(", ");
            return lost !== "" && `Pods that ${lost} started lose their runtime: keep it until they have ended`;
        },
    },
    runtimeGroups: {
        arguments: ["runtime.extraConfig"],
        read(sources) {
            const { cri, cgroupDriver, default: handler } = sources.settings.runtime;
            const [keys, ours] =
                cri === "crio"
                    ? [["crio", "runtime", "cgroup_manager"], cgroupDriver]
                    : [
                          [...criPlugin, "containerd", "runtimes", handler, "options", "SystemdCgroup"],
                          String(cgroupDriver === "systemd"),
                      ];
            const field = runtimeField(sources, keys, ours);
            return field.value === ours ? "" : field;
        },
        warning: () => movedGroups,
    },
    ...ofRuntime(["root"], "/var/lib/containerd"),
    ...ofRuntime(["state"], "/run/containerd"),
    ...ofRuntime([...criPlugin, "containerd", "snapshotter"], "overlayfs"),
    ...ofRuntime(["crio", "root"], "/var/lib/containers/storage"),
    ...ofRuntime(["crio", "runroot"], "/run/containers/storage"),
    ...ofRuntime(["crio", "storage_driver"], "overlay"),
};

const leftBehind = `The earlier programs stay on each node, and may be found first: ${replace} remove them`;

const placeFacts: Facts = {
    workFolder: ofArgument(
        "paths.work",
        ({ paths }) => paths.work,
        "A running node does not find its record there, takes the run for its first boot and skips every guard: " +
            "copy the folder on each node before its script runs",
    ),
    keyFolder: ofArgument(
        "paths.certificates",
        ({ paths }) => paths.certificates,
        "A controller removes its keys from the earlier folder while its pods still read them, and files of your own " +
            "stay behind: copy the folder on each node before its script runs",
    ),
    programFolder: ofArgument("paths.binaries", ({ paths }) => paths.binaries, leftBehind),
    kubernetesSource: ofArgument("install.kubernetes", ({ install }) => install.kubernetes, leftBehind),
    runtimeSource: ofArgument("install.runtime", ({ install }) => install.runtime, leftBehind),
};

export const nodeFacts: Facts = { ...kubeletFacts, ...runtimeFacts, ...placeFacts };
