import type { KubernetesObject } from "../../manifest";
import { account, allow, localRole, read } from "../rbac";
import type { Settings } from "../../settings/types";
import { bgpOption, ciliumFeatures, isOn } from "./features";

/** The operator copies the Secrets that policies name to here, so that agents need read no others. */
export const secretsNamespace = "cilium-secrets";

const cilium = "cilium.io";
const definitions = "apiextensions.k8s.io";

/** Every resource's name starts with `cilium`. */
function named(words: string, suffix = ""): string {
    return words.replace(/\S+/g, (word) => `cilium${word}${suffix}`);
}

const policies = "clusterwidenetworkpolicies networkpolicies";
const bgpOfAgents = "bgpadvertisements bgpnodeconfigs bgppeerconfigs";
const bgp = `${bgpOfAgents} bgpclusterconfigs bgpnodeconfigoverrides`;
const watchedByAgents = `${policies} cidrgroups clusterwideenvoyconfigs datapathplugins egressgatewaypolicies endpoints
    endpointslices envoyconfigs identities l2announcementpolicies loadbalancerippools localredirectpolicies nodeconfigs
    nodes podippools`;

const agent = [
    allow(read, "", "namespaces nodes pods services"),
    allow(read, definitions, "customresourcedefinitions"),
    allow(read, "discovery.k8s.io", "endpointslices"),
    allow(read, "networking.k8s.io", "networkpolicies"),
    allow("list watch", cilium, named(`${bgpOfAgents} ${watchedByAgents}`)),
    allow("create update", cilium, named("identities")),
    allow("get create patch delete", cilium, named("endpoints")),
    allow("get create update", cilium, named("nodes")),
    allow("get update", cilium, named("nodes", "/status")),
    allow("patch", cilium, named("bgpnodeconfigs endpoints l2announcementpolicies", "/status")),
];

const operator = [
    allow(read, "", "namespaces pods secrets serviceaccounts services"),
    // It restarts DNS pods that started before Cilium did.
    allow("delete", "", "pods"),
    allow("list watch patch", "", "nodes"),
    allow("patch", "", "nodes/status"),
    allow("update patch", "", "services/status"),
    allow("patch", "", "configmaps", "cilium-config"),
    allow("get create update", "coordination.k8s.io", "leases"),
    allow(read, "discovery.k8s.io", "endpointslices"),
    // It makes Cilium's CRDs, so the manifests hold none.
    allow(`${read} create`, definitions, "customresourcedefinitions"),
    allow(
        "update",
        definitions,
        "customresourcedefinitions",
        named(`${bgp} ${watchedByAgents} gatewayclassconfigs`, `.${cilium}`),
    ),
    allow("update", definitions, "customresourcedefinitions/status", named(bgp, `.${cilium}`)),
    allow(`${read} create update patch deletecollection`, cilium, named(policies)),
    allow("update patch", cilium, named(policies, "/status")),
    allow("list watch delete", cilium, named("endpoints identities")),
    allow(`${read} create update delete`, cilium, named("nodes")),
    allow("update", cilium, named("identities bgpclusterconfigs/status bgppeerconfigs/status nodes/status")),
    allow(`${read} create update patch delete`, cilium, named(`${bgp} cidrgroups endpointslices envoyconfigs`)),
    allow("deletecollection", cilium, named("endpointslices")),
    allow(read, cilium, named("datapathplugins loadbalancerippools podippools")),
    allow("create", cilium, named("podippools")),
    allow("patch", cilium, named("loadbalancerippools", "/status")),
];

export function ciliumAccounts(settings: Settings): KubernetesObject[] {
    const secrets = (name: string, verbs: string) =>
        localRole(name, name, [allow(verbs, "", "secrets")], secretsNamespace);
    return [
        ...account("cilium", [...agent, ...ciliumFeatures(settings).flatMap(({ rules }) => rules)]),
        ...localRole("cilium", "cilium", [allow(read, "", "configmaps")]),
        ...secrets("cilium", read),
        ...(isOn(settings, bgpOption)
            ? localRole("cilium-bgp-control-plane-secrets", "cilium", [allow(read, "", "secrets")])
            : []),
        ...account("cilium-operator", operator),
        // It looks for a leftover ztunnel DaemonSet even when ztunnel is off.
        ...localRole("cilium-operator", "cilium-operator", [allow(`${read} create delete`, "apps", "daemonsets")]),
        ...secrets("cilium-operator", "create update patch delete"),
    ];
}
