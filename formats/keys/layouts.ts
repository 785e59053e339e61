import { existsSync } from "node:fs";
import { join } from "node:path";
import { authorityNames, pkiFileNames } from "../../core/pki/names";

export type AuthorityName = keyof typeof authorityNames;

/** Where one tool keeps its roots of trust. */
export interface Layout {
    tool: "cluster-bootstrap" | "kubeadm" | "Lokomotive or Typhoon";
    /** A file that the layouts after this one lack. */
    marker: string;
    /** The files that may hold each CA's certificate. A key lies beside it, as `.key`. */
    authorities: Record<AuthorityName, string[]>;
    serviceAccountKey: string;
}

const terraformEtcdCa = [
    "etcd-ca.crt",
    "etcd/etcd-ca.crt",
    "etcd-client-ca.crt",
    "etcd/etcd-client-ca.crt",
    "etcd/server-ca.crt",
];

const layouts: Layout[] = [
    {
        tool: "cluster-bootstrap",
        marker: pkiFileNames.clusterBundle,
        authorities: {
            clusterCa: [`${authorityNames.clusterCa}.crt`],
            etcdCa: [`${authorityNames.etcdCa}.crt`],
            frontProxyCa: [`${authorityNames.frontProxyCa}.crt`],
        },
        serviceAccountKey: pkiFileNames.serviceAccountKey,
    },
    {
        tool: "Lokomotive or Typhoon",
        marker: "k8s/ca.crt",
        authorities: { clusterCa: ["k8s/ca.crt"], etcdCa: terraformEtcdCa, frontProxyCa: ["k8s/aggregation-ca.crt"] },
        serviceAccountKey: "k8s/service-account.key",
    },
    {
        tool: "Lokomotive or Typhoon",
        marker: "service-account.key",
        authorities: { clusterCa: ["ca.crt"], etcdCa: terraformEtcdCa, frontProxyCa: ["aggregation-ca.crt"] },
        serviceAccountKey: "service-account.key",
    },
    {
        tool: "kubeadm",
        marker: "ca.crt",
        authorities: { clusterCa: ["ca.crt"], etcdCa: ["etcd/ca.crt"], frontProxyCa: ["front-proxy-ca.crt"] },
        serviceAccountKey: "sa.key",
    },
];

export interface KeyFolder {
    /** The folder that the layout's names start from. */
    root: string;
    layout: Layout;
}

/** Recognises a folder of keys, or the asset or configuration folder around one. */
export function findKeyFolder(folder: string): KeyFolder | undefined {
    for (const root of ["tls", "pki", "cluster-assets/tls", "."].map((inner) => join(folder, inner))) {
        const layout = layouts.find(({ marker }) => existsSync(join(root, marker)));
        if (layout) return { root, layout };
    }
    return undefined;
}
