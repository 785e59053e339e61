import { staticPods } from "../control-plane";
import type { Probe, StaticPod } from "../static-pod/pod";
import { leafPaths, nodePaths } from "../layout";
import { certificateTable } from "../pki/table";
import { toYaml } from "../manifest";
import type { Settings } from "../settings/types";
import { type Controller, hostPort } from "../topology";
import { type NodeFile, privateFile } from "./files";
import { shortDigest } from "../digest";
import { pulledImages } from "../static-pod/user-pods";

export const markVariable = "CLUSTER_BOOTSTRAP_POD";

interface Container {
    name: string;
    image: string;
    command: string[];
    env?: { name: string; value: string }[];
    readinessProbe: { httpGet: Probe } | { tcpSocket: Probe };
}

export interface DeliveredPod {
    name: string;
    text: string;
    /** The program's, and those of containers that patches have added. */
    images: string[];
    /** A line of the agent's `HEALTH`. */
    health: string;
    /** A line of its `FORMAT_1_MARKS`. */
    marks: string;
}

/** The node script fills these in, from what the other members say. */
function withPlaceholders(flag: string): string {
    return flag.replace(/^(--initial-cluster=).*/, "$1@CLUSTER@").replace(/^(--initial-cluster-state=).*/, "$1@STATE@");
}

/**
 * A digest of the pod and its files goes into its environment, so it restarts when any of them changes. Leaves are
 * left out: all four programs read those again by themselves, as tests/lab/slow/reload.test.ts shows for each.
 */
function deliveredPod(
    { name, pod, files }: StaticPod,
    contents: Map<string, string>,
    leaves: Set<string>,
): DeliveredPod {
    const copy = structuredClone(pod);
    const container = (copy.spec as { containers: Container[] }).containers.find((it) => it.name === name);
    if (!container) throw new Error(`The pod ${name} has no container of that name.`);
    if (name === "etcd") container.command = container.command.map(withPlaceholders);
    const markOf = (paths: string[]) =>
        `${name}-${shortDigest(JSON.stringify(copy), ...paths.map((path) => contents.get(path) ?? ""))}`;
    const [mark, format1Mark] = [markOf(files.filter((path) => !leaves.has(path))), markOf(files)];
    if (name === "etcd" && !container.command.some((flag) => flag.startsWith("--initial-cluster-token="))) {
        container.command.push("--initial-cluster-token=@TOKEN@");
    }
    container.env = [...(container.env ?? []), { name: markVariable, value: mark }];
    // Without anonymous access the kubelet can only connect to the API server, but the script has a certificate.
    const probe = container.readinessProbe;
    const { scheme = "HTTPS", host, port, path = "/readyz" } = "httpGet" in probe ? probe.httpGet : probe.tcpSocket;
    return {
        name,
        text: toYaml(copy),
        images: [...new Set([container.image, ...pulledImages(pod)])],
        health: `${name} ${scheme.toLowerCase()}://${hostPort(host, port)}${path}`,
        marks: `${mark} ${format1Mark}`,
    };
}

export function deliveredPods(settings: Settings, controller: Controller, files: NodeFile[]): DeliveredPod[] {
    const leaves = new Set(certificateTable(settings).flatMap(({ name }) => Object.values(leafPaths(settings, name))));
    const contents = new Map(files.map(({ path, content }) => [path, content]));
    return staticPods(settings, controller).map((pod) => deliveredPod(pod, contents, leaves));
}

export function podFile(name: string, text: string): NodeFile {
    return privateFile(`${nodePaths.staticPods}/${name}.yaml`, text);
}

export function podName({ path }: NodeFile): string {
    return path.slice(nodePaths.staticPods.length + 1, -".yaml".length);
}

/** The mark in a delivered pod's manifest. The balancer has none. */
export function markIn(manifest: string): string | undefined {
    return new RegExp(`name: ${markVariable}\\n *value: (.*)`).exec(manifest)?.[1];
}
