import { ports } from "./layout";
import type { Settings } from "./settings/types";

/** Who listens on each port that no argument moves. */
export function fixedPortOwners({ etcd, kubeProxy, cni }: Settings): Map<number, string> {
    const fixed: [owner: string, used: boolean, ...ports: number[]][] = [
        ["the kubelet", true, ports.kubelet, ports.kubeletHealth],
        ["the controller manager", true, ports.controllerManager],
        ["the scheduler", true, ports.scheduler],
        ["etcd", etcd.mode === "stacked", ports.etcdPeer, ports.etcdMetrics],
        ["kube-proxy", kubeProxy.enabled, 10249, 10256],
        ["Calico", cni === "calico", 179, 9099],
        ["Cilium", cni === "cilium", 4240, 9234, 9879, 9890, 9891],
    ];
    return new Map(fixed.flatMap(([owner, used, ...taken]) => (used ? taken.map((port) => [port, owner]) : [])));
}

/** The ports that arguments set, by path. One that this cluster does not use is unset. */
export function movablePorts({ apiServer, etcd }: Settings): Record<string, number | undefined> {
    return {
        "apiServer.bindPort": apiServer.bindPort,
        "etcd.clientPort": etcd.mode === "stacked" ? etcd.clientPort : undefined,
        "apiServer.localProxyPort": apiServer.localProxyPort,
        "etcd.localProxyPort": etcd.localProxyPort,
    };
}

/** Who listens on each port of a controller. */
export function portOwners(settings: Settings): Map<number, string> {
    const owners = fixedPortOwners(settings);
    for (const [path, port] of Object.entries(movablePorts(settings))) if (port !== undefined) owners.set(port, path);
    return owners;
}
