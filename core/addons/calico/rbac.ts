import type { KubernetesObject } from "../../manifest";
import { account, allow, read } from "../rbac";
import { calicoGroup as calico } from "./kinds";

// These are upstream's rights for the `crd.projectcalico.org` datastore. Those for the `projectcalico.org` group, and
// for migrating to it, are left out: we install neither, and they include deleting any CRD.

const ipamState = "blockaffinities ipamblocks ipamhandles";
const policies = "globalnetworkpolicies networkpolicies stagedglobalnetworkpolicies stagednetworkpolicies";

const node = [
    allow(read, "", "endpoints namespaces nodes pods services"),
    allow("list watch", "", "serviceaccounts"),
    allow("get", "", "configmaps"),
    allow("patch update", "", "nodes/status"),
    allow("patch", "", "pods/status"),
    // It keeps the CNI plugin's token fresh.
    allow("create", "", "serviceaccounts/token", "calico-cni-plugin"),
    allow("get", "apps", "daemonsets"),
    allow("list watch", "discovery.k8s.io", "endpointslices"),
    allow("list watch", "networking.k8s.io", "networkpolicies"),
    allow("list watch", "policy.networking.k8s.io", "clusternetworkpolicies"),
    allow(read, "kubevirt.io", "virtualmachineinstancemigrations"),
    allow(
        read,
        calico,
        `bgpconfigurations bgpfilters bgppeers blockaffinities caliconodestatuses clusterinformations
        felixconfigurations globalbgpconfigs globalfelixconfigs globalnetworksets hostendpoints ipamblocks ippools
        ipreservations networksets stagedkubernetesnetworkpolicies tiers ${policies}`,
    ),
    allow("create update", calico, "bgpconfigurations bgppeers clusterinformations felixconfigurations ippools"),
    allow("create", calico, "tiers"),
    allow("update", calico, "caliconodestatuses"),
    allow("get create", calico, "ipamconfigs"),
    allow("get list create update delete", calico, ipamState),
];

const plugin = [
    allow("get", "", "namespaces nodes pods"),
    allow("patch", "", "pods/status"),
    allow("get", "kubevirt.io", "virtualmachineinstances virtualmachines"),
    allow(
        "get list create update delete",
        calico,
        `${ipamState} clusterinformations ipamconfigs ippools ipreservations`,
    ),
];

const controllers = [
    allow(read, "", "namespaces nodes pods"),
    allow(`${read} update`, "", "services services/status"),
    allow(read, "apps", "daemonsets deployments"),
    allow(read, "apiextensions.k8s.io", "customresourcedefinitions"),
    allow(read, "kubevirt.io", "virtualmachineinstances virtualmachines"),
    allow(read, calico, "*"),
    allow("create update delete", calico, `${ipamState} hostendpoints ipamconfigs tiers ${policies}`),
    allow("create update", calico, "clusterinformations kubecontrollersconfigurations"),
    allow("update", calico, "kubecontrollersconfigurations/status"),
];

export function calicoAccounts(): KubernetesObject[] {
    return [
        ...account("calico-node", node),
        ...account("calico-cni-plugin", plugin),
        ...account("calico-kube-controllers", controllers),
    ];
}
