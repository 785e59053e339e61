import type { Settings } from "../settings/types";

type Tree = Record<string, string[]>;

const names = (tree: Tree) =>
    Object.entries(tree).flatMap(([phase, parts]) => [phase, ...parts.map((part) => `${phase}/${part}`)]);

/** kubeadm stops at a skipped phase that the command does not have, so each command gets only its own. */
export const phases = {
    init: names({
        preflight: [],
        certs: [
            ...["ca", "apiserver", "apiserver-kubelet-client", "front-proxy-ca", "front-proxy-client", "sa"],
            ...["etcd-ca", "etcd-server", "etcd-peer", "etcd-healthcheck-client", "apiserver-etcd-client"],
        ],
        kubeconfig: ["admin", "super-admin", "kubelet", "controller-manager", "scheduler"],
        etcd: ["local"],
        "control-plane": ["apiserver", "controller-manager", "scheduler"],
        "kubelet-start": [],
        "wait-control-plane": [],
        "upload-config": ["kubeadm", "kubelet"],
        "upload-certs": [],
        "mark-control-plane": [],
        "bootstrap-token": [],
        "kubelet-finalize": ["enable-client-cert-rotation"],
        addon: ["coredns", "kube-proxy"],
        "show-join-command": [],
    }),
    join: names({
        preflight: [],
        "control-plane-prepare": ["download-certs", "certs", "kubeconfig", "control-plane"],
        "check-etcd": [],
        "kubelet-start": [],
        "etcd-join": [],
        "kubelet-wait-bootstrap": [],
        "control-plane-join": ["etcd", "mark-control-plane"],
        "wait-control-plane": [],
    }),
};

export function skippedPhases(settings: Settings, command: keyof typeof phases): { skipPhases?: string[] } {
    const skipPhases = settings.kubeadm.skipPhases.filter((phase) => phases[command].includes(phase));
    return skipPhases.length > 0 ? { skipPhases } : {};
}

export function skips(settings: Settings, phase: string): boolean {
    return settings.kubeadm.skipPhases.some((skipped) => `${phase}/`.startsWith(`${skipped}/`));
}
