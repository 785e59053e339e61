import { folderOf } from "../static-pod/mounts";
import { etcdClient } from "../etcd/client";
import { nodePaths } from "../layout";
import { type KubernetesObject, managedByLabel } from "../manifest";
import type { Settings } from "../settings/types";
import { literal } from "../static-pod/pod";
import { kubeletFlags } from "./configuration";

/** A kubelet in a pod, which takes the host kubelet's lock, configuration and credentials. */
export function selfHostedKubelet(settings: Settings): KubernetesObject {
    const labels = { "k8s-app": "kubelet" };
    const mounts = [
        { name: "config", path: nodePaths.config },
        { name: "pki", path: settings.paths.certificates, readOnly: true },
        // Pods' volumes are mounted below it, and the host's runtime must see them.
        { name: "state", path: "/var/lib", mountPropagation: "Bidirectional" },
        { name: "run", path: "/run", mountPropagation: "HostToContainer" },
        { name: "logs", path: "/var/log" },
        { name: "cgroups", path: "/sys/fs/cgroup" },
        { name: "devices", path: "/dev" },
        { name: "modules", path: "/lib/modules", readOnly: true },
        { name: "machine-id", path: "/etc/machine-id", readOnly: true },
        { name: "os-release", path: "/etc/os-release", readOnly: true },
        ...(settings.host.resolvConf && !/^\/(run|var\/lib|etc\/kubernetes)\//.test(settings.host.resolvConf)
            ? [{ name: "resolver", path: settings.host.resolvConf, readOnly: true }]
            : []),
    ];
    // A kubelet checks a pod's host folders in its own file system, and would not start the API server without these.
    const etcdFolders = new Set(Object.values(etcdClient(settings).foreign).map(folderOf));
    for (const [index, path] of [...etcdFolders].entries()) {
        if (mounts.some((mount) => `${path}/`.startsWith(`${mount.path}/`))) continue;
        mounts.push({ name: `etcd-${index + 1}`, path, readOnly: true });
    }
    const fromPod = (name: string, fieldPath: string) => ({ name, valueFrom: { fieldRef: { fieldPath } } });
    const container = {
        name: "kubelet",
        image: settings.containerImages.kubelet_image,
        imagePullPolicy: settings.runtime.pullPolicy,
        command: [
            "kubelet",
            ...kubeletFlags(settings, settings.enableTlsBootstrap),
            "--hostname-override=$(NODE_NAME)",
            "--node-ip=$(NODE_IPS)",
            ...settings.kubelet.extraFlags.map(literal),
        ],
        env: [fromPod("NODE_NAME", "spec.nodeName"), fromPod("NODE_IPS", "status.hostIPs")],
        securityContext: { privileged: true },
        volumeMounts: mounts.map(({ path, ...mount }) => ({ ...mount, mountPath: path })),
    };
    return {
        apiVersion: "apps/v1",
        kind: "DaemonSet",
        metadata: { name: "kubelet", namespace: "kube-system", labels: { ...labels, ...managedByLabel } },
        spec: {
            selector: { matchLabels: labels },
            template: {
                metadata: { labels },
                spec: {
                    hostNetwork: true,
                    hostPID: true,
                    dnsPolicy: "Default",
                    automountServiceAccountToken: false,
                    priorityClassName: "system-node-critical",
                    tolerations: [{ operator: "Exists" }],
                    containers: [container],
                    volumes: mounts.map(({ name, path }) => ({ name, hostPath: { path } })),
                },
            },
        },
    };
}
