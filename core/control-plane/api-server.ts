import { etcdClient } from "../etcd/client";
import { leafPaths, nodePaths, pkiPath } from "../layout";
import { familyOf, isIP } from "../network/addresses";
import { identities, leafNames, pkiFileNames } from "../pki/names";
import { proxyEnvironment } from "../proxy";
import type { Settings } from "../settings/types";
import { splitFamilies, type Controller } from "../topology";
import { apiServerTakesCloudProvider } from "../releases/versions";
import { configPaths } from "./configuration";
import { jwksUri } from "./discovery";
import { kmsMounts } from "./kms";
import { flagValue, isOff, listItems, mergeFlags, parseFlags, servingFlags, type Flags } from "../static-pod/flags";
import {
    certificatesMount,
    configMount,
    distinct,
    filesInUse,
    folderOf,
    trustedCerts,
    writableMount,
} from "../static-pod/mounts";
import type { Probe, Program } from "../static-pod/pod";

/** The controller's address behind the `kubernetes` Service, which has the family of the first service range. */
export function advertiseAddress(settings: Settings, controller: Controller): string | undefined {
    return controller.addresses.find((address) => isIP(address) === familyOf(settings.serviceCidr));
}

export function usesOidcFlags(extra: Flags): boolean {
    return [...extra.keys()].some((name) => name.startsWith("oidc-"));
}

/** The API server dials kubelets. `nodeCidrs` covers them all; without it each has to be named. */
export function kubeletHosts(settings: Settings): string[] {
    if (settings.nodeCidrs.length > 0) return [];
    return Object.entries(settings.nodes).flatMap(([name, node]) => [...splitFamilies(node.address), name]);
}

function admissionPlugins(extra: Flags): string | undefined {
    const disabled = listItems(flagValue(extra, "disable-admission-plugins"));
    // EventRateLimit cannot start without its section of our file.
    if (extra.has("admission-control-config-file")) disabled.push("EventRateLimit");
    const plugins = ["NodeRestriction", "DenyServiceExternalIPs", "EventRateLimit"];
    return plugins.filter((plugin) => !disabled.includes(plugin)).join(",") || undefined;
}

/** The flags that name a file of ours. */
function fileFlags(settings: Settings, controller: Controller, extra: Flags) {
    const pki = (file: string) => pkiPath(settings, file);
    const serving = leafPaths(settings, leafNames.apiServer(controller.name));
    const kubeletClient = leafPaths(settings, leafNames.kubeletClient);
    const proxyClient = leafPaths(settings, leafNames.frontProxyClient);
    const configuration = Object.entries({
        "admission-control-config-file": configPaths.admission,
        "audit-policy-file": configPaths.auditPolicy,
        "authentication-config": usesOidcFlags(extra) ? undefined : configPaths.authentication,
    });
    return {
        // A file that the user names is the user's, even at the path that ours would have.
        ...Object.fromEntries(configuration.filter(([flag]) => !extra.has(flag))),
        "client-ca-file": pki(pkiFileNames.clusterBundle),
        "encryption-provider-config": pki(pkiFileNames.encryptionConfig),
        "kubelet-client-certificate": kubeletClient.cert,
        "kubelet-client-key": kubeletClient.key,
        "tls-cert-file": serving.cert,
        "tls-private-key-file": serving.key,
        ...(settings.kubelet.servingCertificates && {
            "kubelet-certificate-authority": pki(pkiFileNames.clusterBundle),
        }),
        ...(!extra.has("service-account-signing-endpoint") && {
            "service-account-key-file": pki(pkiFileNames.serviceAccountPublic),
            "service-account-signing-key-file": pki(pkiFileNames.serviceAccountKey),
        }),
        ...(settings.enableAggregation && {
            "proxy-client-cert-file": proxyClient.cert,
            "proxy-client-key-file": proxyClient.key,
            "requestheader-client-ca-file": pki(pkiFileNames.frontProxyBundle),
        }),
    };
}

/** The flags that name no file and no address of one controller. */
function apiServerPolicy(settings: Settings, extra: Flags) {
    const { apiServer, cloudProvider, kubernetesVersion } = settings;
    return {
        ...servingFlags,
        "allow-privileged": true,
        "audit-log-maxage": 30,
        "audit-log-maxbackup": 10,
        "audit-log-maxsize": 100,
        "audit-log-path": `${nodePaths.auditLogs}/audit.log`,
        "authorization-mode": extra.has("authorization-config") ? undefined : apiServer.authorizationModes.join(","),
        // Either listens in both families. It decides the family of the address that is found when none is given.
        "bind-address": familyOf(settings.serviceCidr) === 6 ? "::" : "0.0.0.0",
        "cloud-provider": cloudProvider && apiServerTakesCloudProvider(kubernetesVersion) ? cloudProvider : undefined,
        "enable-admission-plugins": admissionPlugins(extra),
        "enable-bootstrap-token-auth": settings.enableTlsBootstrap,
        "etcd-prefix": settings.etcd.prefix,
        "kubelet-preferred-address-types": "InternalIP,ExternalIP,Hostname",
        "secure-port": apiServer.bindPort,
        "service-account-extend-token-expiration": false,
        "service-account-issuer": apiServer.serviceAccountIssuers,
        "service-account-jwks-uri": apiServer.publicDiscovery ? jwksUri(settings) : undefined,
        "service-account-lookup": true,
        "service-cluster-ip-range": splitFamilies(settings.serviceCidr).join(","),
        // On a stop it fails /readyz and serves on until balancers have noticed. Then it ends the watches and
        // streams, which would otherwise hold it for a minute.
        "shutdown-delay-duration": "5s",
        "shutdown-send-retry-after": true,
        "shutdown-watch-termination-grace-period": "2s",
        ...(settings.enableAggregation && {
            "requestheader-allowed-names": identities.frontProxyClient,
            "requestheader-extra-headers-prefix": "X-Remote-Extra-",
            "requestheader-group-headers": "X-Remote-Group",
            "requestheader-username-headers": "X-Remote-User",
        }),
    };
}

export function apiServer(settings: Settings, controller: Controller): Program {
    const extra = parseFlags(settings.kubeApiserverExtraFlags);
    const files = fileFlags(settings, controller, extra);
    const etcd = etcdClient(settings, controller);
    const publicKeys = extra.get("service-account-key-file");
    if (publicKeys && files["service-account-key-file"] && !extra.has("service-account-signing-key-file")) {
        // While our key signs, it has to verify too.
        extra.set("service-account-key-file", [...new Set([files["service-account-key-file"], ...publicKeys])]);
    }
    const flags = mergeFlags(
        {
            ...apiServerPolicy(settings, extra),
            ...files,
            ...etcd.delivered,
            ...etcd.foreign,
            "advertise-address": advertiseAddress(settings, controller),
            "etcd-servers": etcd.servers.join(","),
        },
        extra,
    );

    const trusted = trustedCerts(settings);
    const auditLog = flagValue(flags, "audit-log-path") ?? "";
    const foreignFolders = Object.values(etcd.foreign).map(folderOf);
    const sockets = kmsMounts(settings);
    const check = (path: string): Probe => ({
        host: "127.0.0.1",
        port: settings.apiServer.bindPort,
        scheme: "HTTPS",
        path: isOff(flags, "anonymous-auth") ? undefined : path,
    });
    return {
        name: "kube-apiserver",
        imageKey: "kube_apiserver",
        flags,
        // The node script resolves a controller's name for its kubelet. The API server by itself would take the
        // default route's address, which may be a public one or none.
        nodeIpFlag: controller.declared && !flags.has("advertise-address") ? "advertise-address" : undefined,
        environment: { ...trusted.environment, ...proxyEnvironment(settings, kubeletHosts(settings)) },
        mounts: distinct([
            ...(auditLog.startsWith("/") ? [writableMount("audit-log", folderOf(auditLog))] : []),
            configMount,
            certificatesMount(settings),
            ...foreignFolders.map((path, index) => ({ name: `etcd-${index + 1}`, path, type: "Directory" as const })),
            trusted.mount,
            ...sockets,
        ]),
        files: filesInUse(flags, { ...files, ...etcd.delivered }),
        // The image's binary carries NET_BIND_SERVICE as a file capability, and cannot start without it. An external
        // etcd's key, or a KMS plugin's socket, may belong to another user.
        capabilities: ["NET_BIND_SERVICE", ...(foreignFolders.length + sockets.length > 0 ? ["DAC_OVERRIDE"] : [])],
        requests: { cpu: "250m", memory: "256Mi" },
        alive: check("/livez?exclude=etcd"),
        ready: check("/readyz"),
    };
}
