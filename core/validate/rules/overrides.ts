// What a pool or a node cannot set for itself. Paths are those below the machine's own.
import { kubeletConfiguration } from "../../kubelet/configuration";
import { type Machine, machineSettings } from "../../settings/machine";
import type { Overrides } from "../../settings/overrides";
import type { Settings } from "../../settings/types";
import type { Review } from "../review";

function checkClusterOnly({ kubelet, runtime, bootFiles }: Overrides, review: Review): void {
    const keys: [path: string, value: unknown, because: string][] = [
        ["kubelet.servingCertificates", kubelet?.servingCertificates, "the API server verifies all kubelets or none"],
        ["runtime.pullPolicy", runtime?.pullPolicy, "the add-ons run on every machine from one manifest"],
        ["bootFiles.addons", bootFiles?.addons, "any controller may be the first to apply the add-ons"],
    ];
    for (const [path, , because] of keys.filter(([, value]) => value !== undefined)) {
        review.error(path, `holds for the whole cluster, because ${because}: move it to the top-level ${path}`);
    }
}

function checkKubelet(cluster: Settings, machine: Machine, { kubelet, host }: Overrides, review: Review): void {
    const domainOf = (settings: Settings) => kubeletConfiguration(settings).clusterDomain;
    if (kubelet?.extraConfig !== undefined && domainOf(machineSettings(cluster, machine)) !== domainOf(cluster)) {
        review.error("kubelet.extraConfig", "clusterDomain holds for the whole cluster. Set clusterDomainSuffix.");
    }
    if (machine.kind === "node" && kubelet?.nodeNameCommand !== undefined) {
        review.error(
            "kubelet.nodeNameCommand",
            "cannot name a machine in nodes, whose credential is made for its key there: make that key the name " +
                "that the command would print, or put the machine in a pool",
        );
    }
    if (cluster.disableSelfHostedKubelet) return;
    const ofDaemonSet = { "kubelet.extraFlags": kubelet?.extraFlags, "host.resolvConf": host?.resolvConf };
    for (const [path] of Object.entries(ofDaemonSet).filter(([, value]) => value !== undefined)) {
        review.error(
            path,
            "cannot differ between machines, because one DaemonSet runs every self-hosted kubelet: move it to the " +
                `top-level ${path}, or set disableSelfHostedKubelet`,
        );
    }
}

function checkRole({ role }: Machine, { host }: Overrides, review: Review): void {
    if (role === "worker" && host?.adminUser !== undefined) {
        review.warn("host.adminUser", "has no effect, because only controllers get the kubeconfig: remove it");
    }
    for (const [path, { roles }] of Object.entries(host?.files ?? {})) {
        if (!roles || roles.includes(role)) continue;
        review.warn(
            `host.files.${path}.roles`,
            `leaves out "${role}", so this machine does not get the file: remove it`,
        );
    }
}

export function checkOwnSettings(cluster: Settings, machine: Machine, own: Overrides, review: Review): void {
    checkClusterOnly(own, review);
    checkKubelet(cluster, machine, own, review);
    checkRole(machine, own, review);
}
