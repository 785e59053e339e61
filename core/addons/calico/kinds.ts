// Calico 3.32's kinds, with the name and type of each field.
import { flag, integer, listOf, mapOf, number, oneOf, record, text, texts, unsigned, type Shape } from "../shapes";
import { felixSpec } from "./felix-fields";
import { clusterPolicy, policySpecs } from "./policy-fields";
import { asNumber, byteOrName, duration, withDefault } from "./values";

export const calicoGroup = "crd.projectcalico.org";

export interface CalicoKind {
    kind: string;
    /** Default: `v1` of Calico's group. */
    apiVersion?: string;
    annotations?: Record<string, string>;
    namespaced?: true;
    spec: Shape;
    status?: Shape;
    statusIsSubresource?: true;
}

const password = record([record([text, "name key"], [flag, "optional"]), "secretKeyRef"]);

const bgpConfiguration = record(
    [asNumber, "asNumber"],
    [flag, "nodeToNodeMeshEnabled"],
    [unsigned(16), "listenPort"],
    [integer, "ipv4NormalRoutePriority ipv6NormalRoutePriority"],
    [text, "bindMode localWorkloadPeeringIPV4 localWorkloadPeeringIPV6 programClusterRoutes"],
    [withDefault("Info"), "logSeverityScreen"],
    [withDefault("Enabled"), "serviceLoadBalancerAggregation"],
    [duration, "nodeMeshMaxRestartTime"],
    [password, "nodeMeshPassword"],
    [texts, "ignoredInterfaces"],
    [listOf(record([text, "name value"])), "communities"],
    [listOf(record([text, "cidr"], [texts, "communities"])), "prefixAdvertisements"],
    [listOf(record([text, "cidr"])), "serviceClusterIPs serviceExternalIPs serviceLoadBalancerIPs"],
);

const routeOperation = record(
    [record([text, "value"]), "addCommunity"],
    [record([listOf(asNumber), "prefix"]), "prependASPath"],
    [record([integer, "value"]), "setPriority"],
);

const routeRule = record(
    [oneOf("Accept Reject"), "action"],
    [oneOf("Equal NotEqual In NotIn"), "matchOperator"],
    [text, "cidr interface peerType source"],
    [integer, "priority"],
    [record([integer, "min max"]), "prefixLength"],
    [listOf(asNumber), "asPathPrefix"],
    [record([texts, "values"]), "communities"],
    [listOf(routeOperation), "operations"],
);

const bgpPeer = record(
    [asNumber, "asNumber localASNumber"],
    [
        text,
        "localWorkloadSelector nextHopMode node nodeSelector peerIP peerSelector reachableBy reversePeering sourceAddress",
    ],
    [duration, "keepaliveTime maxRestartTime"],
    [flag, "keepOriginalNextHop"],
    [integer, "numAllowedLocalASNumbers"],
    [unsigned(8), "ttlSecurity"],
    [texts, "filters"],
    [password, "password"],
);

const route = record(
    [text, "destination gateway interface type"],
    [record([text, "peerIP sourceType"]), "learnedFrom"],
);

const nodeStatus = record(
    [{ ...text, keywords: { nullable: true } }, "lastUpdated"],
    [record([record([text, "lastBootTime lastReconfigurationTime routerID state version"]), "birdV4 birdV6"]), "agent"],
    [
        record(
            [integer, "numberEstablishedV4 numberEstablishedV6 numberNotEstablishedV4 numberNotEstablishedV6"],
            [listOf(record([text, "peerIP since state type"])), "peersV4 peersV6"],
        ),
        "bgp",
    ],
    [record([listOf(route), "routesV4 routesV6"]), "routes"],
);

const hostEndpoint = record(
    [text, "interfaceName node"],
    [texts, "expectedIPs profiles"],
    [listOf(record([text, "name"], [unsigned(16), "port"], [byteOrName, "protocol"])), "ports"],
);

const block = record(
    [text, "affinity affinityClaimTime cidr"],
    [flag, "deleted strictAffinity"],
    // A free address is null.
    [listOf({ ...integer, keywords: { nullable: true } }), "allocations"],
    [listOf(integer), "unallocated"],
    [listOf(record([text, "handle_id"], [mapOf(text), "alternateOwnerAttrs secondary"])), "attributes"],
    [withDefault(0, integer), "sequenceNumber"],
    [mapOf(integer), "sequenceNumberForAllocation"],
);

const ipamConfig = record(
    [flag, "autoAllocateBlocks strictAffinity"],
    [integer, "maxBlocksPerHost"],
    [text, "kubeVirtVMAddressPersistence"],
);

/** Blocks that were handed out would no longer fit their pool. */
const fixed = { "x-kubernetes-validations": [{ rule: "self == oldSelf", message: "is fixed; add another pool" }] };

const pool = record(
    [{ ...text, keywords: { format: "cidr", maxLength: 48, ...fixed } }, "cidr"],
    [{ ...integer, keywords: fixed }, "blockSize"],
    [oneOf("Always CrossSubnet Never"), "ipipMode vxlanMode"],
    [flag, "disableBGPExport disabled natOutgoing"],
    [text, "namespaceSelector nodeSelector"],
    [listOf(oneOf("Workload Tunnel LoadBalancer")), "allowedUses"],
    [withDefault("Automatic", oneOf("Automatic Manual")), "assignmentMode"],
);

const endpointTemplate = record(
    [text, "generateName interfacePattern nodeSelector"],
    [texts, "interfaceCIDRs"],
    [mapOf(text), "labels"],
);

const nodeController = record(
    [duration, "leakGracePeriod reconcilerPeriod"],
    [text, "syncLabels"],
    [record([text, "autoCreate createDefaultHostEndpoint"], [listOf(endpointTemplate), "templates"]), "hostEndpoint"],
);

const controllers = record(
    [withDefault("Enabled"), "healthChecks"],
    [text, "logSeverityScreen"],
    [duration, "etcdV3CompactionPeriod"],
    [integer, "debugProfilePort prometheusMetricsPort"],
    [
        record(
            [nodeController, "node"],
            [record([duration, "reconcilerPeriod"]), "namespace policy serviceAccount workloadEndpoint"],
            [record([withDefault("AllServices"), "assignIPs"]), "loadBalancer"],
            [record([withDefault("Enabled"), "enabled"]), "policyMigration"],
        ),
        "controllers",
    ],
);

const networkSet = record([texts, "nets"]);

/** Like kinds are neighbours, so that their definitions compress well. */
export const calicoKinds: CalicoKind[] = [
    { kind: "BGPConfiguration", spec: bgpConfiguration },
    { kind: "BGPFilter", spec: record([listOf(routeRule), "exportV4 exportV6 importV4 importV6"]) },
    { kind: "BGPPeer", spec: bgpPeer },
    { kind: "BlockAffinity", spec: record([text, "cidr deleted node state type"]) },
    {
        kind: "CalicoNodeStatus",
        spec: record([text, "node"], [texts, "classes"], [unsigned(32), "updatePeriodSeconds"]),
        status: nodeStatus,
    },
    {
        kind: "ClusterInformation",
        spec: record([text, "calicoVersion clusterGUID clusterType variant"], [flag, "datastoreReady"]),
    },
    { kind: "FelixConfiguration", spec: felixSpec },
    { kind: "GlobalNetworkSet", spec: networkSet },
    { kind: "NetworkSet", namespaced: true, spec: networkSet },
    { kind: "HostEndpoint", spec: hostEndpoint },
    { kind: "IPAMBlock", spec: block },
    { kind: "IPAMConfig", spec: ipamConfig },
    { kind: "IPAMHandle", spec: record([text, "handleID"], [mapOf(integer), "block"], [flag, "deleted"]) },
    { kind: "IPPool", spec: pool },
    { kind: "IPReservation", spec: record([texts, "reservedCIDRs"]) },
    {
        kind: "KubeControllersConfiguration",
        spec: controllers,
        status: record([controllers, "runningConfig"], [mapOf(text), "environmentVars"]),
        statusIsSubresource: true,
    },
    { kind: "Tier", spec: record([number, "order"], [withDefault("Deny", oneOf("Deny Pass")), "defaultAction"]) },
    { kind: "GlobalNetworkPolicy", spec: policySpecs.global },
    { kind: "NetworkPolicy", namespaced: true, spec: policySpecs.local },
    { kind: "StagedGlobalNetworkPolicy", spec: policySpecs.stagedGlobal },
    { kind: "StagedNetworkPolicy", namespaced: true, spec: policySpecs.stagedLocal },
    { kind: "StagedKubernetesNetworkPolicy", namespaced: true, spec: policySpecs.stagedKubernetes },
    {
        kind: "ClusterNetworkPolicy",
        apiVersion: "policy.networking.k8s.io/v1alpha2",
        // The API server takes a definition in a k8s.io group only with the address of its review.
        annotations: { "api-approved.kubernetes.io": "https://github.com/kubernetes-sigs/network-policy-api/pull/347" },
        ...clusterPolicy,
        statusIsSubresource: true,
    },
];

export function apiVersionOf({ apiVersion = `${calicoGroup}/v1` }: CalicoKind): string {
    return apiVersion;
}
