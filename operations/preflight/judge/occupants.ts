// What is in the way on a machine that this cluster has never touched.
import type { NodeRole } from "../../../core/arguments";
import { when } from "../../../core/data";
import { kubeletConfiguration } from "../../../core/kubelet/configuration";
import { nodePaths, ports } from "../../../core/layout";
import { portOwners } from "../../../core/ports";
import type { Settings } from "../../../core/settings/types";
import { some, type Subject, type Verdict, verdict } from "../subject";
import { usesBgp } from "../../../core/addons/calico/network";

/** Files that our kubelet, runtime or etcd would take for their own. */
export const remainsPatterns = [
    `${nodePaths.staticPods}/etcd.yaml`,
    `${nodePaths.staticPods}/kube-apiserver.yaml`,
    nodePaths.kubeletKubeconfig,
    `${nodePaths.kubeletState}/pki/kubelet-client-current.pem`,
    `${nodePaths.etcdData}/member`,
    `${nodePaths.cniConfig}/*.conf*`,
];

/** Other distributions of Kubernetes. */
export const rivalUnits = [
    ...["k3s", "k3s-agent", "rke2-server", "rke2-agent", "k0scontroller", "k0sworker"],
    "snap.microk8s.daemon-kubelite",
];

/** Who will listen on each TCP port of a machine. */
function portsOf(settings: Settings, role: NodeRole): Map<number, string> {
    const owners = portOwners(settings);
    const onWorkers = ["the kubelet", "kube-proxy", "Calico", "Cilium", "apiServer.localProxyPort"];
    const { healthzPort } = kubeletConfiguration(settings);
    if (healthzPort !== undefined) {
        owners.delete(ports.kubeletHealth);
        owners.set(Number(healthzPort), "the kubelet");
    }
    if (owners.get(179) === "Calico" && !usesBgp(settings)) owners.delete(179);
    return new Map([...owners].filter(([, owner]) => role === "controller" || onWorkers.includes(owner)));
}

export function judgeOccupants(subject: Subject): Verdict[] {
    const { state, role, addresses, facts } = subject;
    const [settings] = subject.steps;
    if (state !== "bare") return [];
    // Whoever brings the CA of a running cluster means to move its machines.
    const isForeign = settings?.pki.existing.clusterCa === undefined;
    const usesEtcdData = role === "controller" && settings?.etcd.mode !== "external";
    const plugins = facts.paths.filter((path) => path.startsWith(nodePaths.cniConfig));
    const files = facts.paths.filter(
        (path) => !plugins.includes(path) && (usesEtcdData || !path.startsWith(nodePaths.etcdData)),
    );
    const rivals = facts.activeUnits.filter((unit) => rivalUnits.includes(unit));
    const reset =
        "remove that cluster from it, as with `kubeadm reset` or `install.sh --reset`, or rebuild the machine";
    const found = [
        ...when(files.length, verdict(subject, isForeign, `has another cluster's ${some(files)}: ${reset}`)),
        ...rivals.map((unit) => verdict(subject, true, `runs ${unit}, another Kubernetes: uninstall it`)),
    ];
    if (!settings) return found;
    if (plugins.length > 0 && settings.cni !== "none") {
        const message = `has ${some(plugins)}, which pods may get in place of ${settings.cni}: remove what is not in use`;
        found.push(verdict(subject, false, message));
    }
    const clashing = ["*", "0.0.0.0", "::", "127.0.0.1", ...addresses];
    for (const [port, owner] of portsOf(settings, role)) {
        const listeners = facts.listeners.filter((listener) => listener.port === port);
        if (listeners.length === 0) continue;
        const program = listeners[0]?.program ?? "a program";
        // The script restarts a kubelet that the machine's image started without a cluster.
        if (program === "kubelet" && owner === "the kubelet") continue;
        const remedy = owner.includes(".") ? `stop it, or change ${owner}` : `stop it, since ${owner} needs the port`;
        const fatal = isForeign && listeners.some(({ address }) => clashing.includes(address));
        found.push(verdict(subject, fatal, `${program} listens on TCP ${port}: ${remedy}`));
    }
    return found;
}
