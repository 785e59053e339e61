import { staticPods } from "../control-plane";
import type { Probe, StaticPod } from "../static-pod/pod";
import { nodePaths } from "../layout";
import { toYaml } from "../manifest";
import type { Settings } from "../settings/types";
import { type Controller, hostPort } from "../topology";
import { type NodeFile, privateFile } from "./files";
import { shortDigest } from "../digest";

export const markVariable = "CLUSTER_BOOTSTRAP_POD";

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
