import type { KubernetesObject } from "../../manifest";

export const calicoGroup = "crd.projectcalico.org";

interface Definition {
    kind: string;
    namespaced?: true;
    status?: true;
    /**
     * Calico leaves defaulting to the API server, so a definition without these would change its behaviour.
     * By path below `spec`.
     */
    defaults?: Record<string, string | number>;
    /** Schemas of more fields of `spec`. */
    fields?: Record<string, Schema>;
}

/** Blocks that were handed out would no longer fit their pool. */
const fixed = { "x-kubernetes-validations": [{ rule: "self == oldSelf", message: "is fixed; add another pool" }] };

const definitions: Definition[] = [
    { kind: "BGPConfiguration", defaults: { logSeverityScreen: "Info", serviceLoadBalancerAggregation: "Enabled" } },
    { kind: "BGPFilter" },
    { kind: "BGPPeer" },
    { kind: "BlockAffinity" },
    { kind: "CalicoNodeStatus" },
    { kind: "ClusterInformation" },
    { kind: "FelixConfiguration", defaults: { nftablesMode: "Auto" } },
    { kind: "GlobalNetworkPolicy", defaults: { tier: "default" } },
    { kind: "GlobalNetworkSet" },
    { kind: "HostEndpoint" },
    { kind: "IPAMBlock", defaults: { sequenceNumber: 0 } },
    { kind: "IPAMConfig" },
    { kind: "IPAMHandle" },
    {
        kind: "IPPool",
        defaults: { assignmentMode: "Automatic" },
        fields: {
            cidr: { type: "string", format: "cidr", maxLength: 48, ...fixed },
            blockSize: { type: "integer", ...fixed },
        },
    },
    { kind: "IPReservation" },
    {
        kind: "KubeControllersConfiguration",
        status: true,
        defaults: {
            healthChecks: "Enabled",
            "controllers.loadBalancer.assignIPs": "AllServices",
            "controllers.policyMigration.enabled": "Enabled",
        },
    },
    { kind: "NetworkPolicy", namespaced: true, defaults: { tier: "default" } },
    { kind: "NetworkSet", namespaced: true },
    { kind: "StagedGlobalNetworkPolicy", defaults: { stagedAction: "Set", tier: "default" } },
    { kind: "StagedKubernetesNetworkPolicy", namespaced: true, defaults: { stagedAction: "Set" } },
    { kind: "StagedNetworkPolicy", namespaced: true, defaults: { stagedAction: "Set", tier: "default" } },
    { kind: "Tier", defaults: { defaultAction: "Deny" } },
];

interface Schema {
    type: string;
    properties?: Record<string, Schema>;
    [keyword: string]: unknown;
}

function anyObject(): Schema {
    return { type: "object", "x-kubernetes-preserve-unknown-fields": true };
}

function schemaOf({ defaults = {}, fields = {} }: Definition): Schema {
    const root = anyObject();
    const put = (parent: Schema, [key = "", ...rest]: string[], schema: Schema): void => {
        const properties = (parent.properties ??= {});
        if (rest.length === 0) properties[key] = schema;
        else put((properties[key] ??= anyObject()), rest, schema);
    };
    for (const [path, value] of Object.entries(defaults)) {
        const type = typeof value === "number" ? "integer" : "string";
        put(root, ["spec", ...path.split(".")], { type, default: value });
    }
    for (const [key, schema] of Object.entries(fields)) put(root, ["spec", key], schema);
    return root;
}

function define(definition: Definition, group = calicoGroup, version = "v1"): KubernetesObject {
    const { kind, namespaced, status } = definition;
    const singular = kind.toLowerCase();
    const plural = singular.endsWith("s") ? `${singular}es` : `${singular.replace(/y$/, "ie")}s`;
    return {
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        metadata: { name: `${plural}.${group}` },
        spec: {
            group,
            names: { kind, plural },
            scope: namespaced ? "Namespaced" : "Cluster",
            versions: [
                {
                    name: version,
                    served: true,
                    storage: true,
                    ...(status && { subresources: { status: {} } }),
                    schema: { openAPIV3Schema: schemaOf(definition) },
                },
            ],
        },
    };
}

/** Upstream's definitions are 300 KiB, too much for user data. These keep their defaults and check little. */
export function compactCrds(): KubernetesObject[] {
    const standard = define({ kind: "ClusterNetworkPolicy", status: true }, "policy.networking.k8s.io", "v1alpha2");
    // The API server takes a definition in a k8s.io group only with the address of its review.
    standard.metadata.annotations = {
        "api-approved.kubernetes.io": "https://github.com/kubernetes-sigs/network-policy-api/pull/347",
    };
    return [...definitions.map((definition) => define(definition)), standard];
}
