import type { KubernetesObject } from "../manifest";
import { namespace } from "./objects";

const apiGroup = "rbac.authorization.k8s.io";
const apiVersion = `${apiGroup}/v1`;

export interface Rule {
    apiGroups: string[];
    resources: string[];
    verbs: string[];
    resourceNames?: string[];
}

/** Each part is a list of words. The core group is `""`. */
export function allow(verbs: string, apiGroups: string, resources: string, resourceNames?: string): Rule {
    const words = (text: string) => text.trim().split(/\s+/);
    return {
        apiGroups: words(apiGroups),
        resources: words(resources),
        verbs: words(verbs),
        ...(resourceNames && { resourceNames: words(resourceNames) }),
    };
}

export const read = "get list watch";

export function clusterRole(name: string, rules: Rule[]): KubernetesObject {
    return { apiVersion, kind: "ClusterRole", metadata: { name }, rules };
}

export function clusterRoleBinding(
    name: string,
    role: string,
    subject: { kind: "User" | "Group" | "ServiceAccount"; name: string },
): KubernetesObject {
    return {
        apiVersion,
        kind: "ClusterRoleBinding",
        metadata: { name },
        roleRef: { apiGroup, kind: "ClusterRole", name: role },
        subjects: [{ ...subject, ...(subject.kind === "ServiceAccount" ? { namespace } : { apiGroup }) }],
    };
}

export function serviceAccount(name: string): KubernetesObject {
    return { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } };
}

/** A service account, with a cluster role of the same name. */
export function account(name: string, rules: Rule[]): KubernetesObject[] {
    return [
        serviceAccount(name),
        clusterRole(name, rules),
        clusterRoleBinding(name, name, { kind: "ServiceAccount", name }),
    ];
}

/** More rules for a service account, which hold in one namespace only. */
export function localRole(name: string, accountName: string, rules: Rule[], within = namespace): KubernetesObject[] {
    const metadata = { name, namespace: within };
    return [
        { apiVersion, kind: "Role", metadata, rules },
        {
            apiVersion,
            kind: "RoleBinding",
            metadata,
            roleRef: { apiGroup, kind: "Role", name },
            subjects: [{ kind: "ServiceAccount", name: accountName, namespace }],
        },
    ];
}
