// The lab's addresses. Machine N is 10.77.0.(10+N), and its pods are 10.244.N.0/24.
import type { Family } from "../../../core/network/addresses";

const nodeCidr = "10.77.0.0/24";
const podCidr = "10.244.0.0/16";
/** Every node's gateway and name server. It forwards nothing. */
export const hubAddress = "10.77.0.1";
/** On the hub, but refused to nodes: only a proxy in the hub reaches it. */
export const outsideAddress = "10.78.0.1";

export const machineLimit = 32;

export const networks = {
    4: {
        nodeCidr,
        podCidr,
        serviceCidr: "10.3.0.0/24",
        hubAddress,
        address: (index: number) => `10.77.0.${10 + index}`,
        podRange: (index: number) => `10.244.${index}.0/24`,
        onLink: "/24 dev",
    },
    6: {
        nodeCidr: "fd77::/64",
        podCidr: "fd44::/56",
        serviceCidr: "fd33::/112",
        hubAddress: "fd77::1",
        address: (index: number) => `fd77::${10 + index}`,
        podRange: (index: number) => `fd44:0:0:${index.toString(16)}::/64`,
        // An address that is still being checked for duplicates cannot be bound.
        onLink: "/64 nodad dev",
    },
} satisfies Record<Family, object>;

/** The first is the cluster's primary one. */
export type Families = [Family, ...Family[]];

export const machineAddresses = (index: number, families: Families) =>
    families.map((family) => networks[family].address(index)) as [string, ...string[]];
// Fixed, so that a machine that comes back matches its neighbours' caches.
const macAddress = (index: number) => `02:00:00:00:00:${(10 + index).toString(16).padStart(2, "0")}`;

const batch = (...commands: string[]) => `${commands.join("\n")}\n`;
const podRoutes = (family: Family, except?: number) =>
    Array.from({ length: machineLimit }, (_, offset) => offset + 1)
        .filter((index) => index !== except)
        .map((index) => `route add ${networks[family].podRange(index)} via ${networks[family].address(index)}`);

/** For `ip -batch` in the hub. */
export const hubLinks = (families: Families) =>
    batch(
        "link set lo up",
        `address add ${outsideAddress}/32 dev lo`,
        "link add br0 address 02:00:00:00:00:01 type bridge",
        ...families.map((family) => `address add ${networks[family].hubAddress}${networks[family].onLink} br0`),
        "link set br0 up",
        ...families.flatMap((family) => podRoutes(family)),
    );

/** Refusing makes a stray connection fail at once, where dropping would leave it to time out. */
export const hubFirewall = `table inet lab {
    chain arriving {
        type filter hook prerouting priority 0;
        iifname "br0" ip daddr != { ${nodeCidr}, ${podCidr} } reject
        iifname "br0" ip6 daddr != { ${networks[6].nodeCidr}, ${networks[6].podCidr}, fe80::/10, ff00::/8 } reject
    }
}
`;

export const cable = (index: number) => `cable${index}`;

/** For `ip -batch` in the hub: connects the machine whose init is `pid`. */
export const plugIn = (index: number, pid: number) =>
    batch(
        `link add ${cable(index)} type veth peer name eth0 address ${macAddress(index)} netns ${pid}`,
        `link set ${cable(index)} master br0 up`,
    );

/** For `ip -batch` in a machine. */
export const machineLinks = (index: number, families: Families) =>
    batch(
        "link set lo up",
        ...families.map((family) => `address add ${networks[family].address(index)}${networks[family].onLink} eth0`),
        "link set eth0 up",
        ...families.flatMap((family) => [
            `route add default via ${networks[family].hubAddress}`,
            ...podRoutes(family, index),
        ]),
    );

export const bridgePlugin = (index: number, families: Families) => ({
    cniVersion: "1.0.0",
    name: "lab",
    plugins: [
        {
            type: "bridge",
            bridge: "cni0",
            isDefaultGateway: true,
            hairpinMode: true,
            ipam: {
                type: "host-local",
                ranges: families.map((family) => [{ subnet: networks[family].podRange(index) }]),
                dataDir: "/run/cni-ipam",
            },
        },
    ],
});
