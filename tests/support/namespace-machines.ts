// Machines for scripts that only look: this computer's programs, in namespaces on one bridge that has no way out.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Connection, RunOptions } from "../../operations/ssh/connection";
import { scratchFolder } from "./folders";
import { tool } from "./tools";

const env = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" };

/** An empty /run hides this computer's daemons. `cat` ends with the test's process, and the namespaces with it. */
async function startMachine(name: string) {
    const setUp = `set -e
        mount -t tmpfs tmpfs /run; mkdir -p /run/systemd/system
        mount -t tmpfs tmpfs /var/lib
        echo "id-of-$0" >"$1/id"; [ ! -e /etc/machine-id ] || mount --bind "$1/id" /etc/machine-id
        echo "$0" >/proc/sys/kernel/hostname; ip link set lo up; echo ready; exec cat`;
    const holder = spawn(tool("unshare"), ["-mnu", "sh", "-c", setUp, name, scratchFolder()], { env });
    await once(holder.stdout, "data");
    const enter = ["-t", `${holder.pid}`, "-m", "-n", "-u"];
    const start = (...words: string[]) => spawn(tool("nsenter"), [...enter, ...words], { env });
    async function script(text: string, { onLine }: RunOptions = {}) {
        const child = start("bash", "-s");
        const outcome = { stdout: "", stderr: "" };
        for (const key of ["stdout", "stderr"] as const) child[key].on("data", (data) => (outcome[key] += data));
        if (onLine) createInterface({ input: child.stdout }).on("line", onLine);
        child.stdin.end(text);
        return { status: (await once(child, "close"))[0] as number, ...outcome };
    }
    function run(line: string, input = "") {
        const { status, stdout, stderr } = spawnSync(tool("nsenter"), [...enter, "bash", "--norc", "-ec", line], {
            env,
            input,
        });
        if (status !== 0) throw new Error(`${name}: ${line}: ${stderr}`);
        return `${stdout}`;
    }
    return { pid: holder.pid, run, start, connection: { script } as Connection, stop: () => holder.stdin.end() };
}

/** By name. Each has its address of a /24 on eth0. */
export async function startNamespaceMachines<Name extends string>(addresses: Record<Name, string>) {
    const hub = await startMachine("hub");
    hub.run("ip link add br0 type bridge; ip link set br0 up");
    const machines = {} as Record<Name, typeof hub>;
    for (const [name, address] of Object.entries<string>(addresses)) {
        const machine = (machines[name as Name] = await startMachine(name));
        hub.run(`ip link add to-${name} type veth peer name eth0 netns ${machine.pid}`);
        hub.run(`ip link set to-${name} master br0 up`);
        machine.run(`ip address add ${address}/24 dev eth0; ip link set eth0 up`);
    }
    return { machines, stop: () => [hub, ...Object.values<typeof hub>(machines)].forEach(({ stop }) => stop()) };
}
