// What an operation has to know to reach a cluster's machines and its API. The asset folder's record holds it, for
// commands that are given no description, so it is public and a stored format.
import { isDeepStrictEqual } from "node:util";
import type { NodeRole } from "./arguments";
import { type Machine, machineSettings } from "./settings/machine";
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
    /** Unset where the node has the cluster's. */
    own?: OwnAccess;
}

/** What a machine's own settings can change. */
type OwnAccess = Pick<Access, "cri" | "adminUser" | "timeoutSeconds">;

export interface Access {
    clusterName: string;
    /** The API's URL for people. */
    server: string;
    /** For a machine that `nodes` no longer has. */
    ssh: Omit<Login, "host">;
    nodes: Record<string, NodeAccess>;
    pools: string[];
    /** The pools that do not have the cluster's. */
    ownOfPools?: Record<string, OwnAccess>;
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

function ownAccess(cluster: Settings, kind: Machine["kind"], name: string): OwnAccess | undefined {
    const read = ({ runtime, host }: Settings) => ({
        cri: runtime.cri,
        adminUser: host.adminUser,
        timeoutSeconds: host.startupTimeoutSeconds,
    });
    const own = read(machineSettings(cluster, { kind, name }));
    return isDeepStrictEqual(own, read(cluster)) ? undefined : own;
}

/** The access with one machine's own runtime, account and patience in place of the cluster's. */
export function accessTo(access: Access, machine: { node: string } | { pool: string }): Access {
    return { ...access, ...("node" in machine ? access.nodes[machine.node]?.own : access.ownOfPools?.[machine.pool]) };
}

export function accessOf(settings: Settings): Access {
    const { ssh, etcd, apiServer, host } = settings;
    const nodes = Object.entries(settings.nodes)
        .sort(([a], [b]) => compareNames(a, b))
        .map(([name, node]): [string, NodeAccess] => {
            const [address] = splitFamilies(node.address);
            const own = ownAccess(settings, "node", name);
            return [
                name,
                {
                    role: node.role,
                    address,
                    login: { host: address ?? name, ...ssh, ...node.ssh },
                    ...(own && { own }),
                },
            ];
        });
    const hosts = controllersOf(settings).map(({ name, etcdHost = "" }) => [name, etcdHost]);
    const ownOfPools = Object.keys(settings.pools).flatMap((name) => {
        const own = ownAccess(settings, "pool", name);
        return own ? [[name, own] as const] : [];
    });
    const { oidc } = apiServer;
    return {
        clusterName: settings.clusterName,
        server: adminServerUrl(settings),
        ssh,
        nodes: Object.fromEntries(nodes),
        pools: Object.keys(settings.pools).sort(compareNames),
        ...(ownOfPools.length > 0 && { ownOfPools: Object.fromEntries(ownOfPools) }),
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
