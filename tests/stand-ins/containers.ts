// Stands in for a runtime: an image's own files, variables and user, in namespaces that end with the test's process.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { attempt, run, succeeded } from "../lab/harness/process";
import { scratchFolder } from "../support/folders";
import { tool } from "../support/tools";

export interface Unpacked {
    root: string;
    config: { Env?: string[]; User?: string; Entrypoint?: string[]; Cmd?: string[] };
}

/** Of an OCI archive for one architecture. Calico's layers only add files. */
export async function unpackImage(archive: string): Promise<Unpacked> {
    const [layout, root] = [scratchFolder(), scratchFolder()];
    await run(["tar", "-C", layout, "-xf", archive]);
    const blob = ({ digest }) => `${layout}/blobs/${digest.replace(":", "/")}`;
    const read = (file: string) => JSON.parse(fs.readFileSync(file, "utf8"));
    const manifest = read(blob(read(`${layout}/index.json`).manifests[0]));
    for (const layer of manifest.layers) await run(["tar", "--numeric-owner", "-C", root, "-xf", blob(layer)]);
    const { config } = read(blob(manifest.config));
    fs.rmSync(`${layout}/blobs`, { recursive: true });
    return { root, config };
}

export async function busyboxImage(): Promise<Unpacked> {
    const root = scratchFolder();
    for (const folder of ["bin", "tmp"]) fs.mkdirSync(`${root}/${folder}`);
    for (const name of (await run([tool("busybox"), "--list"])).split("\n")) {
        fs.symlinkSync("/busybox", `${root}/bin/${name}`);
    }
    return { root, config: { Env: ["PATH=/bin"] } };
}

/** FOLDER IMAGE BUSYBOX HOSTNAME [SOURCE TARGET]... Of the kernel's tunables, only those of its own network can be set. */
const setUp = `mount -t tmpfs tmpfs "$1"; cd "$1"; mkdir upper work root
mount -t overlay overlay -o "lowerdir=$2,upperdir=upper,workdir=work" root; cd root
mkdir -p proc sys dev etc .outside; touch busybox; mount --bind "$3" busybox
mount -t proc proc proc; mount -t sysfs -o ro sysfs sys; cp -a /dev/{null,zero,random,urandom} dev
for entry in proc/sys/*; do [[ $entry == */net ]] || mount --bind -o ro "$entry" "$entry"; done
echo "$4" >/proc/sys/kernel/hostname; printf '127.0.0.1 localhost\\n::1 localhost\\n' >etc/hosts
shift 4; pivot_root . .outside
exec /busybox sh -ec 'while [ $# -gt 0 ]; do
    if [ -d "/.outside$1" ]; then /busybox mkdir -p "$2"; else /busybox mkdir -p "\${2%/*}"; : >>"$2"; fi
    /busybox mount -o bind "/.outside$1" "$2"; shift 2
done; /busybox umount -l /.outside; echo ready; read -r _' - "$@"`;

export interface ContainerOptions {
    hostname: string;
    /** The path of a network namespace. Default: a new one, with no link. */
    network?: string;
    /** By the path in the container. */
    mounts?: Record<string, string>;
    env?: Record<string, string>;
}

export type Container = Awaited<ReturnType<typeof createContainer>>;

/** It runs nothing yet. */
export async function createContainer({ root, config }: Unpacked, options: ContainerOptions) {
    const { hostname, network, mounts = {}, env = {} } = options;
    const [program = "", ...args] = [
        ...(network ? [tool("nsenter"), `--net=${network}`, tool("unshare")] : [tool("unshare"), "--net"]),
        ...["--mount", "--pid", "--uts", "--ipc", "--cgroup", "--fork", "--kill-child", "bash", "--norc", "-ec", setUp],
        ...["-", scratchFolder(), root, tool("busybox"), hostname],
        ...Object.entries(mounts).flatMap(([target, source]) => [source, target]),
    ];
    const holder = spawn(program, args, { env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" } });
    const ended = once(holder, "close");
    let errors = "";
    holder.stderr.on("data", (text) => (errors += text));
    await Promise.race([once(holder.stdout, "data"), ended]);
    if (holder.exitCode !== null) throw new Error(`A container on ${hostname} did not start: ${errors}`);

    const pid = await run([tool("pgrep"), "-P", `${holder.pid}`]);
    const [user = "0", group = "0"] = config.User?.split(":") ?? [];
    const variables = [...(config.Env ?? []), ...Object.entries(env).map((pair) => pair.join("="))];
    // The clock and the kernel's modules are this computer's.
    const inside = (command: string[]) => [
        ...["setpriv", "--bounding-set=-sys_time,-sys_module", "env", "-i", ...variables, tool("nsenter"), `-t${pid}`],
        ...["-m", "-n", "-p", "-u", "-i", "-C", `-S${user || 0}`, `-G${group}`, ...command],
    ];
    return {
        pid,
        network: `/proc/${pid}/ns/net`,
        /** Gives the trimmed output, and throws if the command fails. */
        async run(command: string[], input?: string): Promise<string> {
            return succeeded(command.join(" "), await attempt(inside(command), { input, timeoutSeconds: 120 }));
        },
        start(command: string[], logFile: string): ChildProcess {
            const [log, [program = "", ...args]] = [fs.openSync(logFile, "a"), inside(command)];
            const child = spawn(program, args, { stdio: ["ignore", log, log] });
            fs.closeSync(log);
            return child;
        },
        /** Ends every process in it. */
        async remove(): Promise<void> {
            holder.stdin.end();
            await ended;
        },
    };
}
