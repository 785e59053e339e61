// Which kinds a cluster serves, and at which versions.
import { isMap } from "../data";
import type { KubernetesObject } from "../manifest";
import type { Settings } from "../settings/types";
import { isAtLeast } from "../releases/versions";
import { groupOf } from "./identity";

export interface ServedKind {
    kind: string;
    group: string;
    versions: string[];
    /** No other version can be served: no switch turns one on, and no later patch release adds one. */
    certain: boolean;
    /** The minor of Kubernetes that first serves it, where the cluster's is older. */
    awaits?: string;
}

/** Kubernetes's stable kinds that can be stored. A young one also has the minor that made it stable. */
const builtIn: [apiVersion: string, kinds: string, since?: string][] = [
    [
        "v1",
        `ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod PodTemplate
        ReplicationController ResourceQuota Secret Service ServiceAccount`,
    ],
    ["admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"],
    ["admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding", "1.30"],
    ["admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding", "1.36"],
    ["apiextensions.k8s.io/v1", "CustomResourceDefinition"],
    ["apiregistration.k8s.io/v1", "APIService"],
    ["apps/v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"],
    ["autoscaling/v2,v1", "HorizontalPodAutoscaler"],
    ["batch/v1", "CronJob Job"],
    ["certificates.k8s.io/v1", "CertificateSigningRequest"],
    ["coordination.k8s.io/v1", "Lease"],
    ["discovery.k8s.io/v1", "EndpointSlice"],
    ["events.k8s.io/v1", "Event"],
    ["flowcontrol.apiserver.k8s.io/v1", "FlowSchema PriorityLevelConfiguration"],
    ["networking.k8s.io/v1", "Ingress IngressClass NetworkPolicy"],
    ["networking.k8s.io/v1", "IPAddress ServiceCIDR", "1.33"],
    ["node.k8s.io/v1", "RuntimeClass"],
    ["policy/v1", "PodDisruptionBudget"],
    ["rbac.authorization.k8s.io/v1", "ClusterRole ClusterRoleBinding Role RoleBinding"],
    ["resource.k8s.io/v1", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice", "1.34"],
    ["scheduling.k8s.io/v1", "PriorityClass"],
    ["storage.k8s.io/v1", "CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment"],
    ["storage.k8s.io/v1", "VolumeAttributesClass", "1.34"],
];

/** Cilium's operator defines these. */
const ofCilium: [apiVersion: string, kinds: string][] = [
    [
        "cilium.io/v2",
        `ClusterwideEnvoyConfig ClusterwideNetworkPolicy EgressGatewayPolicy Endpoint EnvoyConfig Identity
        LocalRedirectPolicy NetworkPolicy Node`,
    ],
    [
        "cilium.io/v2,v2alpha1",
        `BGPAdvertisement BGPClusterConfig BGPNodeConfig BGPNodeConfigOverride BGPPeerConfig CIDRGroup
        LoadBalancerIPPool NodeConfig`,
    ],
    ["cilium.io/v2alpha1", "DatapathPlugin EndpointSlice GatewayClassConfig L2AnnouncementPolicy PodIPPool"],
];

export function versionOf(apiVersion: string): string {
    return apiVersion.slice(apiVersion.indexOf("/") + 1);
}

function expand(apiVersion: string, kinds: string, facts: Pick<ServedKind, "certain" | "awaits">): ServedKind[] {
    const [group, versions] = [groupOf({ apiVersion }), versionOf(apiVersion).split(",")];
    return kinds.split(/\s+/).map((kind) => ({ kind, group, versions, ...facts }));
}

function definedBy({ kind, spec }: KubernetesObject): ServedKind[] {
    if (kind !== "CustomResourceDefinition" || !isMap(spec) || !isMap(spec.names)) return [];
    const served = [spec.versions].flat().flatMap((version) => (isMap(version) && version.served ? [version] : []));
    const versions = served.map(({ name }) => String(name));
    return [{ kind: String(spec.names.kind), group: String(spec.group), versions, certain: true }];
}

/** What Kubernetes and the network plugin serve, and what these objects define. */
export function servedKinds({ kubernetesVersion, cni }: Settings, objects: KubernetesObject[]): ServedKind[] {
    return [
        ...builtIn.flatMap(([apiVersion, kinds, since]) => {
            const awaits = since && !isAtLeast(kubernetesVersion, since) ? since : undefined;
            // A young kind may still have a beta version, which a flag turns on.
            return expand(apiVersion, kinds, { certain: !since, awaits });
        }),
        ...(cni === "cilium" ? ofCilium : []).flatMap(([apiVersion, kinds]) =>
            expand(apiVersion, kinds.replace(/\S+/g, "Cilium$&"), { certain: false }),
        ),
        ...objects.flatMap(definedBy),
    ];
}
