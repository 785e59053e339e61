import { peerUrl } from "../etcd/member";
import { nodePaths } from "../layout";
import type { KubernetesObject } from "../manifest";
import type { Settings } from "../settings/types";
import { type Controller, controllersOf } from "../topology";
import { etcdRestoreBumpsRevision, etcdRestoreImage, etcdRestoreProgram } from "../releases/versions";
import { markVariable } from "./static-pods";

/** Unpacks a snapshot into a member of a new cluster of all controllers. See `build_restored_data`. */
export function restorePod(settings: Settings, controller: Controller): KubernetesObject {
    const folder = `${nodePaths.etcdData}-restore`;
    const { version } = settings.etcd;
    const members = controllersOf(settings).map((member) => `${member.name}=${peerUrl(member)}`);
    const imagePullPolicy = settings.runtime.pullPolicy;
    const restore = {
        name: "restore",
        image: etcdRestoreImage(`${settings.containerImages.etcd}`),
        imagePullPolicy,
        command: [
            etcdRestoreProgram(version),
            ...["snapshot", "restore", `${folder}/snapshot.db`, `--data-dir=${folder}/data`],
            `--name=${controller.name}`,
            `--initial-cluster=${members.join(",")}`,
            "--initial-cluster-token=restored-@TOKEN@",
            `--initial-advertise-peer-urls=${peerUrl(controller)}`,
            // Clients that have seen later revisions must not take the restored ones for old news.
            ...(etcdRestoreBumpsRevision(version) ? ["--bump-revision=@BUMP@", "--mark-compacted"] : []),
        ],
        volumeMounts: [{ name: "restore", mountPath: folder }],
    };
    const done = {
        name: "done",
        image: settings.containerImages.pause,
        imagePullPolicy,
        env: [{ name: markVariable, value: "etcd-restore" }],
    };
    return {
        apiVersion: "v1",
        kind: "Pod",
        // Each run is a new pod to the kubelet, without the failures of the last.
        metadata: {
            name: "etcd-restore",
            namespace: "kube-system",
            annotations: { "cluster-bootstrap/run": "at-@RUN@" },
        },
        spec: {
            hostNetwork: true,
            terminationGracePeriodSeconds: 1,
            securityContext: { runAsUser: 0, seLinuxOptions: { type: "spc_t" } },
            initContainers: [restore],
            containers: [done],
            volumes: [{ name: "restore", hostPath: { path: folder } }],
        },
    };
}
