import { nodePaths } from "../../layout";
import type { KubernetesObject } from "../../manifest";
import type { Settings } from "../../settings/types";
import {
    container,
    directApi,
    environment,
    hostPath,
    kernelModules,
    namespace,
    nodeName,
    onEveryNode,
    workload,
    xtablesLock,
} from "../objects";
import { bpfRoot, cgroupRoot, ciliumOptions, cniConfigFile, cniConfigFolder, configName, loopback } from "./config";

export const configFolder = "/tmp/cilium/config-map";

/** What each of Cilium's programs needs in order to reach the API. */
export function clientEnvironment(settings: Settings) {
    return { ...directApi(settings), K8S_NODE_NAME: nodeName, CILIUM_K8S_NAMESPACE: namespace };
}

function capable(capabilities: string) {
    const add = capabilities.split(/\s+/).filter(Boolean);
    return {
        seLinuxOptions: { level: "s0", type: "spc_t" },
        capabilities: { ...(add.length > 0 && { add }), drop: ["ALL"] },
    };
}

const mounts = {
    tmp: { name: "tmp", mountPath: "/tmp" },
    bpf: { name: "bpf-maps", mountPath: bpfRoot },
    run: { name: "cilium-run", mountPath: "/var/run/cilium" },
};
const fromHost = { mountPropagation: "HostToContainer" };

function initContainers(settings: Settings) {
    const step = (name: string) => container(settings, name, "cilium");
    /** Runs a program of the image in the host's namespaces. It must lie on the host while it does. */
    const onHost = (name: string, program: string, namespaces: string, ...args: string[]) => {
        const enter = ["nsenter", namespaces, `${nodePaths.cniBinaries}/${program}`, ...args].join(" ");
        return {
            ...step(name),
            command: ["bash", "-ec", `cp /usr/bin/${program} /hostbin/; ${enter}; rm /hostbin/${program}`],
            securityContext: capable("SYS_ADMIN SYS_CHROOT SYS_PTRACE"),
            volumeMounts: [
                { name: "hostproc", mountPath: "/hostproc" },
                { name: "cni-path", mountPath: "/hostbin" },
            ],
        };
    };
    const hostMounts = "--mount=/hostproc/1/ns/mnt";
    const switchOf = (key: string) => ({ configMapKeyRef: { name: configName, key, optional: true } });
    return [
        {
            ...step("config"),
            command: ["cilium-dbg", "build-config"],
            env: environment(clientEnvironment(settings)),
            securityContext: { capabilities: capable("NET_ADMIN").capabilities },
            volumeMounts: [mounts.tmp],
        },
        onHost("mount-cgroup", "cilium-mount", `--cgroup=/hostproc/1/ns/cgroup ${hostMounts}`, cgroupRoot),
        onHost("apply-sysctl-overwrites", "cilium-sysctlfix", hostMounts),
        {
            ...step("mount-bpf-fs"),
            command: ["bash", "-c", `grep -q ' ${bpfRoot} bpf ' /proc/mounts || mount -t bpf bpf ${bpfRoot}`],
            securityContext: { privileged: true },
            volumeMounts: [{ ...mounts.bpf, mountPropagation: "Bidirectional" }],
        },
        {
            ...step("clean-cilium-state"),
            command: ["/init-container.sh"],
            env: environment({
                CILIUM_ALL_STATE: switchOf("clean-cilium-state"),
                CILIUM_BPF_STATE: switchOf("clean-cilium-bpf-state"),
                WRITE_CNI_CONF_WHEN_READY: cniConfigFile,
            }),
            securityContext: capable("NET_ADMIN SYS_ADMIN SYS_MODULE SYS_RESOURCE"),
            volumeMounts: [mounts.bpf, mounts.run, { name: "cilium-cgroup", mountPath: cgroupRoot, ...fromHost }],
        },
        {
            ...step("install-cni-binaries"),
            command: ["/install-plugin.sh"],
            securityContext: capable(""),
            volumeMounts: [{ name: "cni-path", mountPath: "/host/opt/cni/bin" }],
        },
    ];
}

function agentContainer(settings: Settings) {
    const health = (...httpHeaders: object[]) => ({
        httpGet: {
            host: loopback(settings),
            port: 9879,
            path: "/healthz",
            httpHeaders: [{ name: "brief", value: "true" }, ...httpHeaders],
        },
        timeoutSeconds: 5,
    });
    return {
        ...container(settings, "cilium-agent", "cilium"),
        command: ["cilium-agent", `--config-dir=${configFolder}`],
        env: environment({
            ...clientEnvironment(settings),
            KUBE_CLIENT_BACKOFF_BASE: 1,
            KUBE_CLIENT_BACKOFF_DURATION: 120,
        }),
        startupProbe: { ...health(), periodSeconds: 2, failureThreshold: 300 },
        readinessProbe: { ...health(), periodSeconds: 30 },
        // Restarting every agent would only make an outage of the API worse.
        livenessProbe: {
            ...health({ name: "require-k8s-connectivity", value: "false" }),
            periodSeconds: 30,
            failureThreshold: 10,
        },
        lifecycle: { preStop: { exec: { command: ["/cni-uninstall.sh"] } } },
        securityContext: capable(
            `CHOWN DAC_OVERRIDE FOWNER IPC_LOCK KILL NET_ADMIN NET_RAW SETGID SETUID SYSLOG SYS_ADMIN SYS_MODULE
            SYS_RESOURCE`,
        ),
        terminationMessagePolicy: "FallbackToLogsOnError",
        volumeMounts: [
            mounts.tmp,
            mounts.run,
            { ...mounts.bpf, ...fromHost },
            { name: "cilium-netns", mountPath: "/var/run/cilium/netns", ...fromHost },
            { name: "etc-cni-netd", mountPath: cniConfigFolder },
            { name: "host-proc-sys-net", mountPath: "/host/proc/sys/net" },
            { name: "host-proc-sys-kernel", mountPath: "/host/proc/sys/kernel" },
            kernelModules.mount,
            xtablesLock.mount,
        ],
    };
}

export function ciliumAgent(settings: Settings): KubernetesObject {
    const unconfined = { type: "Unconfined" };
    return workload({
        kind: "DaemonSet",
        name: "cilium",
        // Cilium's own command finds its pods by these.
        labels: { "app.kubernetes.io/name": "cilium-agent", "app.kubernetes.io/part-of": "cilium" },
        reads: ciliumOptions(settings),
        spec: { updateStrategy: { rollingUpdate: { maxUnavailable: 2 } } },
        pod: {
            ...onEveryNode,
            securityContext: { appArmorProfile: unconfined, seccompProfile: unconfined },
            terminationGracePeriodSeconds: 1,
            initContainers: initContainers(settings),
            containers: [agentContainer(settings)],
            volumes: [
                { name: "tmp", emptyDir: {} },
                hostPath("cilium-run", "/var/run/cilium", "DirectoryOrCreate"),
                hostPath("cilium-netns", "/var/run/netns", "DirectoryOrCreate"),
                hostPath("cilium-cgroup", cgroupRoot, "DirectoryOrCreate"),
                hostPath("bpf-maps", bpfRoot, "DirectoryOrCreate"),
                hostPath("cni-path", nodePaths.cniBinaries, "DirectoryOrCreate"),
                hostPath("etc-cni-netd", nodePaths.cniConfig, "DirectoryOrCreate"),
                hostPath("hostproc", "/proc", "Directory"),
                hostPath("host-proc-sys-net", "/proc/sys/net", "Directory"),
                hostPath("host-proc-sys-kernel", "/proc/sys/kernel", "Directory"),
                kernelModules.volume,
                xtablesLock.volume,
            ],
        },
    });
}
