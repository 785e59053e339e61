import type { KubernetesObject, Manifest } from "../manifest";
import { identities } from "../pki/names";
import type { Settings } from "../settings/types";
import { inventory, reconcilerNamespace } from "./inventory";
import { hasReconciler } from "../settings/machine";
import { selfHostedKubelet } from "../kubelet/self-hosted";
import { tokenGroups } from "./tokens";
import { runtimeClasses } from "./runtime-classes";
import { patchedManifests } from "../patches";

/** Stock approval of the shared tokens, for assets that are delivered without boot files and so without a reconciler. */
export const autoApprovalPath = "manifests/joining/auto-approve.yaml";

const apiGroup = "rbac.authorization.k8s.io";
const csrRole = "system:certificates.k8s.io:certificatesigningrequests";

type Subject = { kind: "User" | "Group"; name: string };

function binding(name: string, role: string, subject: Subject, namespace?: string): KubernetesObject {
    const kind = namespace ? "Role" : "ClusterRole";
    return {
        apiVersion: `${apiGroup}/v1`,
        kind: `${kind}Binding`,
        metadata: { name, ...(namespace && { namespace }) },
        roleRef: { apiGroup, kind, name: role },
        subjects: [{ apiGroup, ...subject }],
    };
}

function groupBinding(name: string, role: string, group: string): KubernetesObject {
    return binding(`cluster-bootstrap:${name}`, role, { kind: "Group", name: group });
}

function rule(group: string, resource: string, verbs: string[], resourceNames?: string[]) {
    return { apiGroups: [group], resources: [resource], verbs, ...(resourceNames && { resourceNames }) };
}

function reconcilerAccess(settings: Settings): KubernetesObject[] {
    const name = identities.reconciler;
    const grant = (namespace: string | undefined, rules: object[]): KubernetesObject[] => [
        {
            apiVersion: `${apiGroup}/v1`,
            kind: namespace ? "Role" : "ClusterRole",
            metadata: { name, ...(namespace && { namespace }) },
            rules,
        },
        binding(name, name, { kind: "User", name }, namespace),
    ];
    const signers = [
        "kube-apiserver-client-kubelet",
        ...(settings.kubelet.servingCertificates ? ["kubelet-serving"] : []),
    ];
    return [
        ...grant(undefined, [
            rule("", "nodes", ["get", "list", "watch", "patch"]),
            rule("", "pods", ["get", "list"]),
            rule("", "pods/eviction", ["create"]),
            rule("apps", "daemonsets", ["get"]),
            rule("certificates.k8s.io", "certificatesigningrequests", ["get", "list", "watch"]),
            rule("certificates.k8s.io", "certificatesigningrequests/approval", ["update"]),
            rule(
                "certificates.k8s.io",
                "signers",
                ["approve"],
                signers.map((signer) => `kubernetes.io/${signer}`),
            ),
        ]),
        ...grant(reconcilerNamespace, [rule("", "configmaps", ["get", "list", "watch", "create", "patch", "delete"])]),
        ...grant("kube-system", [
            rule("coordination.k8s.io", "leases", ["get"], ["kube-controller-manager"]),
            ...(settings.joining.tokenLifetimeHours === undefined
                ? []
                : [rule("", "secrets", ["get", "list", "patch"])]),
        ]),
    ];
}

function joining(settings: Settings): Manifest[] {
    const renewal = groupBinding("node-renewal", `${csrRole}:selfnodeclient`, "system:nodes");
    const byNode = settings.apiServer.authorizationModes.includes("Node");
    const objects = [renewal, ...(byNode ? [] : [groupBinding("nodes", "system:node", "system:nodes")])];
    const path = "manifests/joining/rbac.yaml";
    if (!settings.enableTlsBootstrap) {
        // The shared kubelet certificate names no node, so the Node authorizer grants it nothing.
        const shared = binding("cluster-bootstrap:shared-kubelet", "system:node", { kind: "User", name: "kubelet" });
        return [{ path, objects: [...objects, ...(byNode ? [shared] : [])] }];
    }
    return [
        { path, objects: [...objects, groupBinding("node-requests", "system:node-bootstrapper", tokenGroups.all)] },
        {
            path: autoApprovalPath,
            objects: [groupBinding("auto-approve", `${csrRole}:nodeclient`, tokenGroups.shared)],
        },
    ];
}

/** The public objects that nodes need in the cluster. */
export function nodeManifests(settings: Settings): Manifest[] {
    const manifests = joining(settings);
    if (hasReconciler(settings)) {
        const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: reconcilerNamespace } };
        manifests.push(
            { path: "manifests/reconciler/access.yaml", objects: [namespace, ...reconcilerAccess(settings)] },
            { path: "manifests/reconciler/inventory.yaml", objects: [inventory(settings)] },
            { path: "manifests/runtime/classes.yaml", objects: runtimeClasses(settings) },
        );
    }
    if (!settings.disableSelfHostedKubelet) {
        manifests.push({ path: "manifests/kubelet/daemonset.yaml", objects: [selfHostedKubelet(settings)] });
    }
    return patchedManifests(settings, manifests);
}
