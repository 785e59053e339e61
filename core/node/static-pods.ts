import { staticPods } from "../control-plane";
import type { Probe, StaticPod } from "../control-plane/pod";
import { peerUrl } from "../etcd/member";
import { nodePaths } from "../layout";
import { type KubernetesObject, toYaml } from "../manifest";
import type { Settings } from "../settings/types";
import { type Controller, controllersOf, hostPort } from "../topology";
import { etcdHasEtcdutl, etcdRestoreBumpsRevision } from "../versions";
import { type NodeFile, privateFile, shortDigest } from "./files";

const markVariable = "CLUSTER_BOOTSTRAP_POD";

interface Container {
    command: string[];
    env?: { name: string; value: string }[];
    readinessProbe: { httpGet: Probe } | { tcpSocket: Probe };
}

export interface DeliveredPod {
    name: string;
    text: string;
    /** A line for `await_control_plane`. */
    health: string;
}

/** The node script fills these in, from what the other members say. */
function withPlaceholders(flag: string): string {
    return flag.replace(/^(--initial-cluster=).*/, "$1@CLUSTER@").replace(/^(--initial-cluster-state=).*/, "$1@STATE@");
}

/** A digest of the pod and its files goes into its environment, so the kubelet restarts it when any of them changes. */
function deliveredPod({ name, pod, files }: StaticPod, contents: Map<string, string>): DeliveredPod {
    const copy = structuredClone(pod);
    const [container] = (copy.spec as { containers: [Container] }).containers;
    if (name === "etcd") container.command = container.command.map(withPlaceholders);
    const mark = `${name}-${shortDigest(JSON.stringify(copy), ...files.map((path) => contents.get(path) ?? ""))}`;
    container.env = [...(container.env ?? []), { name: markVariable, value: mark }];
    // Without anonymous access the kubelet can only connect to the API server, but the script has a certificate.
    const probe = container.readinessProbe;
    const { scheme = "HTTPS", host, port, path = "/readyz" } = "httpGet" in probe ? probe.httpGet : probe.tcpSocket;
    return { name, text: toYaml(copy), health: `${mark} ${scheme.toLowerCase()}://${hostPort(host, port)}${path}` };
}

export function deliveredPods(settings: Settings, controller: Controller, files: NodeFile[]): DeliveredPod[] {
    const contents = new Map(files.map(({ path, content }) => [path, content]));
    return staticPods(settings, controller).map((pod) => deliveredPod(pod, contents));
}

export function podFile(name: string, text: string): NodeFile {
    return privateFile(`${nodePaths.staticPods}/${name}.yaml`, text);
}

/** Unpacks a snapshot into a member of a new cluster of all controllers. See `restore_etcd`. */
export function restorePod(settings: Settings, controller: Controller): KubernetesObject {
    const folder = `${nodePaths.etcdData}-restore`;
    const { version } = settings.etcd;
    const members = controllersOf(settings).map((member) => `${member.name}=${peerUrl(member)}`);
    const imagePullPolicy = settings.runtime.pullPolicy;
    const restore = {
        name: "restore",
        image: settings.containerImages.etcd,
        imagePullPolicy,
        command: [
            etcdHasEtcdutl(version) ? "etcdutl" : "etcdctl",
            ...["snapshot", "restore", `${folder}/snapshot.db`, `--data-dir=${folder}/data`],
            `--name=${controller.name}`,
            `--initial-cluster=${members.join(",")}`,
            "--initial-cluster-token=restored-@TOKEN@",
            `--initial-advertise-peer-urls=${peerUrl(controller)}`,
            // Clients that have seen later revisions must not take the restored ones for old news.
            ...(etcdRestoreBumpsRevision(version) ? ["--bump-revision=1000000000", "--mark-compacted"] : []),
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
        metadata: { name: "etcd-restore", namespace: "kube-system" },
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
