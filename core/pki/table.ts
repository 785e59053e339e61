import { canonicalHost, isIP } from "../network/addresses";
import type { Settings } from "../settings/types";
import { apiNames, type Controller, controllersOf } from "../topology";
import { identities, leafNames } from "./names";
import type { AuthorityRoot, Root } from "./types";

export type Usage = "server" | "client";

/** One leaf certificate. Its files are `<name>.crt` and `<name>.key`. */
export interface CertificateRow {
    name: string;
    authority: AuthorityRoot;
    commonName: string;
    /** Kubernetes reads it as the group. */
    organization?: string;
    usages: Usage[];
    dnsNames: string[];
    ipAddresses: string[];
}

const authorityCommonNames = {
    clusterCa: "kubernetes-ca",
    etcdCa: "etcd-ca",
    frontProxyCa: "kubernetes-front-proxy-ca",
};

/** Generations differ in subject, so that a verifier that trusts two never has to guess which one signed. */
export function authorityCommonName(root: AuthorityRoot, generation: number): string {
    return `${authorityCommonNames[root]}-${generation}`;
}

/** Which of its credentials an external etcd brings. We supply the rest. */
export function ownEtcdCredentials({ etcd }: Settings): { ca: boolean; client: boolean } {
    const own = etcd.mode === "external" ? etcd.credentials : undefined;
    return { ca: Boolean(own?.caCert ?? own?.caFile), client: Boolean(own?.clientCert ?? own?.certFile) };
}

export function usesEtcdCa(settings: Settings): boolean {
    const own = ownEtcdCredentials(settings);
    return !(own.ca && own.client);
}

/** kubeadm always configures the aggregation layer. */
export function usesFrontProxyCa(settings: Settings): boolean {
    return settings.enableAggregation || settings.kubeadm.enabled;
}

/** Whether the cluster has any use for a root. One that it does not use is made all the same. */
export function usesRoot(settings: Settings, root: Root): boolean {
    if (root === "etcdCa") return usesEtcdCa(settings);
    return root !== "frontProxyCa" || usesFrontProxyCa(settings);
}

const loopback = ["localhost", "127.0.0.1", "::1"];

/** Sorted and in one spelling, so that reordering a list reissues nothing. */
function alternativeNames(hosts: string[]): Pick<CertificateRow, "dnsNames" | "ipAddresses"> {
    const all = [...new Set(hosts.map((host) => canonicalHost(host.replace(/\.$/, ""))))].sort();
    return { dnsNames: all.filter((host) => !isIP(host)), ipAddresses: all.filter((host) => isIP(host)) };
}

function client(name: string, authority: AuthorityRoot, commonName: string, organization?: string): CertificateRow {
    const subject = organization === undefined ? { commonName } : { commonName, organization };
    return { name, authority, ...subject, usages: ["client"], dnsNames: [], ipAddresses: [] };
}

function apiServerRow(settings: Settings, { name, addresses }: Controller): CertificateRow {
    return {
        name: leafNames.apiServer(name),
        authority: "clusterCa",
        commonName: `kube-apiserver:${name}`,
        usages: ["server"],
        ...alternativeNames([
            ...apiNames(settings),
            settings.apiServer.serviceIp,
            "kubernetes",
            "kubernetes.default",
            "kubernetes.default.svc",
            `kubernetes.default.svc.${settings.clusterDomainSuffix}`,
            name,
            ...addresses,
            ...loopback,
        ]),
    };
}

function etcdMemberRows({ name, addresses, etcdHost }: Controller, kubeadm: boolean): CertificateRow[] {
    const hosts = [name, ...addresses, ...(etcdHost === undefined ? [] : [etcdHost])];
    // Peers dial each other, and the server's JSON gateway dials the server with the serving certificate.
    const row = (leaf: string, commonName: string, names: string[]): CertificateRow => ({
        name: leaf,
        authority: "etcdCa",
        commonName,
        usages: ["server", "client"],
        ...alternativeNames(names),
    });
    return [
        row(leafNames.etcdServer(name), `etcd-server:${name}`, [...hosts, ...loopback]),
        // kubeadm refuses a peer certificate without the loopback names, although no peer dials them.
        row(leafNames.etcdPeer(name), `etcd-peer:${name}`, kubeadm ? [...hosts, ...loopback] : hosts),
    ];
}

function kubeletRows(settings: Settings): CertificateRow[] {
    const rows = Object.entries(settings.nodes)
        .filter(([, node]) => node.role === "controller" || !settings.enableTlsBootstrap)
        .map(([name]) => client(leafNames.node(name), "clusterCa", `system:node:${name}`, "system:nodes"));
    if (!settings.enableTlsBootstrap)
        rows.push(client(leafNames.sharedKubelet, "clusterCa", "kubelet", "system:nodes"));
    return rows;
}

/** Every leaf that the cluster needs. Both issuers walk this table. */
export function certificateTable(settings: Settings): CertificateRow[] {
    const controllers = controllersOf(settings);
    const rows = [
        client(leafNames.admin, "clusterCa", "kubernetes-admin", identities.adminGroup),
        // No binding can take this group's rights away, so nothing that runs every day is in it.
        client(leafNames.breakGlass, "clusterCa", "kubernetes-break-glass", "system:masters"),
        client(leafNames.controllerManager, "clusterCa", "system:kube-controller-manager"),
        client(leafNames.scheduler, "clusterCa", "system:kube-scheduler"),
        client(leafNames.reconciler, "clusterCa", identities.reconciler),
        client(leafNames.kubeletClient, "clusterCa", identities.kubeletClient),
        ...controllers.map((controller) => apiServerRow(settings, controller)),
        ...kubeletRows(settings),
    ];
    if (!ownEtcdCredentials(settings).client) {
        rows.push(client(leafNames.etcdClient, "etcdCa", "kube-apiserver-etcd-client"));
    }
    if (settings.etcd.mode === "stacked") {
        rows.push(client(leafNames.etcdMaintenance, "etcdCa", "etcd-maintenance"));
        rows.push(...controllers.flatMap((controller) => etcdMemberRows(controller, settings.kubeadm.enabled)));
    }
    if (settings.kubeadm.enabled) {
        rows.push(client(leafNames.kubeadmAdmin, "clusterCa", "kubernetes-admin", "kubeadm:cluster-admins"));
    }
    if (usesFrontProxyCa(settings)) {
        rows.push(client(leafNames.frontProxyClient, "frontProxyCa", identities.frontProxyClient));
    }
    return rows;
}
