// Shapes of Kubernetes's own kinds: all of a NetworkPolicy, and of the others the fields where quotes are often wrong.
import { integer, integerOrText, listOf, mapOf, oneOf, partial, record, text, texts } from "./shapes";
import type { Row, Shape } from "./shapes";

export const labelSelector = record(
    [mapOf(text), "matchLabels"],
    [
        listOf(record([text, "key"], [oneOf("In NotIn Exists DoesNotExist"), "operator"], [texts, "values"])),
        "matchExpressions",
    ],
);

export const directions = listOf(oneOf("Ingress Egress"));

const peers = listOf(
    record([labelSelector, "namespaceSelector podSelector"], [record([text, "cidr"], [texts, "except"]), "ipBlock"]),
);
const ports = listOf(record([oneOf("TCP UDP SCTP"), "protocol"], [integerOrText, "port"], [integer, "endPort"]));

export const networkPolicyFields: Row[] = [
    [labelSelector, "podSelector"],
    [directions, "policyTypes"],
    [listOf(record([peers, "from"], [ports, "ports"])), "ingress"],
    [listOf(record([peers, "to"], [ports, "ports"])), "egress"],
];

/** What every object has beside the fields of its kind. */
export const envelope: Row[] = [
    [text, "apiVersion kind"],
    [partial(), "metadata status"],
];

const container = partial(
    [text, "name image"],
    [texts, "command args"],
    [listOf(partial([text, "name value"])), "env"],
    [listOf(partial([integer, "containerPort hostPort"])), "ports"],
);
const pod = partial(
    [partial([mapOf(text), "labels annotations"]), "metadata"],
    [
        partial(
            [listOf(container), "containers initContainers"],
            [mapOf(text), "nodeSelector"],
            [listOf(partial([text, "key value"])), "tolerations"],
        ),
        "spec",
    ],
);
const withSpec = (...rows: Row[]) => partial([partial(...rows), "spec"]);
const workload = withSpec([integer, "replicas"], [labelSelector, "selector"], [pod, "template"]);

/** By kind and group. */
export const kubernetesShapes: Record<string, Shape> = {
    ConfigMap: partial([mapOf(text), "data binaryData"]),
    Secret: partial([mapOf(text), "data stringData"]),
    Service: withSpec([mapOf(text), "selector"], [listOf(partial([integer, "port nodePort"])), "ports"]),
    Pod: pod,
    "DaemonSet.apps": workload,
    "Deployment.apps": workload,
    "ReplicaSet.apps": workload,
    "StatefulSet.apps": workload,
    "Job.batch": workload,
    "CronJob.batch": withSpec([workload, "jobTemplate"]),
    "StorageClass.storage.k8s.io": partial([mapOf(text), "parameters"]),
    "NetworkPolicy.networking.k8s.io": record(...envelope, [record(...networkPolicyFields), "spec"]),
};
