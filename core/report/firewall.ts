import { ports } from "../layout";
import { isLoopback, splitHostPort } from "../network/addresses";
import { familiesOf } from "../network/cidr";
import { downloads } from "../node/downloads";
import type { Settings } from "../settings/types";
import { controllersOf } from "../topology";
import { distinctSettings } from "../settings/machine";
import { usesBgp } from "../addons/calico/network";
import { ciliumOptions } from "../addons/cilium/config";
import { bgpOption, isOn } from "../addons/cilium/features";
import { namesRegistry } from "../settings/network-values";
import { flagValue, parseFlags } from "../static-pod/flags";
import { when } from "../data";

/** Traffic that a firewall has to let through. */
export interface Opening {
    from: string;
    /** `controllers`, `all nodes`, or something outside the cluster. */
    to: string;
    /** Such as `TCP 6443`. */
    port: string;
    purpose: string;
    /** The cluster runs without it. */
    optional?: boolean;
}

export const controllers = "controllers";
export const allNodes = "all nodes";

const open = (from: string, to: string, port: string, purpose: string): Opening => ({ from, to, port, purpose });

function controlPlaneOpenings(settings: Settings): Opening[] {
    const { apiServer, apiServers, apiServersExternal, externalApiserverPort, etcd } = settings;
    const members = controllersOf(settings);
    const found = [
        open("all nodes, administrators", controllers, `TCP ${apiServer.bindPort}`, "Kubernetes API"),
        open(controllers, allNodes, `TCP ${ports.kubelet}`, "Kubelet: logs, exec and metrics"),
    ];
    const isController = (host: string) =>
        isLoopback(host) || members.some(({ addresses }) => addresses.includes(host));
    const front = (from: string, host: string | undefined) => {
        if (host === undefined || (isController(host) && externalApiserverPort === apiServer.bindPort)) return;
        found.push(open(from, host, `TCP ${externalApiserverPort}`, "Kubernetes API, as kubeconfigs name it"));
    };
    if (apiServer.localProxyPort === undefined) front(allNodes, apiServers[0]);
    front("administrators", apiServersExternal[0] ?? apiServers[0]);

    if (apiServer.virtualIp !== undefined && members.length > 1) {
        found.push(open(controllers, controllers, "IP protocol 112", "VRRP, for the virtual IP"));
    }
    if (etcd.mode === "external") {
        found.push(...etcd.endpoints.map((url) => toUrl(controllers, url, "External etcd")));
    } else if (members.length > 1) {
        found.push(
            open(controllers, controllers, `TCP ${etcd.clientPort}`, "etcd clients"),
            open(controllers, controllers, `TCP ${ports.etcdPeer}`, "etcd peers"),
        );
    }
    if (settings.etcdEndpoints.length > 0) {
        const to = etcd.mode === "stacked" ? controllers : settings.etcdEndpoints.join(", ");
        found.push({ ...open(allNodes, to, `TCP ${ports.etcdMetrics}`, "etcd metrics"), optional: true });
    }
    return found;
}

const between = (port: string, purpose: string) => open(allNodes, allNodes, port, purpose);

/** Without a tunnel, a firewall sees the pods' own packets. */
function bareOpenings({ podCidr }: Settings): Opening[] {
    const ends = `all nodes, and pods in ${podCidr}`;
    return [open(ends, ends, "any protocol", "Pod traffic, without encapsulation")];
}

function ciliumOpenings(settings: Settings): Opening[] {
    const options = ciliumOptions(settings);
    const [tunnel, port] = options["tunnel-protocol"] === "geneve" ? ["Geneve", 6081] : ["VXLAN", 8472];
    return [
        ...(settings.networkEncapsulation === "none"
            ? bareOpenings(settings)
            : [between(`UDP ${Number(options["tunnel-port"]) || port}`, `Cilium's ${tunnel}`)]),
        ...when(settings.encryptPodTraffic, between("UDP 51871", "WireGuard")),
        ...when(isOn(settings, bgpOption), open(allNodes, "your BGP peers", "TCP 179", "Cilium's BGP")),
        ...[`TCP ${options["cluster-health-port"] ?? 4240}`, "ICMP echo"].map((port) => ({
            ...between(port, "Cilium's health checks"),
            optional: true,
        })),
    ];
}

function calicoOpenings(settings: Settings): Opening[] {
    const { networkEncapsulation, encryptPodTraffic, podCidr } = settings;
    const { bgp, felix, ipPool } = settings.calico;
    const udp = (field: string, usual: number) => `UDP ${felix[field] ?? usual}`;
    const crossesBare = networkEncapsulation === "none" || Object.values(ipPool).includes("CrossSubnet");
    const wireGuard = { 4: udp("wireguardListeningPort", 51820), 6: udp("wireguardListeningPortV6", 51821) };
    return [
        ...when(usesBgp(settings) && bgp?.mesh !== false, between("TCP 179", "Calico's BGP")),
        // Either side may open the session.
        ...(bgp?.peers ?? []).flatMap(({ address }) => [
            open(allNodes, address, "TCP 179", "BGP with a peer"),
            open(address, allNodes, "TCP 179", "BGP with a peer"),
        ]),
        ...when(networkEncapsulation === "ipip", between("IP protocol 4", "Calico's IP-in-IP")),
        ...when(networkEncapsulation === "vxlan", between(udp("vxlanPort", 4789), "Calico's VXLAN")),
        ...when(crossesBare, ...bareOpenings(settings)),
        ...when(encryptPodTraffic, ...familiesOf(podCidr)).map((family) =>
            between(wireGuard[family], `WireGuard for IPv${family}`),
        ),
        ...when(felix.prometheusMetricsEnabled, {
            ...between(`TCP ${felix.prometheusMetricsPort ?? 9091}`, "Felix's metrics"),
            optional: true,
        }),
    ];
}

function podOpenings(settings: Settings): Opening[] {
    if (settings.cni === "none") return [between("as it documents", "Your own network plugin")];
    return settings.cni === "cilium" ? ciliumOpenings(settings) : calicoOpenings(settings);
}

function toUrl(from: string, url: string, purpose: string): Opening {
    const { hostname, port, protocol } = new URL(url);
    return open(from, hostname, `TCP ${port || (protocol === "http:" ? 80 : 443)}`, purpose);
}

function registryOf(image: string): string {
    const [first = "", ...path] = image.split("/");
    return path.length > 0 && namesRegistry(first) && first !== "docker.io" ? first : "registry-1.docker.io";
}

function outboundOpenings(settings: Settings): Opening[] {
    const { proxy, install, runtime, apiServer, dns, host } = settings;
    const { payloadUrl } = settings.bootFiles;
    const hasMachines = Object.keys(settings.nodes).length + Object.keys(settings.pools).length > 0;
    const programs = hasMachines ? downloads(settings, "controller").map(({ url }) => `https://${url}`) : [];
    const web = [
        ...Object.values(settings.containerImages).map((image) =>
            toUrl(allNodes, `https://${registryOf(image)}`, "Images"),
        ),
        ...Object.values(runtime.registryMirrors).flatMap((urls) => urls.map((url) => toUrl(allNodes, url, "Images"))),
        ...programs.map((url) => toUrl(allNodes, install.mirror ?? url, "Programs")),
        ...(payloadUrl ? [toUrl(allNodes, payloadUrl, "The first boot's payload")] : []),
        ...(apiServer.oidc ? [toUrl(controllers, apiServer.oidc.issuerUrl, "OpenID Connect")] : []),
    ];
    if (install.runtime === "apt" || install.runtime === "dnf") {
        web.push(open(allNodes, `${install.runtime}'s repositories`, "TCP 80, 443", "Packages"));
        if (install.repository) web.push(toUrl(allNodes, install.repository.url, "Packages"));
    }
    const resolvers = [dns.upstreamServers, ...Object.values(dns.stubDomains)].flat().map(splitHostPort);
    return [
        ...(proxy.url ? [toUrl(allNodes, proxy.url, "HTTP proxy")] : []),
        ...web.map((opening) =>
            proxy.url ? { ...opening, from: `the proxy, or ${opening.from} if it is bypassed` } : opening,
        ),
        open(allNodes, "the machines' resolvers", "UDP and TCP 53", "DNS"),
        ...resolvers.map(({ host, port = 53 }) =>
            open(allNodes, host, `UDP and TCP ${port}`, "Cluster DNS's upstream"),
        ),
        ...host.ntpServers.map((server) => open(allNodes, server, "UDP 123", "Time")),
    ];
}

/** What this cluster needs, and nothing that another would. */
export function firewallOpenings(settings: Settings): Opening[] {
    const nodePorts =
        flagValue(parseFlags(settings.kubeApiserverExtraFlags), "service-node-port-range") ?? "30000-32767";
    const all = [
        ...controlPlaneOpenings(settings),
        ...podOpenings(settings),
        { ...open("clients", allNodes, `TCP and UDP ${nodePorts}`, "NodePort Services"), optional: true },
        { ...open("administrators", allNodes, "TCP 22", "SSH, to run the nodes' scripts"), optional: true },
        ...distinctSettings(settings).flatMap(outboundOpenings),
    ];
    return [...new Map(all.map((opening) => [JSON.stringify(opening), opening])).values()];
}
