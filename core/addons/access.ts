import { toYaml, type Manifest } from "../manifest";
import { identities } from "../pki/names";
import type { Settings } from "../settings/types";
import { serverUrl } from "../topology";
import { configMap, folder } from "./objects";
import { clusterRoleBinding } from "./rbac";

/** A kubeconfig that uses its pod's service account, so it holds no certificate and outlasts a rotation. */
export function podKubeconfig(server: string): string {
    const mounted = "/var/run/secrets/kubernetes.io/serviceaccount";
    return toYaml({
        apiVersion: "v1",
        kind: "Config",
        clusters: [{ name: "local", cluster: { server, "certificate-authority": `${mounted}/ca.crt` } }],
        users: [{ name: "pod", user: { tokenFile: `${mounted}/token` } }],
        contexts: [{ name: "local", context: { cluster: "local", user: "pod" } }],
        "current-context": "local",
    });
}

/** What gives the administrator every right. Only the break-glass identity can create it. */
const adminBindingName = "cluster-bootstrap:admins";

export function accessManifests(settings: Settings): Manifest[] {
    return folder("rbac", {
        admins: [clusterRoleBinding(adminBindingName, "cluster-admin", { kind: "Group", name: identities.adminGroup })],
        "kubelet-client": [
            clusterRoleBinding("cluster-bootstrap:kubelet-client", "system:kubelet-api-admin", {
                kind: "User",
                name: identities.kubeletClient,
            }),
        ],
        ...(settings.apiServer.publicDiscovery && {
            // Whoever sends credentials is not anonymous, and must not fare worse for it.
            "public-discovery": ["unauthenticated", "authenticated"].map((group) =>
                clusterRoleBinding(`cluster-bootstrap:discovery-${group}`, "system:service-account-issuer-discovery", {
                    kind: "Group",
                    name: `system:${group}`,
                }),
            ),
        }),
        "kubeconfig-in-cluster": [
            configMap("kubeconfig-in-cluster", { kubeconfig: podKubeconfig(serverUrl(settings)) }),
        ],
    });
}
