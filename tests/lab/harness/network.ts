// The lab's addresses. Machine N is 10.77.0.(10+N), and its pods are 10.244.N.0/24.
export const nodeCidr = "10.77.0.0/24";
export const podCidr = "10.244.0.0/16";
/** Every node's gateway and name server. It forwards nothing. */
export const hubAddress = "10.77.0.1";
/** On the hub, but refused to nodes: only a proxy in the hub reaches it. */
export const outsideAddress = "10.78.0.1";

export const machineLimit = 32;
export const machineAddress = (index: number) => `10.77.0.${10 + index}`;
const podRange = (index: number) => `10.244.${index}.0/24`;
// Fixed, so that a machine that comes back matches its neighbours' caches.
const macAddress = (index: number) => `02:00:00:00:00:${(10 + index).toString(16).padStart(2, "0")}`;

const batch = (...commands: string[]) => `${commands.join("\n")}\n`;
const podRoutes = (except?: number) =>
    Array.from({ length: machineLimit }, (_, offset) => offset + 1)
        .filter((index) => index !== except)
        .map((index) => `route add ${podRange(index)} via ${machineAddress(index)}`);

/** For `ip -batch` in the hub. */
export const hubLinks = batch(
    "link set lo up",
    `address add ${outsideAddress}/32 dev lo`,
    "link add br0 address 02:00:00:00:00:01 type bridge",
    `address add ${hubAddress}/24 dev br0`,
    "link set br0 up",
    ...podRoutes(),
);

/** Refusing makes a stray connection fail at once, where dropping would leave it to time out. */
export const hubFirewall = `table ip lab {
    chain arriving {
        type filter hook prerouting priority 0;
        iifname "br0" ip daddr != { ${nodeCidr}, ${podCidr} } reject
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
export const machineLinks = (index: number) =>
    batch(
        "link set lo up",
        `address add ${machineAddress(index)}/24 dev eth0`,
        "link set eth0 up",
        `route add default via ${hubAddress}`,
        ...podRoutes(index),
    );

export const bridgePlugin = (index: number) => ({
    cniVersion: "1.0.0",
    name: "lab",
    plugins: [
        {
            type: "bridge",
            bridge: "cni0",
            isDefaultGateway: true,
            hairpinMode: true,
            ipam: { type: "host-local", subnet: podRange(index), dataDir: "/run/cni-ipam" },
        },
    ],
});
