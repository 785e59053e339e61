import type * as z from "zod/mini";
import * as args from "../arguments";
import { isCalendarExpression } from "./calendar";
import { flag, group, list, map, oneOf, options, text, whole, withStandIn } from "./fields";
import { localFolder } from "./local-folder";
import * as net from "./network-values";
import type { ClusterDescription } from "./types";
import * as value from "./values";

const extraFlags = list(value.extraFlag);

const nodeOptions = {
    roles: list(value.roleName),
    labels: map(value.labelKey, value.labelValue),
    taints: list(
        group(
            { key: value.labelKey, effect: withStandIn(oneOf(args.TaintEffect), "NoSchedule") },
            { value: value.labelValue },
        ),
    ),
    tokenGeneration: value.generation(),
};

const existingCa = group({ cert: value.certificate, key: value.privateKey }, {});
const rotationStep = group(
    { generation: withStandIn(value.generation(), 1), phase: withStandIn(oneOf(args.RotationPhase), "drop") },
    {},
);

const pki = options({
    issuer: oneOf(args.Issuer),
    keyAlgorithm: oneOf(args.KeyAlgorithm),
    caValidityHours: value.hours,
    earlyRenewalHours: whole(0, 876000, "a number of hours"),
    renewTrigger: value.lineOrEmpty,
    protect: flag,
    existing: options({
        clusterCa: existingCa,
        etcdCa: existingCa,
        frontProxyCa: existingCa,
        serviceAccountKey: value.privateKey,
        encryptionKeys: list(
            group(
                { name: value.encryptionKeyName, secret: value.encryptionSecret },
                { provider: oneOf(args.EncryptionProvider) },
            ),
        ),
    }),
    rotation: options({
        clusterCa: rotationStep,
        etcdCa: rotationStep,
        frontProxyCa: rotationStep,
        serviceAccountKey: rotationStep,
        encryptionKey: rotationStep,
    }),
});

const etcd = options({
    mode: oneOf(args.EtcdMode),
    version: value.release("3.6.8", "(-\\d{1,2})?"),
    founders: list(value.nodeName),
    endpoints: list(net.etcdUrl),
    credentials: options({
        caCert: value.certificate,
        clientCert: value.certificate,
        clientKey: value.privateKey,
        caFile: value.givenFile,
        certFile: value.givenFile,
        keyFile: value.givenFile,
    }),
    prefix: value.etcdPrefix,
    clientPort: value.port(),
    localProxyPort: value.port(),
    extraFlags,
    backup: group(
        { recipient: value.ageRecipient },
        {
            schedule: text({
                expected: 'a systemd calendar expression, such as "hourly" or "Mon..Fri *-*-* 02:30"',
                pattern: /^[A-Za-z0-9*][A-Za-z0-9 *,./:~_+-]{0,199}$/,
                test: isCalendarExpression,
            }),
            keep: whole(1, 100000),
            directory: value.path,
            hook: list(value.argument),
        },
    ),
});

const apiServer = options({
    bindPort: value.port(),
    localProxyPort: value.port(),
    serviceIp: net.serviceAddress,
    authorizationModes: list(
        withStandIn(oneOf<string>(["Node", "RBAC", "Webhook", "ABAC", "AlwaysAllow", "AlwaysDeny"]), "RBAC"),
    ),
    serviceAccountIssuers: list(value.line),
    auditPolicy: value.yamlText,
    oidc: group(
        { issuerUrl: net.issuerUrl, clientId: value.line },
        {
            usernameClaim: value.line,
            usernamePrefix: value.lineOrEmpty,
            groupsClaim: value.line,
            groupsPrefix: value.lineOrEmpty,
            caCert: value.certificate,
        },
    ),
});

const runtime = options({
    cri: oneOf(args.Cri, { docker: 'Kubernetes cannot use Docker as its runtime: take "containerd"' }),
    default: oneOf(args.OciRuntime),
    enabled: list(withStandIn(oneOf(args.OciRuntime), "runc")),
    registryMirrors: map(net.registryHost, list(net.registryUrl)),
    cgroupDriver: oneOf(args.CgroupDriver),
    pullPolicy: oneOf(args.PullPolicy),
    extraConfig: value.tomlText,
});

const host = options({
    kernelModules: list(value.kernelModule),
    sysctls: map(value.sysctlKey, value.sysctlValue),
    disableIpv6: flag,
    hostsEntries: list(group({ ip: net.address, names: list(net.hostName) }, {})),
    ntpServers: list(net.host),
    resolvConf: value.path,
    adminUser: value.userName,
    startupTimeoutSeconds: whole(1, 86400, "a number of seconds"),
});

const install = options({
    kubernetes: oneOf(args.KubernetesSource),
    runtime: oneOf(args.RuntimeSource),
    mirror: net.downloadUrl,
    repository: group(
        { url: net.downloadUrl },
        { signingKey: value.signingKey, suite: value.aptWord, components: list(value.aptWord) },
    ),
    versions: map(value.identifier, value.programRelease),
    checksums: map(value.identifier, value.sha256),
});

/** What each argument may be, taken alone. The rules between arguments are in rules/. */
export const argumentSchema = group(
    { clusterName: value.clusterName, apiServers: list(net.host) },
    {
        apiServersExternal: list(net.hostOrWildcard),
        apiServersIps: list(net.address),
        etcdServers: list(net.host),
        etcdEndpoints: list(net.address),
        assetDir: localFolder,
        cloudProvider: value.cloudProvider,
        networkMtu: whole(576, 65535, "a number of bytes"),
        networkEncapsulation: oneOf(args.Encapsulation),
        networkIpAutodetectionMethod: value.autodetectionMethod,
        podCidr: net.dualStackCidr,
        serviceCidr: net.dualStackCidr,
        clusterDomainSuffix: net.domain,
        containerArch: value.architecture,
        containerImages: map(value.identifier, net.image),
        enableReporting: flag,
        trustedCertsDir: value.path,
        certsValidityPeriodHours: value.hours,
        enableAggregation: flag,
        externalApiserverPort: value.port(),
        disableSelfHostedKubelet: flag,
        kubeApiserverExtraFlags: extraFlags,
        ignoreX509CnCheck: flag,
        blockedMetadataCidrs: list(net.cidr),
        bootstrapTokens: list(group({ tokenId: value.tokenId, tokenSecret: value.tokenSecret }, {})),
        enableTlsBootstrap: flag,
        failsafeInboundHostPorts: list(group({ protocol: value.protocol, port: withStandIn(value.port(), 22) }, {})),
        encryptPodTraffic: flag,

        kubernetesVersion: value.release("1.36.2"),
        cni: oneOf(args.Cni, {
            flannel: 'Flannel is not built in: set cni to "none", and give its manifest in extraManifests',
        }),
        cniVersion: value.release("3.32.1"),
        calico: options({ crds: value.yamlText }),
        metadataExemptNamespaces: list(value.dnsLabel),
        nodeCidrs: list(net.cidr),
        nodeCidrMaskSizeIpv4: whole(8, 30, "a prefix length"),
        nodeCidrMaskSizeIpv6: whole(16, 126, "a prefix length"),
        imageRegistry: net.imageRegistry,
        extraManifests: map(value.fileName, value.manifestText),
        nodes: map(
            value.nodeName,
            group({ role: withStandIn(oneOf(args.NodeRole), "worker") }, { address: net.nodeAddress, ...nodeOptions }),
        ),
        pools: map(value.dnsLabel, options(nodeOptions)),
        pki,
        etcd,
        apiServer,
        controllerManager: options({ extraFlags }),
        scheduler: options({ extraFlags }),
        dns: options({
            serviceIp: net.serviceAddress,
            upstreamServers: list(net.resolver),
            validationChecks: list(net.hostName),
        }),
        proxy: options({ url: net.proxyUrl, noProxy: list(net.noProxyEntry) }),
        kubeProxy: options({
            enabled: flag,
            mode: oneOf(args.KubeProxyMode),
            conntrackMaxPerCore: whole(0, 2 ** 31 - 1),
        }),
        runtime,
        kubelet: options({ servingCertificates: flag, extraConfig: value.yamlText }),
        host,
        install,
        paths: options({ certificates: value.path, work: value.path, log: value.path, binaries: value.path }),
        joining: options({ tokenLifetimeHours: value.hours, tokenGeneration: value.generation() }),
        bootFiles: options({ gzip: flag, addons: flag, maxBytes: whole(1, 2 ** 31 - 1, "a number of bytes") }),
        kubeadm: options({ enabled: flag, skipPhases: list(value.kubeadmPhase) }),
    },
);

/** Where the interfaces say `Input`. `*` stands for any key or index. */
export const outputsAllowedAt: ReadonlySet<string> = new Set([
    ...["clusterName", "assetDir", "networkMtu", "podCidr", "serviceCidr", "externalApiserverPort"],
    ...["etcdServers.*", "extraManifests.*", "nodes.*.address", "proxy.url", "etcd.backup.recipient"],
    ...["host.hostsEntries.*.ip", "host.hostsEntries.*.names.*", "install.mirror", "install.repository.url"],
    ...["bootstrapTokens.*.tokenId", "bootstrapTokens.*.tokenSecret"],
    ...["pki.existing.serviceAccountKey", "pki.existing.encryptionKeys.*.secret"],
    ...["caCert", "clientCert", "clientKey"].map((key) => `etcd.credentials.${key}`),
    ...["issuerUrl", "clientId", "caCert"].map((key) => `apiServer.oidc.${key}`),
    ...["clusterCa", "etcdCa", "frontProxyCa"].flatMap((ca) =>
        ["", ".cert", ".key"].map((part) => `pki.existing.${ca}${part}`),
    ),
    ...[
        ...["apiServers", "apiServersExternal", "apiServersIps", "etcdEndpoints", "kubeApiserverExtraFlags"],
        ...["bootstrapTokens", "nodeCidrs", "etcd.endpoints", "etcd.backup.hook", "apiServer.serviceAccountIssuers"],
        ...["dns.upstreamServers", "proxy.noProxy", "pki.existing.encryptionKeys"],
    ].flatMap((path) => [path, `${path}.*`]),
]);

// The build fails here when the schema and the hand-written interfaces differ in a key, a type or what is optional.
type Complete<T> = T extends object ? { [Key in keyof T]-?: Complete<T[Key]> } : T;
type Same<A, B> = [A, Complete<A>, B, Complete<B>] extends [B, Complete<B>, A, Complete<A>] ? true : false;
true satisfies Same<z.output<typeof argumentSchema>, ClusterDescription>;
