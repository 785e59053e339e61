import type { Facts } from "../../operations/preflight/facts";

/** A machine with nothing wrong, at this address of a /24. */
export function factsOf(hostname: string, address: string, changes: Partial<Facts> = {}): Facts {
    const network = address.replace(/\d+$/, "0/24");
    return {
        hostname,
        machineId: `id-of-${address}`,
        system: "Debian GNU/Linux 12 (bookworm)",
        kernel: "Linux",
        cpu: "x86_64",
        bashMajor: 5,
        hasSystemd: true,
        cgroups: { version: 2, controllers: ["cpu", "memory", "pids"] },
        memoryMiB: 4000,
        disks: [{ mount: "/", sizeMiB: 40_000, freeMiB: 30_000 }],
        canWriteBinaries: true,
        clock: { least: -0.1, most: 0.1 },
        addresses: [{ address, network, device: "eth0", mtu: 1500 }],
        routes: [network],
        defaultDevices: ["eth0"],
        resolvers: [],
        listeners: [{ address: "0.0.0.0", port: 22, program: "sshd" }],
        resolved: {},
        missingPrograms: [],
        missingModules: [],
        activeUnits: [],
        paths: [],
        ...changes,
    };
}
