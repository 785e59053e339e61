// What holds a lab: its folder, its cgroups, its hub, and the promise that all of them go away.
import { spawn, spawnSync } from "node:child_process";
import {
    existsSync,
    mkdirSync,
    mkdtempSync,
    openSync,
    closeSync,
    readdirSync,
    readFileSync,
    writeFileSync,
} from "node:fs";
import path from "node:path";
import { isRunning } from "../../../scripts/tools/lock";
import { tool } from "../../support/tools";
import { labHome, place } from "./cache";
import { type Families, hubFirewall, hubLinks } from "./network";
import { run, shellScript, until } from "./process";

const cgroupMount = "/sys/fs/cgroup";
const open = new Set<Sandbox>();

/** A new cgroup in every hierarchy. With cgroup v2 alone it is at the top, where controllers can be handed down. */
function hierarchies(name: string): string[] {
    if (existsSync(`${cgroupMount}/cgroup.controllers`)) return [`${cgroupMount}/${name}`];
    return [...readFileSync("/proc/self/cgroup", "utf8").matchAll(/^\d+:(?:name=)?([^:]*):(.*)$/gm)].map(
        ([, controllers, own = ""]) => path.join(cgroupMount, controllers || "unified", own, name),
    );
}

function makeCgroup(folder: string): void {
    mkdirSync(folder, { recursive: true });
    for (const file of ["cpuset.cpus", "cpuset.mems"]) {
        // In version 1 a new cpuset is empty, and takes no process.
        if (!existsSync(`${folder}/tasks`) || !existsSync(`${folder}/${file}`)) continue;
        writeFileSync(`${folder}/${file}`, readFileSync(`${folder}/../${file}`));
    }
}

const ownerOf = (folder: string) => Number(path.basename(folder).split("-")[0]);

function labFolders(): string[] {
    const home = labHome("running");
    return existsSync(home) ? readdirSync(home).map((name) => path.join(home, name)) : [];
}

export const runningLabs = () => labFolders().filter((folder) => isRunning(ownerOf(folder)));

function removeOnExit(): void {
    process.on("exit", () => open.forEach(({ folder }) => spawnSync(shellScript("remove"), [folder])));
    for (const [signal, status] of Object.entries({ SIGHUP: 129, SIGINT: 130, SIGTERM: 143 })) {
        process.on(signal, () => process.exit(status));
    }
}
let guarded = false;

export class Sandbox {
    readonly folder: string;
    private readonly cgroups: string[];
    private readonly dismissJanitor: () => void;

    constructor() {
        if (!guarded) removeOnExit();
        guarded = true;
        this.folder = mkdtempSync(place(labHome("running"), `${process.pid}-`));
        this.cgroups = hierarchies(`cluster-lab-${path.basename(this.folder)}`);
        writeFileSync(path.join(this.folder, "cgroups"), `${this.cgroups.join("\n")}\n`);
        open.add(this);

        // Its input ends when this process does, even by SIGKILL.
        const janitor = spawn("sh", ["-c", 'read -r _; exec "$@"', "-", shellScript("remove"), this.folder], {
            detached: true,
            stdio: ["pipe", "ignore", "ignore"],
        });
        janitor.unref();
        (janitor.stdin as unknown as { unref(): void }).unref();
        this.dismissJanitor = () => janitor.stdin.end();

        for (const group of this.cgroups) {
            makeCgroup(group);
            // By default all of a lab gets the share of one process, and on a busy host its API servers time out.
            for (const [file, weight] of Object.entries({ "cpu.shares": 2 * 1024, "cpu.weight": 2 * 100 })) {
                if (existsSync(`${group}/${file}`)) writeFileSync(`${group}/${file}`, String(weight));
            }
            if (this.cgroups.length > 1) continue;
            const offered = readFileSync(`${group}/cgroup.controllers`, "utf8");
            writeFileSync(`${group}/cgroup.subtree_control`, offered.replace(/\w+/g, "+$&"));
        }
    }

    /** The command line that runs `command` in a node or in the hub. */
    inside(name: string, command: string | string[]): string[] {
        const words = typeof command === "string" ? ["bash", "--norc", "-euo", "pipefail", "-c", command] : command;
        return [shellScript("enter"), this.folder, name, ...words];
    }

    /** Starts `command` as the first process of new namespaces, in the cgroups `name`, and returns its id. */
    async launch(name: string, namespaces: string[], command: string[]): Promise<number> {
        const groups = this.cgroups.map((group) => path.join(group, name));
        groups.forEach(makeCgroup);
        const join = 'while [ "$1" != -- ]; do echo $$ >"$1/cgroup.procs"; shift; done; shift; exec "$@"';
        const unshare = [tool("unshare"), ...namespaces.map((kind) => `--${kind}`), "--fork", "--kill-child"];
        const log = openSync(place(this.folder, `${name}/init.log`), "a");
        const child = spawn("sh", ["-ec", join, "-", ...groups, "--", ...unshare, ...command], {
            detached: true,
            env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" },
            stdio: ["ignore", log, log],
        });
        closeSync(log);
        child.unref();
        const children = async () => Number(await run([tool("pgrep"), "-P", String(child.pid)]));
        const pid = await until(`${name} to start`, children, { seconds: 30, everyMs: 20 });
        writeFileSync(path.join(this.folder, name, "pid"), `${pid}\n`);
        return pid;
    }

    /** The hub is a network namespace with a bridge, and with no link to anything else. */
    async startHub(families: Families): Promise<void> {
        for (const folder of labFolders().filter((folder) => !isRunning(ownerOf(folder)))) {
            await run([shellScript("remove"), folder]);
        }
        await this.launch("hub", ["net"], ["sleep", "infinity"]);
        await run(this.inside("hub", "echo 0 >/proc/sys/net/ipv4/ip_forward"));
        await run(this.inside("hub", [tool("ip"), "-batch", "-"]), { input: hubLinks(families) });
        await run(this.inside("hub", [tool("nft"), hubFirewall]));
    }

    async remove(): Promise<void> {
        await run([shellScript("remove"), this.folder]);
        open.delete(this);
        this.dismissJanitor();
    }
}
