// Extra flags that would break something else that we render.
import { probeTarget } from "../../etcd/member";
import { nodePaths } from "../../layout";
import type { Verdict } from "../pass-through/table";
import type { Settings } from "../../settings/types";
import { controllersOf } from "../../topology";
import { configPaths } from "../../control-plane/configuration";
import { type Flags, isOff, listItems } from "../../static-pod/flags";
import { folderOf, isWithin, systemFolders } from "../../static-pod/mounts";

/** `extra` holds all of the program's extra flags. */
export type Rule = (name: string, value: string, settings: Settings, extra: Flags) => Verdict;

const oneForAll = "would be the same on every controller";

export const apiServerRule: Rule = (name, value, settings, extra) => {
    const { bindPort, localProxyPort, oidc } = settings.apiServer;
    if (name === "secure-port" && value !== String(bindPort)) {
        return { error: "would move the port away from the kubeconfigs and probes. Set apiServer.bindPort instead." };
    }
    if (name === "bind-address" && !["0.0.0.0", "::"].includes(value)) {
        return { error: "must be 0.0.0.0 or ::, since the API server is dialled on loopback and from other nodes." };
    }
    if (name === "service-cluster-ip-range" && value !== settings.serviceCidr) {
        return { error: "would disagree with the certificates and cluster DNS. Set serviceCidr instead." };
    }
    if (name === "advertise-address" && controllersOf(settings).length > 1) {
        return { warning: `${oneForAll}. Unless it is a balancer's, give each controller an address instead.` };
    }
    if (name === "anonymous-auth") {
        if (!isOff(extra, name)) {
            return {
                warning:
                    "lets anonymous requests reach whatever RBAC grants them. Without it they reach only health checks.",
            };
        }
        return localProxyPort === undefined
            ? {
                  warning:
                      "makes /readyz answer 401, so probes and balancers can only test the port. Without it anonymous requests reach only health checks.",
              }
            : {
                  error: "would fail the health checks of apiServer.localProxyPort. Remove it: anonymous requests reach only health checks.",
              };
    }
    if ((name.startsWith("oidc-") || name === "authentication-config") && oidc) {
        return { error: "cannot be combined with apiServer.oidc. Remove one of them." };
    }
    if (name.startsWith("oidc-")) {
        if (extra.has("authentication-config")) {
            return { error: "cannot be combined with --authentication-config. Remove one of them." };
        }
        if (name === "oidc-issuer-url" && !extra.has("anonymous-auth")) {
            return {
                warning:
                    "rules out the file that limits anonymous requests to health checks, so only RBAC limits them. Use apiServer.oidc to keep both.",
            };
        }
    }
    if (name === "authentication-config") {
        return { warning: "replaces our file. Yours must let anonymous requests reach /livez and /readyz." };
    }
    if (name === "authorization-mode" && extra.has("authorization-config")) {
        return { error: "cannot be combined with --authorization-config. Remove one of them." };
    }
    if (name === "enable-admission-plugins") {
        const disabled = listItems(...(extra.get("disable-admission-plugins") ?? []));
        if (listItems(value).includes("PodSecurityPolicy")) {
            return {
                error: "names PodSecurityPolicy, which Kubernetes 1.25 removed. Remove it, and use Pod Security labels.",
            };
        }
        if (listItems(value).some((plugin) => disabled.includes(plugin))) {
            return { error: "names a plugin that --disable-admission-plugins names too. Remove it from one." };
        }
    }
    if (name === "audit-policy-file" && settings.apiServer.auditPolicy !== undefined) {
        return { error: "cannot be combined with apiServer.auditPolicy. Remove one of them." };
    }
    if (name === "audit-log-path" && value !== "-" && value !== "") {
        if (!value.startsWith("/") || systemFolders.includes(folderOf(value))) {
            return {
                error: "must be - or an absolute path in a folder for logs, since the pod may write to that folder.",
            };
        }
    }
    if (name === "encryption-provider-config") {
        return {
            warning:
                "replaces our keys, which are then neither rotated nor backed up. Use pki.existing.encryptionKeys.",
        };
    }
    return undefined;
};

export const clientRule: Rule = (name, value, settings) => {
    if (name === "secure-port" && !(/^\d+$/.test(value) && Number(value) >= 1024 && Number(value) <= 65535)) {
        return { error: "must be a port from 1024 to 65535, since the pod is probed there." };
    }
    if (name === "controllers" && settings.joining.tokenLifetimeHours !== undefined) {
        if (listItems(value).some((item) => ["tokencleaner", "token-cleaner-controller"].includes(item))) {
            return {
                warning:
                    "turns on the token cleaner. An expired token that it deletes is made again with a new lifetime. Leave it off.",
            };
        }
    }
    if (name === "node-cidr-mask-size" && settings.podCidr.includes(",")) {
        return { error: "is refused in a dual-stack cluster. Set nodeCidrMaskSizeIpv4 and nodeCidrMaskSizeIpv6." };
    }
    if (name === "config") {
        return {
            warning: `makes the scheduler ignore --kubeconfig and --profiling. In that file, set clientConnection.kubeconfig to ${configPaths.scheduler} and enableProfiling to false.`,
        };
    }
    return undefined;
};

export const etcdRule: Rule = (name, value) => {
    if (/^(name|advertise-client-urls|initial-advertise-peer-urls|initial-cluster(-state)?|discovery.*)$/.test(name)) {
        return {
            error: `${oneForAll}, and membership follows nodes, etcdServers and etcd.founders. Set those instead.`,
        };
    }
    if (name === "data-dir" && value !== nodePaths.etcdData) {
        return {
            error: `would hide the data from joining, backup and restore. Mount your disk at ${nodePaths.etcdData}.`,
        };
    }
    if (name === "wal-dir" && !isWithin(value, nodePaths.etcdData)) {
        return { error: `would hide the log from joining and restore. Keep it inside ${nodePaths.etcdData}.` };
    }
    if (name === "config-file") return { error: "makes etcd ignore every other flag. Give its settings as flags." };
    if (name === "force-new-cluster") {
        return { error: "would split the cluster at every start. Restore from a backup instead." };
    }
    if (name === "listen-metrics-urls" && !probeTarget(value)) {
        return { error: "needs an http URL, since the pod is probed there. Add http://127.0.0.1:2381." };
    }
    return undefined;
};
