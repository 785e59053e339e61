import type { NodeRole } from "../arguments";
import { when } from "../data";
import { nodePaths } from "../layout";
import type { KubernetesObject } from "../manifest";
import { familyOf, isIP, urlHost } from "../network/addresses";
import type { Settings } from "../settings/types";
import { controllersOf, etcdClientUrls, hostPort } from "../topology";
import { patched } from "../patches";
import { containersOf } from "../static-pod/user-pods";

const configFolder = `${nodePaths.config}/haproxy`;
export const balancerConfigPath = `${configFolder}/haproxy.cfg`;
/** Master-worker mode lets the node script reload the backends without dropping a connection. */
const balancerCommand = ["haproxy", "-W", "-db", "-f", balancerConfigPath];

interface Listener {
    name: string;
    port: number;
    backends: { host: string; port: number }[];
    check: string[];
}

function listeners(settings: Settings, role: NodeRole): Listener[] {
    const found: Listener[] = [];
    if (settings.apiServer.localProxyPort !== undefined) {
        const addresses = controllersOf(settings).flatMap((controller) => controller.addresses.slice(0, 1));
        const hosts = addresses.length > 0 ? addresses : settings.apiServers;
        found.push({
            name: "api",
            port: settings.apiServer.localProxyPort,
            backends: hosts.map((host) => ({ host, port: settings.apiServer.bindPort })),
            check: [
                "option httpchk GET /readyz",
                // A server that is shutting down says so. It gets no new connections, and keeps those that it has.
                'http-check expect error-status L7OKC ! string "[-]shutdown"',
                "http-check expect status 200",
                // Only the health check skips verification. Clients' TLS passes through untouched.
                "default-server check-ssl verify none",
            ],
        });
    }
    if (role === "controller" && settings.etcd.localProxyPort !== undefined) {
        const backends = etcdClientUrls(settings).map((text) => {
            const url = new URL(text);
            const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
            return { host: urlHost(text), port };
        });
        found.push({ name: "etcd", port: settings.etcd.localProxyPort, backends, check: [] });
    }
    return found;
}

export function balancerConfig(settings: Settings, role: NodeRole): string | undefined {
    const all = listeners(settings, role);
    if (all.length === 0) return undefined;
    const inHosts = new Set(settings.host.hostsEntries.flatMap((entry) => entry.names));
    const inDns = (host: string) => !isIP(host) && !inHosts.has(host);
    const resolves = all.some((listener) => listener.backends.some(({ host }) => inDns(host)));
    // HAProxy's own resolver follows changes, but knows neither /etc/hosts nor search domains, and takes a name that it
    // cannot find out of service. So the address that the system's resolver gave at the start stands by.
    const servers = ({ host, port }: Listener["backends"][number], index: number) => {
        const server = (name: string) => `server ${name}${index + 1} ${hostPort(host, port)}`;
        if (!inDns(host)) return [server("s")];
        return [
            `${server("s")} resolvers host resolve-prefer ipv${familyOf(settings.serviceCidr)}`,
            `${server("b")} backup`,
        ];
    };
    const section = (heading: string, ...lines: string[]) => [heading, ...lines.map((line) => ` ${line}`)];
    return [
        // After a reload the old process checks no server, so its connections must not last.
        ...section("global", "maxconn 4000", "hard-stop-after 2m"),
        ...(resolves ? section("resolvers host", "parse-resolv-conf") : []),
        ...section(
            "defaults",
            "mode tcp",
            "timeout connect 2s",
            // An API server gives its etcd two seconds.
            "timeout check 3s",
            "timeout client 24h",
            "timeout server 24h",
            "option redispatch 1",
            ...when(resolves, "option allbackups"),
            // Keep-alives and tcp-ut end connections to a machine that dies while it shuts down.
            "option srvtcpka",
            "srvtcpka-idle 5s",
            "srvtcpka-intvl 2s",
            // A kubelet stays on its one connection for as long as that lasts, however its requests fail.
            "default-server check inter 1s fall 3 rise 1 on-marked-down shutdown-sessions tcp-ut 8s init-addr libc,none",
        ),
        ...all.flatMap(({ name, port, backends, check }) =>
            section(`listen ${name}`, `bind 127.0.0.1:${port}`, ...check, ...backends.flatMap(servers)),
        ),
        "",
    ].join("\n");
}

export function balancerPod(settings: Settings, role: NodeRole): KubernetesObject | undefined {
    if (listeners(settings, role).length === 0) return undefined;
    const privilegedPort = listeners(settings, role).some(({ port }) => port < 1024);
    return patched(settings, {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name: "haproxy", namespace: "kube-system" },
        spec: {
            hostNetwork: true,
            priorityClassName: "system-node-critical",
            containers: [
                {
                    name: "haproxy",
                    image: settings.containerImages.haproxy,
                    imagePullPolicy: settings.runtime.pullPolicy,
                    command: balancerCommand,
                    securityContext: { runAsUser: privilegedPort ? 0 : 99, allowPrivilegeEscalation: false },
                    volumeMounts: [{ name: "config", mountPath: configFolder, readOnly: true }],
                },
            ],
            volumes: [{ name: "config", hostPath: { path: configFolder } }],
        },
    });
}

/** The balancer's image, and those of containers that patches have added. */
export function balancerImages(settings: Settings, role: NodeRole): string[] {
    const pod = balancerPod(settings, role);
    return pod ? [...new Set(containersOf(pod, "containers", "initContainers").map(({ image }) => image))] : [];
}
