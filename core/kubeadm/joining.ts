import { createHash, createHmac, X509Certificate } from "node:crypto";
import { allow, clusterRole, clusterRoleBinding } from "../addons/rbac";
import { nodePaths, pkiPath } from "../layout";
import type { KubernetesObject } from "../manifest";
import { tokenGroups } from "../joining/tokens";
import type { Secrets } from "../pki/types";
import type { Settings } from "../settings/types";
import { hostPort } from "../topology";

/** What `kubeadm join` reads before it trusts the cluster enough to send a token. */
export const clusterInfoPath = "/api/v1/namespaces/kube-public/configmaps/cluster-info";

/** The token with which a kubelet earns its certificate, or a kubeconfig in /etc/kubernetes. */
export type Way = { token: string } | { file: string };

/** It only signs `cluster-info`, so all machines can share it. Its derivation is a stored format. */
function discoveryToken(seed: string) {
    return { id: "kubadm", secret: createHmac("sha256", seed).update("kubeadm-discovery").digest("hex").slice(0, 16) };
}

function publicKeyHash({ cert }: { cert: string }): string {
    const key = new X509Certificate(cert).publicKey.export({ type: "spki", format: "der" });
    return `sha256:${createHash("sha256").update(key).digest("hex")}`;
}

export function discovery(settings: Settings, { clusterCa, tokenSeed }: Secrets, way: Way) {
    const caCertPath = pkiPath(settings, "ca.crt");
    if ("file" in way)
        return { caCertPath, discovery: { file: { kubeConfigPath: `${nodePaths.config}/${way.file}` } } };
    const { id, secret } = discoveryToken(tokenSeed);
    const bootstrapToken = {
        apiServerEndpoint: hostPort(settings.apiServers[0] ?? "", settings.externalApiserverPort),
        token: `${id}.${secret}`,
        caCertHashes: [clusterCa.active, ...clusterCa.others].map(publicKeyHash),
    };
    return { caCertPath, discovery: { bootstrapToken, tlsBootstrapToken: way.token } };
}

/** What kubeadm grants its own tokens, for ours. No reconciler runs here, so approval is the stock one. */
export function joiningObjects(seed: string): KubernetesObject[] {
    const name = "cluster-bootstrap:kubeadm-join";
    const tokens = { kind: "Group", name: tokenGroups.all } as const;
    const approval = "system:certificates.k8s.io:certificatesigningrequests:nodeclient";
    const { id, secret } = discoveryToken(seed);
    return [
        clusterRole(name, [
            allow("get", "", "nodes"),
            allow("get", "", "configmaps", "kubeadm-config kubelet-config kube-proxy"),
        ]),
        clusterRoleBinding(name, name, tokens),
        clusterRoleBinding(`${name}-approval`, approval, tokens),
        {
            apiVersion: "v1",
            kind: "Secret",
            metadata: { name: `bootstrap-token-${id}`, namespace: "kube-system" },
            type: "bootstrap.kubernetes.io/token",
            stringData: { "token-id": id, "token-secret": secret, "usage-bootstrap-signing": "true" },
        },
    ];
}
