// These names are a stored format: they name assets (`tls/<name>.crt`), files on nodes and Pulumi resources.

/** `<name>.crt` is the one signing certificate, `<name>.key` its key and `<name>-bundle.crt` all that is trusted. */
export const authorityNames = { clusterCa: "ca", etcdCa: "etcd-ca", frontProxyCa: "front-proxy-ca" } as const;

export const pkiFileNames = {
    clusterBundle: "ca-bundle.crt",
    /** The bundle and all above an intermediate in it. For verifying the API server, never for verifying clients. */
    clusterChain: "ca-chain.crt",
    /** With an external etcd's own `caCert`, that certificate. */
    etcdBundle: "etcd-ca-bundle.crt",
    frontProxyBundle: "front-proxy-ca-bundle.crt",
    serviceAccountKey: "service-account.key",
    /** Every trusted public key. */
    serviceAccountPublic: "service-account.pub",
    encryptionConfig: "encryption-config.yaml",
} as const;

/** No prefix of a per-node name starts a shared name or another prefix, so no node's name can cause a clash. */
export const leafNames = {
    admin: "admin",
    breakGlass: "break-glass",
    /** For kubeadm's `admin.conf`, in the group that `kubeadm init` binds. */
    kubeadmAdmin: "kubeadm-admin",
    controllerManager: "controller-manager",
    scheduler: "scheduler",
    reconciler: "reconciler",
    /** The API server's, towards kubelets. */
    kubeletClient: "kubelet-client",
    /** The API server's, towards etcd. With an external etcd's own `clientCert`, the files hold that pair. */
    etcdClient: "etcd-client",
    /** For the node script's membership changes and backups. Stacked etcd only. */
    etcdMaintenance: "etcd-maintenance",
    frontProxyClient: "front-proxy-client",
    /** In `kubeletKubeconfig`, without TLS bootstrap. */
    sharedKubelet: "kubelet",
    apiServer: (controller: string) => `apiserver-${controller}`,
    etcdServer: (controller: string) => `etcd-server-${controller}`,
    etcdPeer: (controller: string) => `etcd-peer-${controller}`,
    /** A kubelet's client certificate: each declared controller's, and each worker's without TLS bootstrap. */
    node: (node: string) => `node-${node}`,
} as const;

/** Users and groups that certificates name and RBAC binds. */
export const identities = {
    adminGroup: "cluster-bootstrap:admins",
    reconciler: "cluster-bootstrap:reconciler",
    kubeletClient: "kube-apiserver-kubelet-client",
    frontProxyClient: "front-proxy-client",
} as const;
