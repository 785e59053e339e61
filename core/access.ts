// What an operation has to know to reach a cluster's machines and its API. The asset folder's record holds it, for
// commands that are given no description, so it is public and a stored format.
import type { NodeRole } from "./arguments";
import type { Settings } from "./settings/types";
import { adminServerUrl, compareNames, controllersOf, splitFamilies } from "./topology";

/** What is unset is up to the user's SSH configuration. */
export interface Login {
    host: string;
    user?: string;
    port?: number;
    bastion?: string;
}

export interface NodeAccess {
    role: NodeRole;
    /** Where the other machines reach it. */
    address?: string;
    login: Login;
}

export interface Access {
    clusterName: string;
    /** The API's URL for people. */
    server: string;
    /** For a machine that `nodes` no longer has. */
    ssh: Omit<Login, "host">;
    nodes: Record<string, NodeAccess>;
    pools: string[];
    paths: Settings["paths"];
    cri: Settings["runtime"]["cri"];
    apiPort: number;
    /** Unset with an external etcd. */
    etcd?: { clientPort: number; hosts: Record<string, string> };
    adminUser?: string;
    timeoutSeconds: number;
    clusterDomain: string;
    /** Every node has it. */
    pauseImage: string;
    oidc?: { issuerUrl: string; clientId: string; caCert?: string; usernameClaim?: string; groupsClaim?: string };
}

export function accessOf(settings: Settings): Access {
    const { ssh, etcd, apiServer, host } = settings;
    const nodes = Object.entries(settings.nodes)
        .sort(([a], [b]) => compareNames(a, b))
        .map(([name, node]): [string, NodeAccess] => {
            const [address] = splitFamilies(node.address);
            return [name, { role: node.role, address, login: { host: address ?? name, ...ssh, ...node.ssh } }];
        });
    const hosts = controllersOf(settings).map(({ name, etcdHost = "" }) => [name, etcdHost]);
    const { oidc } = apiServer;
    return {
        clusterName: settings.clusterName,
        server: adminServerUrl(settings),
        ssh,
        nodes: Object.fromEntries(nodes),
        pools: Object.keys(settings.pools).sort(compareNames),
        paths: settings.paths,
        cri: settings.runtime.cri,
        apiPort: apiServer.bindPort,
        etcd: etcd.mode === "stacked" ? { clientPort: etcd.clientPort, hosts: Object.fromEntries(hosts) } : undefined,
        adminUser: host.adminUser,
        timeoutSeconds: host.startupTimeoutSeconds,
        clusterDomain: settings.clusterDomainSuffix,
        pauseImage: settings.containerImages.pause ?? "",
        oidc: oidc && {
            issuerUrl: oidc.issuerUrl,
            clientId: oidc.clientId,
            caCert: oidc.caCert,
            usernameClaim: oidc.usernameClaim,
            groupsClaim: oidc.groupsClaim,
        },
    };
}

export const namesWithRole = ({ nodes }: Pick<Access, "nodes">, role: NodeRole) =>
    Object.keys(nodes).filter((name) => nodes[name]?.role === role);
