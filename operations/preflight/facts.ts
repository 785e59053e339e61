// What a machine says of itself. agent/visits/facts.sh writes the lines.
import { visitScript } from "../../core/boot/visit";
import { parseAddress } from "../../core/network/addresses";
import { enclosingCidr, formatCidr } from "../../core/network/cidr";
import type { Connection } from "../ssh/connection";
import { lastWords, linesOf, wordsOf } from "../ssh/output";

/** What to look for, besides what every machine is asked. */
export interface Questions {
    /** `paths.binaries`. */
    binaries: string;
    /** Whose disks matter. */
    folders?: string[];
    programs?: string[];
    modules?: string[];
    units?: string[];
    /** Paths, with the shell's wildcards. */
    patterns?: string[];
    /** Host names to resolve. */
    names?: string[];
}

export interface OwnAddress {
    address: string;
    /** The range that it is in. */
    network: string;
    device: string;
    mtu?: number;
}

export interface Facts {
    hostname: string;
    machineId: string;
    /** Such as `Debian GNU/Linux 12 (bookworm)`. */
    system: string;
    kernel: string;
    /** As `uname -m` has it. */
    cpu: string;
    bashMajor: number;
    hasSystemd: boolean;
    cgroups: { version: 1 | 2; controllers: string[] };
    memoryMiB?: number;
    disks: { mount: string; sizeMiB: number; freeMiB: number }[];
    canWriteBinaries: boolean;
    /** How far its clock is ahead of this computer's, in seconds. The time on the way leaves a range. */
    clock: { least: number; most: number };
    addresses: OwnAddress[];
    /** Without default routes. */
    routes: string[];
    /** The devices of the default routes. */
    defaultDevices: string[];
    resolvers: string[];
    /** TCP only. */
    listeners: { address: string; port: number; program?: string }[];
    /** The addresses of each name that resolves. */
    resolved: Record<string, string[]>;
    kubeletVersion?: string;
    missingPrograms: string[];
    missingModules: string[];
    activeUnits: string[];
    paths: string[];
}

/** Equal for one machine that was reached twice, and not for its clone. */
export const identityOf = ({ machineId, hostname, addresses }: Facts) =>
    JSON.stringify([machineId, hostname, addresses]);

function rangeOf(text: string): string | undefined {
    const cidr = enclosingCidr(text.includes("/") ? text : `${text}/${text.includes(":") ? 128 : 32}`);
    return cidr && formatCidr(cidr);
}

function addressesIn(output: string): OwnAddress[] {
    const mtus = new Map(
        linesOf(output, "link").map((line) => [/^\d+: ([^:@]+)/.exec(line)?.[1], / mtu (\d+)/.exec(line)?.[1]]),
    );
    return wordsOf(output, "address").flatMap(([, device = "", , text = "", ...rest]) => {
        const [address, network] = [parseAddress(text.split("/")[0] ?? "")?.text, rangeOf(text)];
        if (!address || !network || rest.includes("temporary")) return [];
        return [{ address, network, device, mtu: Number(mtus.get(device)) || undefined }];
    });
}

function routesIn(output: string): Pick<Facts, "routes" | "defaultDevices"> {
    const all = wordsOf(output, "route").filter(([type = ""]) => !/^(broadcast|multicast|anycast)$/.test(type));
    // A route's type, such as `blackhole`, stands before its destination.
    const routes = all.flatMap(([first = "", second = ""]) => rangeOf(first) ?? rangeOf(second) ?? []);
    const devices = all.filter((words) => words[0] === "default" && words.includes("dev"));
    return {
        routes: [...new Set(routes)].filter((range) => !range.endsWith("/0")),
        defaultDevices: [...new Set(devices.map((words) => words[words.indexOf("dev") + 1] ?? ""))],
    };
}

/** `sent` and `seen` are this computer's times, in seconds, before the question and at the machine's first line. */
export function parseFacts(output: string, sent: number, seen: number): Facts {
    const one = (key: string) => linesOf(output, key)[0] ?? "";
    const [cgroupVersion, ...controllers] = one("cgroups").split(/\s+/);
    const time = parseFloat(one("time"));
    const resolved = new Map<string, string[]>();
    for (const [name = "", address = ""] of wordsOf(output, "resolved")) {
        resolved.set(name, [...(resolved.get(name) ?? []), address]);
    }
    const disks = wordsOf(output, "disk").map(([size, free, ...mount]) => ({
        mount: mount.join(" "),
        sizeMiB: Math.floor(Number(size) / 1024),
        freeMiB: Math.floor(Number(free) / 1024),
    }));
    return {
        hostname: one("hostname"),
        machineId: one("machine-id"),
        system: (one("system") || one("kernel")).replace(/\p{Cc}/gu, ""),
        kernel: one("kernel"),
        cpu: one("cpu"),
        bashMajor: Number(one("bash")),
        hasSystemd: one("init") === "systemd",
        cgroups: { version: cgroupVersion === "2" ? 2 : 1, controllers },
        memoryMiB: Math.floor(Number(/\d+/.exec(one("memory"))?.[0]) / 1024) || undefined,
        disks: [...new Map(disks.map((disk) => [disk.mount, disk])).values()],
        canWriteBinaries: one("read-only") === "",
        clock: { least: time - seen, most: time - sent },
        addresses: addressesIn(output),
        ...routesIn(output),
        resolvers: [...new Set(wordsOf(output, "resolver").flatMap(([, text = ""]) => parseAddress(text)?.text ?? []))],
        listeners: wordsOf(output, "listener").flatMap(([, , , local = "", , users = ""]) => {
            const [, address, port] = /^\[?(.*?)\]?(?:%\S+)?:(\d+)$/.exec(local) ?? [];
            return address ? [{ address, port: Number(port), program: /"([^"]+)"/.exec(users)?.[1] }] : [];
        }),
        resolved: Object.fromEntries(resolved),
        kubeletVersion: /v(\d+\.\d+\.\d+)/.exec(one("kubelet"))?.[1],
        missingPrograms: linesOf(output, "no-program"),
        missingModules: linesOf(output, "no-module"),
        activeUnits: linesOf(output, "unit"),
        paths: linesOf(output, "path"),
    };
}

/** The facts, or why the machine gave none. */
export async function gatherFacts(connection: Pick<Connection, "script">, asked: Questions): Promise<Facts | string> {
    const { binaries, folders = [], programs = [], modules = [], units = [], patterns = [], names = [] } = asked;
    const lists = { FOLDERS: folders, PROGRAMS: programs, MODULES: modules, UNITS: units, PATTERNS: patterns };
    const script = visitScript(["facts.sh"], { BIN: binaries, NAMES: names, ...lists }, "tell_facts");
    const sent = Date.now();
    let seen: number | undefined;
    const onLine = (line: string) => void (line.startsWith("time ") && (seen ??= Date.now()));
    const outcome = await connection.script(script, { onLine, timeoutSeconds: 90 });
    if (linesOf(outcome.stdout, "end").length === 0) return lastWords(outcome);
    return parseFacts(outcome.stdout, sent / 1000, (seen ?? Date.now()) / 1000);
}
