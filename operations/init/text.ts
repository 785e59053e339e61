// A description as a cluster.yaml with comments.
import { isMap, isScalar, isSeq, parseDocument, type YAMLMap } from "yaml";
import { when } from "../../core/data";
import { toYaml } from "../../core/manifest";
import type { ClusterDescription } from "../../core/settings/types";
import { splitFamilies } from "../../core/topology";

/** By path. Each says what the argument is for, so it is true of a given value too. */
const comments: Record<string, string> = {
    apiServers:
        "Where the API is reached. Kubeconfigs name the first: put a DNS name or a load balancer there if you have one.",
    apiServersExternal: "Where people reach it from outside the machines' network.",
    "apiServer.virtualIp": "keepalived keeps this address on a controller whose API server is ready.",
    "apiServer.localProxyPort":
        "A load balancer on each node, in front of all controllers, so the cluster needs no other.",
    kubernetesVersion: "Versions move only when you change them here. etcd's and CoreDNS's follow this one.",
    podCidr: "These two must clash with no network that pods have to reach. Choose them now: they are hard to change.",
    nodeCidrs: "The machines' own networks.",
    networkMtu: "The smallest MTU of those networks.",
    networkEncapsulation: "Many clouds drop IP-in-IP. VXLAN needs UDP 4789 between the machines.",
    blockedMetadataCidrs: "Keeps pods from a cloud's metadata and its credentials, except in metadataExemptNamespaces.",
    enableAggregation: "metrics-server needs this.",
    "pki.selfRenewal": "Controllers renew their own certificates, and hold every CA's key for that.",
    "kubelet.servingCertificates": "Lets the API server and metrics-server verify the kubelets.",
    "paths.binaries": "Where downloaded programs go. /usr/local/bin is read-only on some systems.",
    ssh: "How to log in. What is not set here or under a node is up to your SSH configuration.",
    nodes: "Three controllers survive the loss of one. A controller runs your pods only with `taints: []`.",
};

const heading = [
    "Written by `cluster-bootstrap init`. Edit it, and run `cluster-bootstrap apply` on it.",
    "The package's docs/arguments.md lists every argument.",
];

const backupAdvice = [
    "Turn on backups: make a key with `age-keygen`, keep it away from the cluster, and set its public half as",
    "etcd.backup.recipient. etcd.backup.hook can copy each backup off the machine.",
];

const virtualIpAdvice = [
    "Kubeconfigs name one controller, and fail with it. If the controllers share a network on which an address can move, as",
    "in a rack, set apiServer.virtualIp to a free one there and put that first in apiServers: see docs/virtual-ip.md.",
];

function namesOneOfSeveral({ nodes = {}, apiServers, apiServer }: ClusterDescription): boolean {
    const controllers = Object.values(nodes).filter(({ role }) => role === "controller");
    const isNamed = controllers.some(({ address }) => splitFamilies(address).includes(apiServers[0] ?? ""));
    return controllers.length > 1 && isNamed && apiServer?.virtualIp === undefined;
}

/** A machine's own words must not end the comment, or move a terminal's cursor. */
const asComment = (...lines: string[]) => lines.map((line) => ` ${line.replace(/[^ -~]/g, "?")}`).join("\n");

/** `notes` are more comments, by path. */
export function descriptionText(description: ClusterDescription, notes: Record<string, string> = {}): string {
    const document = parseDocument(toYaml(description));
    const all = new Map(Object.entries({ ...comments, ...notes }));
    const annotate = (map: YAMLMap, prefix: string) => {
        for (const [index, { key, value }] of map.items.entries()) {
            if (!isScalar(key)) continue;
            const path = `${prefix}${key.value}`;
            const comment = all.get(path);
            if (comment) key.commentBefore = asComment(comment);
            key.spaceBefore = prefix === "" && index > 0 && (comment !== undefined || isMap(value));
            if (isMap(value)) annotate(value, `${path}.`);
            if (isSeq(value) && comment) value.flow = true;
        }
    };
    if (isMap(document.contents)) annotate(document.contents, "");
    document.commentBefore = asComment(...heading);
    const advice = [
        ...when(namesOneOfSeveral(description), ...virtualIpAdvice),
        ...when(!description.etcd?.backup && !description.etcd?.endpoints, ...backupAdvice),
    ];
    if (advice.length > 0) document.comment = asComment(...advice);
    return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
