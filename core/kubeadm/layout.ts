import { authorityNames, leafNames, pkiFileNames } from "../pki/names";
import type { Settings } from "../settings/types";
import type { Controller } from "../topology";

/** Each file of kubeadm's certificate folder, with our name for it. The bundles are additions to its layout. */
export function pkiLayout(settings: Settings, { name }: Controller): [theirs: string, ours: string][] {
    const stacked = settings.etcd.mode === "stacked";
    const pairs = {
        ca: authorityNames.clusterCa,
        apiserver: leafNames.apiServer(name),
        "apiserver-kubelet-client": leafNames.kubeletClient,
        "apiserver-etcd-client": leafNames.etcdClient,
        "front-proxy-ca": authorityNames.frontProxyCa,
        "front-proxy-client": leafNames.frontProxyClient,
        ...(stacked && {
            "etcd/ca": authorityNames.etcdCa,
            "etcd/server": leafNames.etcdServer(name),
            "etcd/peer": leafNames.etcdPeer(name),
            "etcd/healthcheck-client": leafNames.etcdMaintenance,
        }),
    };
    const { clusterBundle, clusterChain, frontProxyBundle, encryptionConfig } = pkiFileNames;
    return [
        ...Object.entries(pairs).flatMap(([theirs, ours]) =>
            [".crt", ".key"].map((ending): [string, string] => [theirs + ending, ours + ending]),
        ),
        ["sa.key", pkiFileNames.serviceAccountKey],
        ["sa.pub", pkiFileNames.serviceAccountPublic],
        [stacked ? "etcd/ca-bundle.crt" : "etcd/ca.crt", pkiFileNames.etcdBundle],
        ...[clusterBundle, clusterChain, frontProxyBundle, encryptionConfig].map((file): [string, string] => [
            file,
            file,
        ]),
    ];
}

/** The leaves that kubeadm refuses unless they name the address that it advertises. */
export const boundToAddress = /^(apiserver|etcd\/server|etcd\/peer)\.(crt|key)$/;
