// The fields of the kinds that say which traffic is allowed, in Calico 3.32.
import { directions, labelSelector, networkPolicyFields } from "../kubernetes-shapes";
import { flag, integer, listOf, mapOf, number, oneOf, record, text, texts, type Row } from "../shapes";
import { byteOrName, portRange, withDefault } from "./values";

const selector = { ...text, expects: "a selector as text, such as app == 'web'" };

const entity = record(
    [selector, "selector notSelector namespaceSelector"],
    [texts, "nets notNets"],
    [listOf(portRange), "ports notPorts"],
    [record([texts, "names"], [selector, "selector"]), "serviceAccounts"],
    [record([text, "name namespace"]), "services"],
);

const rule = record(
    [oneOf("Allow Deny Log Pass"), "action"],
    [integer, "ipVersion"],
    [byteOrName, "protocol notProtocol"],
    [record([integer, "type code"]), "icmp notICMP"],
    [entity, "source destination"],
    [record([texts, "methods"], [listOf(record([text, "exact prefix"])), "paths"]), "http"],
    [record([mapOf(text), "annotations"]), "metadata"],
);

const local: Row[] = [
    [listOf(rule), "ingress egress"],
    [withDefault("default"), "tier"],
    [number, "order"],
    [selector, "selector serviceAccountSelector"],
    [directions, "types"],
    [texts, "performanceHints"],
];
const global: Row[] = [...local, [selector, "namespaceSelector"], [flag, "applyOnForward doNotTrack preDNAT"]];
const staged: Row = [withDefault("Set", oneOf("Set Delete Learn Ignore")), "stagedAction"];

export const policySpecs = {
    local: record(...local),
    global: record(...global),
    stagedLocal: record(...local, staged),
    stagedGlobal: record(...global, staged),
    stagedKubernetes: record(...networkPolicyFields, staged),
};

const pods: Row[] = [
    [labelSelector, "namespaces"],
    [record([labelSelector, "namespaceSelector podSelector"]), "pods"],
];
const destinationPort = record([integer, "number"], [record([integer, "start end"]), "range"]);
const protocol = record([record([destinationPort, "destinationPort"]), "tcp udp sctp"], [text, "destinationNamedPort"]);
const clusterRules = (peers: Row) =>
    listOf(record([text, "name"], [oneOf("Accept Deny Pass"), "action"], [listOf(protocol), "protocols"], peers));

/** Kubernetes's own ClusterNetworkPolicy, which Calico enforces. */
export const clusterPolicy = {
    spec: record(
        [oneOf("Admin Baseline"), "tier"],
        [integer, "priority"],
        [record(...pods), "subject"],
        [clusterRules([listOf(record(...pods)), "from"]), "ingress"],
        [clusterRules([listOf(record(...pods, [texts, "networks"])), "to"]), "egress"],
    ),
    status: record([
        listOf(record([text, "lastTransitionTime message reason status type"], [integer, "observedGeneration"])),
        "conditions",
    ]),
};
