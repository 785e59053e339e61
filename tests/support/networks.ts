// Networks that both the fast tests and a real API server look at.
import { dualStack, ipv6, standard } from "./clusters";

export const router = { address: "192.0.2.1", asNumber: 64500 };
export const withCilium = { cni: "cilium", cniVersion: "1.20.5" };
const bare = { networkEncapsulation: "none", networkMtu: 0 };

export const networks = {
    rack: {
        ...standard,
        ...bare,
        calico: {
            bgp: { asNumber: 4200000000, mesh: false, peers: [{ ...router, nodeSelector: 'rack == "a"' }] },
            felix: {
                logSeverityScreen: "Warning",
                defaultEndpointToHostAction: "Return",
                iptablesMarkMask: 0xffff0000,
                routeRefreshInterval: "2m",
                failsafeOutboundHostPorts: [{ protocol: "tcp", port: 6443, net: "192.0.2.0/24" }],
            },
            ipPool: { natOutgoing: false },
        },
        dns: { replicas: 1, stubDomains: { "corp.example": ["192.0.2.53"] } },
    },
    "IPv6 with peers": { ...ipv6, ...bare, calico: { bgp: { peers: [{ ...router, address: "2001:db8:1::" }] } } },
    "IP-in-IP across subnets": {
        ...standard,
        calico: { bgp: { peers: [router] }, ipPool: { ipipMode: "CrossSubnet" } },
    },
    "native Cilium": {
        ...dualStack,
        ...withCilium,
        ...bare,
        kubeProxy: { enabled: false },
        cilium: { config: { "enable-l2-announcements": "true", "enable-bgp-control-plane": "true" } },
    },
};

/** Each is a configuration with which kube-proxy does not start, with what we say of it. */
export const refusedByKubeProxy: [string, RegExp][] = [
    ["oomScoreAdj: low", /oomScoreAdj must be a whole number/],
    ["oomScoreAdj: -1001", /from -1000 to 1000/],
    ["iptables: {syncPeriod: 30}", /syncPeriod must be a duration/],
    ["iptables: {minSyncPeriod: 1m}", /longer than syncPeriod/],
    ["iptables: {masqueradeBit: 32}", /from 0 to 31/],
    ["conntrack: {udpTimeout: -1s}", /must not be negative/],
    ["metricsBindAddress: localhost:10249", /must be an IP address/],
    ["nodePortAddresses: [primary, 10.0.0.0/8]", /list of ranges/],
    ["detectLocalMode: InterfaceNamePrefix", /needs detectLocal.interfaceNamePrefix/],
];
