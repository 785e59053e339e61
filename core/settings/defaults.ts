import type { Cni, RotationStep } from "../arguments";
import { cidrHost, familiesOf, parseCidrs } from "../network/cidr";
import { controllersOf } from "../topology";
import type { ClusterDescription, NodeSettings, PoolSettings, Settings } from "./types";

// Defaults reach users' clusters and state, so none may ever change. Each is spread before the given values, which
// hold no `undefined`.

/** The defaults that come from the tables of releases. */
export interface ReleaseDefaults {
    kubernetes: string;
    cni(plugin: Cni): string | undefined;
    etcd(kubernetesVersion: string): string;
}

function mapValues<A, B>(record: Record<string, A> | undefined, change: (value: A) => B): Record<string, B> {
    return Object.fromEntries(Object.entries(record ?? {}).map(([key, value]) => [key, change(value)]));
}

function fillPool(pool: NonNullable<ClusterDescription["pools"]>[string]): PoolSettings {
    return { roles: [], labels: {}, taints: [], tokenGeneration: 1, ...pool };
}

function fillNode(node: NonNullable<ClusterDescription["nodes"]>[string]): NodeSettings {
    if (node.role === "worker") return { ...node, ...fillPool(node) };
    return {
        ...node,
        ...fillPool(node),
        roles: [...new Set(["control-plane", ...(node.roles ?? [])])],
        taints: node.taints ?? [{ key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" }],
    };
}

function fillPki({ pki = {} }: ClusterDescription, leafHours: number): Settings["pki"] {
    const first = (): RotationStep => ({ generation: 1, phase: "drop" });
    const encryptionKeys = pki.existing?.encryptionKeys?.map((key) => ({ provider: "secretbox" as const, ...key }));
    return {
        issuer: "tls",
        keyAlgorithm: "ECDSA",
        caValidityHours: 87600,
        earlyRenewalHours: Math.min(720, Math.floor(leafHours / 3)),
        protect: true,
        ...pki,
        existing: { ...pki.existing, ...(encryptionKeys && { encryptionKeys }) },
        rotation: {
            clusterCa: first(),
            etcdCa: first(),
            frontProxyCa: first(),
            serviceAccountKey: first(),
            encryptionKey: first(),
            ...pki.rotation,
        },
    };
}

function fillEtcd(given: ClusterDescription, nodes: Settings["nodes"], version: string) {
    const { etcd: { backup, ...etcd } = {}, etcdServers = [] } = given;
    const mode = etcd.mode ?? (etcd.endpoints?.length ? "external" : "stacked");
    return {
        mode,
        version,
        founders: controllersOf({ nodes, etcdServers, etcd: { mode } }).map(({ name }) => name),
        endpoints: [],
        prefix: "/registry",
        clientPort: 2379,
        extraFlags: [],
        ...etcd,
        ...(backup && {
            backup: { schedule: "daily", keep: 7, directory: "/var/backups/cluster-bootstrap", hook: [], ...backup },
        }),
    } satisfies Settings["etcd"];
}

function fillApiServer(
    { apiServer: { oidc, ...apiServer } = {} }: ClusterDescription,
    serviceIp: string,
    domain: string,
) {
    return {
        bindPort: 6443,
        serviceIp,
        authorizationModes: ["Node", "RBAC"],
        serviceAccountIssuers: [`https://kubernetes.default.svc.${domain}`],
        ...apiServer,
        ...(oidc && { oidc: { usernameClaim: "sub", usernamePrefix: "oidc:", groupsPrefix: "oidc:", ...oidc } }),
    } satisfies Settings["apiServer"];
}

function fillRuntime({ runtime = {} }: ClusterDescription): Settings["runtime"] {
    const preferred = runtime.default ?? runtime.enabled?.[0] ?? "runc";
    return {
        cri: "containerd",
        default: preferred,
        enabled: [preferred],
        registryMirrors: {},
        cgroupDriver: "systemd",
        pullPolicy: "IfNotPresent",
        ...runtime,
    };
}

/** Fills in every default. The description must fit the schema, and name supported releases. */
export function withDefaults(given: ClusterDescription, releases: ReleaseDefaults): Settings {
    const {
        podCidr = "10.2.0.0/16",
        serviceCidr = "10.3.0.0/24",
        clusterDomainSuffix = "cluster.local",
        certsValidityPeriodHours = 8760,
        kubernetesVersion = releases.kubernetes,
        cni = "calico",
        cniVersion = releases.cni(cni),
    } = given;
    const [services] = parseCidrs(serviceCidr);
    const serviceHost = (offset: number) => (services && cidrHost(services, offset)) ?? "";
    const apiServer = fillApiServer(given, serviceHost(1), clusterDomainSuffix);
    const nodes = mapValues(given.nodes, fillNode);
    const addresses = Object.values(nodes).map(({ address }) => address);
    // Members of a pool have no address that we know.
    const allAddressed =
        addresses.length > 0 && addresses.every(Boolean) && Object.keys(given.pools ?? {}).length === 0;

    return {
        apiServersExternal: [],
        apiServersIps: [],
        etcdServers: [],
        etcdEndpoints: [],
        cloudProvider: "",
        networkMtu: 1500,
        networkEncapsulation: familiesOf(podCidr).includes(6) ? "vxlan" : "ipip",
        networkIpAutodetectionMethod: allAddressed ? "kubernetes-internal-ip" : "first-found",
        podCidr,
        serviceCidr,
        clusterDomainSuffix,
        containerArch: "amd64",
        containerImages: {},
        enableReporting: false,
        trustedCertsDir: "/usr/share/ca-certificates",
        certsValidityPeriodHours,
        enableAggregation: false,
        externalApiserverPort: apiServer.bindPort,
        disableSelfHostedKubelet: true,
        kubeApiserverExtraFlags: [],
        ignoreX509CnCheck: false,
        blockedMetadataCidrs: [],
        bootstrapTokens: [],
        enableTlsBootstrap: true,
        encryptPodTraffic: false,
        kubernetesVersion,
        cni,
        ...(cniVersion !== undefined && { cniVersion }),
        calico: {},
        metadataExemptNamespaces: [],
        nodeCidrs: [],
        nodeCidrMaskSizeIpv4: 24,
        nodeCidrMaskSizeIpv6: 64,
        extraManifests: {},
        ...given,
        nodes,
        pools: mapValues(given.pools, fillPool),
        pki: fillPki(given, certsValidityPeriodHours),
        etcd: fillEtcd(given, nodes, releases.etcd(kubernetesVersion)),
        apiServer,
        controllerManager: { extraFlags: [], ...given.controllerManager },
        scheduler: { extraFlags: [], ...given.scheduler },
        dns: {
            serviceIp: serviceHost(10),
            upstreamServers: [],
            validationChecks: cni === "none" ? [] : [`kubernetes.default.svc.${clusterDomainSuffix}`],
            ...given.dns,
        },
        proxy: { noProxy: given.proxy?.noProxy ?? [], ...(given.proxy?.url ? { url: given.proxy.url } : {}) },
        kubeProxy: { enabled: true, mode: "iptables", conntrackMaxPerCore: 32768, ...given.kubeProxy },
        runtime: fillRuntime(given),
        kubelet: { servingCertificates: false, ...given.kubelet },
        host: {
            kernelModules: [],
            sysctls: {},
            disableIpv6: false,
            hostsEntries: [],
            ntpServers: [],
            startupTimeoutSeconds: 600,
            ...given.host,
        },
        install: { kubernetes: "binaries", runtime: "binaries", versions: {}, checksums: {}, ...given.install },
        paths: {
            certificates: "/etc/kubernetes/pki",
            work: "/var/lib/cluster-bootstrap",
            log: "/var/log/cluster-bootstrap.log",
            binaries: "/usr/local/bin",
            ...given.paths,
        },
        joining: { tokenGeneration: 1, ...given.joining },
        bootFiles: { gzip: false, addons: true, ...given.bootFiles },
        kubeadm: { enabled: Boolean(given.kubeadm?.skipPhases?.length), skipPhases: [], ...given.kubeadm },
    };
}
