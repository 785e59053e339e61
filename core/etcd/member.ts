import { cipherSuites, flagValue, listItems, mergeFlags, parseFlags } from "../static-pod/flags";
import type { Flags, OwnFlags } from "../static-pod/flags";
import { certificatesMount, filesInUse, writableMount } from "../static-pod/mounts";
import { localHost, type Probe, type Program } from "../static-pod/pod";
import { leafPaths, nodePaths, pkiPath, ports } from "../layout";
import { isIP, urlHost } from "../network/addresses";
import { leafNames, pkiFileNames } from "../pki/names";
import type { Settings } from "../settings/types";
import { controllersOf, hostPort, httpsUrl, type Controller } from "../topology";
import { etcdHasFeatureGates, etcdHasProbeEndpoints, etcdLogsWithZap } from "../releases/versions";

export function peerUrl({ etcdHost = "" }: Controller): string {
    return httpsUrl(etcdHost, ports.etcdPeer);
}

/** What a member of this release needs, wherever its files are. */
function etcdPolicy(settings: Settings, extra: Flags): OwnFlags {
    const { version } = settings.etcd;
    return {
        // Go offers no choice of ciphers in TLS 1.3, and etcd refuses a list beside it.
        "cipher-suites": flagValue(extra, "tls-min-version") === "TLS1.3" ? undefined : cipherSuites,
        ...(etcdHasFeatureGates(version)
            ? { "feature-gates": "InitialCorruptCheck=true", "watch-progress-notify-interval": "5s" }
            : {
                  "experimental-initial-corrupt-check": true,
                  "experimental-watch-progress-notify-interval": "5s",
                  "snapshot-count": 10000,
              }),
        // Both are the default from 3.5. Without pre-vote, a member that comes back forces an election.
        ...(!etcdLogsWithZap(version) && { logger: "zap", "pre-vote": true }),
    };
}

/** etcd binds only addresses, and only the machine's own. Anything else takes every interface. */
function listenUrls(scheme: string, port: number, controller: Controller, hosts: string[], loopback: boolean): string {
    const bindable = hosts.every((host) => isIP(host) !== 0 && controller.addresses.includes(host));
    const addresses = bindable ? new Set([...(loopback ? ["127.0.0.1"] : []), ...hosts]) : ["0.0.0.0"];
    return [...addresses].map((address) => `${scheme}://${hostPort(address, port)}`).join(",");
}

/** Metrics need no credentials, so they stay on loopback unless `etcdEndpoints` publishes them. */
function metricsUrls(settings: Settings, controller: Controller): string {
    const own = settings.etcdEndpoints.filter((address) => controller.addresses.includes(address));
    return listenUrls("http", ports.etcdMetrics, controller, own.length > 0 ? own : settings.etcdEndpoints, true);
}

/** The first of the metrics URLs that the kubelet can probe. */
export function probeTarget(urls: string | undefined): Probe | undefined {
    const url = listItems(urls).find((url) => url.startsWith("http://") && URL.canParse(url));
    if (url === undefined) return undefined;
    return { host: localHost(urlHost(url)), port: Number(new URL(url).port || 80), scheme: "HTTP" };
}

export function etcdMember(settings: Settings, controller: Controller): Program {
    const { clientPort, founders, version, extraFlags } = settings.etcd;
    const extra = parseFlags(extraFlags);
    const host = controller.etcdHost ?? "";
    const founder = founders.includes(controller.name);
    const members = controllersOf(settings).filter(({ name }) => !founder || founders.includes(name));
    const server = leafPaths(settings, leafNames.etcdServer(controller.name));
    const peer = leafPaths(settings, leafNames.etcdPeer(controller.name));
    const files = {
        "cert-file": server.cert,
        "key-file": server.key,
        "peer-cert-file": peer.cert,
        "peer-key-file": peer.key,
        "peer-trusted-ca-file": pkiPath(settings, pkiFileNames.etcdBundle),
        "trusted-ca-file": pkiPath(settings, pkiFileNames.etcdBundle),
    };
    const flags = mergeFlags(
        {
            ...etcdPolicy(settings, extra),
            ...files,
            "advertise-client-urls": httpsUrl(host, clientPort),
            "client-cert-auth": true,
            "data-dir": nodePaths.etcdData,
            "initial-advertise-peer-urls": peerUrl(controller),
            "initial-cluster": members.map((member) => `${member.name}=${peerUrl(member)}`).join(","),
            "initial-cluster-state": founder ? "new" : "existing",
            "listen-client-urls": listenUrls("https", clientPort, controller, [host], true),
            "listen-metrics-urls": metricsUrls(settings, controller),
            "listen-peer-urls": listenUrls("https", ports.etcdPeer, controller, [host], false),
            name: controller.name,
            "peer-client-cert-auth": true,
        },
        extra,
    );

    const target = probeTarget(flagValue(flags, "listen-metrics-urls"));
    if (!target) throw new Error("etcd has no metrics URL that can be probed.");
    const modern = etcdHasProbeEndpoints(version);
    return {
        name: "etcd",
        imageKey: "etcd",
        flags,
        environment: {},
        mounts: [writableMount("data", nodePaths.etcdData), certificatesMount(settings)],
        files: filesInUse(flags, files),
        // The data may belong to a user `etcd`, as hardening guides ask.
        capabilities: ["DAC_OVERRIDE", ...(clientPort < 1024 ? ["NET_BIND_SERVICE"] : [])],
        requests: { cpu: "100m", memory: "100Mi" },
        // /health fails without a quorum, which a restart would not mend.
        alive: { ...target, path: modern ? "/livez" : undefined },
        ready: { ...target, path: modern ? "/readyz" : "/health" },
    };
}
