import type { Settings } from "./settings/types";

/** Ports that no argument moves. */
export const ports = {
    etcdPeer: 2380,
    etcdMetrics: 2381,
    kubelet: 10250,
    kubeletHealth: 10248,
    controllerManager: 10257,
    scheduler: 10259,
} as const;

/** Paths on a node that no argument moves. */
export const nodePaths = {
    config: "/etc/kubernetes",
    staticPods: "/etc/kubernetes/manifests",
    etcdData: "/var/lib/etcd",
    auditLogs: "/var/log/kubernetes/audit",
    kubeletState: "/var/lib/kubelet",
    kubeletConfig: "/etc/kubernetes/kubelet.yaml",
    kubeletKubeconfig: "/etc/kubernetes/kubelet.conf",
    bootstrapKubeconfig: "/etc/kubernetes/bootstrap-kubelet.conf",
    cniConfig: "/etc/cni/net.d",
    cniBinaries: "/opt/cni/bin",
} as const;

/** Where a node keeps the asset `tls/<file>`. The name is the same in both places. */
export function pkiPath(settings: Settings, file: string): string {
    return `${settings.paths.certificates}/${file}`;
}

export function leafPaths(settings: Settings, leaf: string): { cert: string; key: string } {
    return { cert: pkiPath(settings, `${leaf}.crt`), key: pkiPath(settings, `${leaf}.key`) };
}
