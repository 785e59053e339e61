// Options of `cilium.config` for which the agent needs more rights, as upstream's chart grants them.
import type { Settings } from "../../settings/types";
import { allow, read, type Rule } from "../rbac";

interface Feature {
    option: string;
    rules: Rule[];
    /** The chart's values that grant the same. */
    values: Record<string, unknown>;
}

const enabled = { enabled: true };
export const bgpOption = "enable-bgp-control-plane";

const features: Feature[] = [
    {
        option: "enable-l2-announcements",
        rules: [allow("create get update list delete", "coordination.k8s.io", "leases")],
        values: { l2announcements: enabled },
    },
    { option: "annotate-k8s-node", rules: [allow("patch", "", "nodes/status")], values: { annotateK8sNode: true } },
    {
        option: "enable-k8s-cluster-network-policy",
        rules: [allow(read, "policy.networking.k8s.io", "clusternetworkpolicies")],
        values: { k8sClusterNetworkPolicy: enabled },
    },
    {
        option: "hubble-drop-events",
        rules: [allow("create patch", "", "events")],
        values: { hubble: { dropEventEmitter: enabled } },
    },
    // Its passwords are in Secrets, for which rbac.ts has a Role.
    { option: bgpOption, rules: [], values: { bgpControlPlane: enabled } },
];

export const isOn = ({ cilium }: Settings, option: string) => cilium.config[option] === "true";

export function ciliumFeatures(settings: Settings): Feature[] {
    return features.filter(({ option }) => isOn(settings, option));
}
