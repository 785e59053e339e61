// `kubelet.extraFlags`: as the kubelet reads them, and beside our own.
import { nodePaths } from "../../layout";
import type { Findings } from "../../problems";
import type { Settings } from "../../settings/types";
import { parseFlag, takesSeveral } from "../../static-pod/flags";
import { tableJudge } from "./flag-values";
import { type Table, type Verdict, wordsOf } from "./table";

/** The flags that `kubelet --help` does not send to the configuration file. */
export const kubeletFlagTable: Table = {
    duration: `
        global-housekeeping-interval housekeeping-interval log-flush-frequency minimum-container-ttl-duration
        storage-driver-buffer-duration`,
    int32: `
        maximum-dead-containers maximum-dead-containers-per-container v`,
    int64: `
        application-metrics-count-limit`,
    switch: `
        enable-load-reader experimental-allocatable-ignore-eviction fail-cgroupv1 log-cadvisor-usage
        register-schedulable<1.34 seccomp-default storage-driver-secure`,
    text: `
        boot-id-file cloud-config<1.34 config-dir container-hints containerd containerd-namespace event-storage-age-limit
        event-storage-event-limit experimental-mounter-path feature-gates image-credential-provider-bin-dir
        image-credential-provider-config machine-id-file node-ip pod-infra-container-image<1.35 provider-id
        runtime-cgroups storage-driver-db storage-driver-host storage-driver-password storage-driver-table
        storage-driver-user tls-cipher-suites vmodule`,
};

/** The flags that it does send there. */
export const configurationFlags = wordsOf(`
    address allowed-unsafe-sysctls anonymous-auth authentication-token-webhook authentication-token-webhook-cache-ttl
    authorization-mode authorization-webhook-cache-authorized-ttl authorization-webhook-cache-unauthorized-ttl
    cgroup-root cgroups-per-qos client-ca-file cluster-dns container-log-max-files container-log-max-size
    contention-profiling cpu-cfs-quota cpu-cfs-quota-period cpu-manager-policy cpu-manager-policy-options
    cpu-manager-reconcile-period enable-controller-attach-detach enable-debugging-handlers enable-server
    enforce-node-allocatable event-burst event-qps eviction-hard eviction-max-pod-grace-period eviction-minimum-reclaim
    eviction-pressure-transition-period eviction-soft eviction-soft-grace-period fail-swap-on file-check-frequency
    hairpin-mode http-check-frequency image-gc-high-threshold image-gc-low-threshold image-service-endpoint
    kernel-memcg-notification kube-api-burst kube-api-content-type kube-api-qps kube-reserved kube-reserved-cgroup
    kubelet-cgroups local-storage-capacity-isolation log-json-info-buffer-size log-json-split-stream
    log-text-info-buffer-size log-text-split-stream logging-format make-iptables-util-chains manifest-url
    manifest-url-header max-open-files max-pods memory-manager-policy minimum-image-ttl-duration node-status-max-images
    node-status-update-frequency oom-score-adj pod-cidr pod-max-pids pods-per-core port protect-kernel-defaults
    qos-reserved read-only-port register-node registry-burst registry-qps reserved-cpus reserved-memory
    rotate-certificates runonce runtime-request-timeout serialize-image-pulls streaming-connection-idle-timeout
    sync-frequency system-cgroups system-reserved system-reserved-cgroup tls-cert-file tls-min-version
    tls-private-key-file topology-manager-policy topology-manager-policy-options topology-manager-scope
    volume-plugin-dir volume-stats-agg-period`);

const remove = "Remove it.";

/** Flags that other arguments or the node's script have to agree with, and what to do instead. */
export const ownedFlags: Record<string, string> = {
    "bootstrap-kubeconfig": remove,
    "cert-dir": remove,
    "cgroup-driver": "Set runtime.cgroupDriver.",
    "cloud-provider": "Set cloudProvider.",
    "cluster-domain": "Set clusterDomainSuffix.",
    config: "Set kubelet.extraConfig.",
    "container-runtime-endpoint": "Set runtime.cri.",
    "exit-on-lock-contention": remove,
    "healthz-bind-address": "Set healthzBindAddress in kubelet.extraConfig.",
    "healthz-port": "Set healthzPort in kubelet.extraConfig.",
    "hostname-override": "Name the machine by its key in nodes, or a pool's members with kubelet.nodeNameCommand.",
    kubeconfig: remove,
    "lock-file": remove,
    "node-labels": "Set labels in nodes and pools.",
    "pod-manifest-path": "Give your pods as staticPods.",
    "register-with-taints": "Set taints in nodes and pools.",
    "resolv-conf": "Set host.resolvConf.",
    "root-dir": `Mount the other disk at ${nodePaths.kubeletState}.`,
    "rotate-server-certificates": "Set kubelet.servingCertificates.",
};

function ownRule({ kubelet }: Settings, name: string): Verdict {
    if (Object.hasOwn(ownedFlags, name)) return { error: `has to agree with our other files. ${ownedFlags[name]}` };
    if (name === "help" || name === "version") return { error: `makes the kubelet print and end. ${remove}` };
    if (name === "provider-id" && kubelet.providerIdCommand !== undefined) {
        return { error: "clashes with kubelet.providerIdCommand. Remove one of them." };
    }
    if (!configurationFlags.includes(name)) return undefined;
    return { warning: "is deprecated, and escapes our checks. Set its field in kubelet.extraConfig instead." };
}

export function checkKubeletFlags(settings: Settings, { errors, warnings }: Findings): void {
    const texts = settings.kubelet.extraFlags;
    if (texts.length === 0) return;
    const judge = tableJudge("kubelet", [kubeletFlagTable], settings.kubernetesVersion);
    const flags = texts.map(parseFlag);
    const lastIndex = new Map(flags.map((flag, index) => [flag?.name, index]));
    flags.forEach((flag, index) => {
        const path = `kubelet.extraFlags[${index}]`;
        if (!flag) return void errors.push({ path, message: "This is not one whole flag. Write it as --name=value." });
        const isRepeated = !takesSeveral(flag.name) && lastIndex.get(flag.name) !== index;
        const verdict =
            ownRule(settings, flag.name) ??
            judge({ ...flag, bare: !texts[index]?.includes("=") }) ??
            (isRepeated ? { warning: "is given again, and the last one wins. Remove this one." } : undefined);
        if (verdict && "error" in verdict) errors.push({ path, message: `--${flag.name} ${verdict.error}` });
        else if (verdict) warnings.push({ path, message: `--${flag.name} ${verdict.warning}` });
    });
}
