// Stands in for the kubelets, the runtime, the pod network and kube-proxy of a real control plane. A pod's own command
// runs as its own user in a network namespace, in a root that is as empty as upstream's pause image but for its
// volumes, which come from the lab's Debian. Cluster DNS is a real CoreDNS.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocketServer } from "ws";
import { machinePath } from "../lab/harness/cache";
import { type ControlPlane, eventually, freePort, run } from "../support/control-plane";
import { scratchFolder, writeFiles } from "../support/folders";
import { tool } from "../support/tools";

const [apiAddress, dnsAddress] = ["10.3.0.1", "10.3.0.10"];

/** ROOT HOSTNAME [SOURCE TARGET]... -- COMMAND... */
const enterPod = `
root=$1; hostname "$2"; shift 2
for ((; $# > 0; )); do
    [ "$1" != -- ] || break
    if [ -d "$1" ]; then mkdir -p "$root$2"; else mkdir -p "$root\${2%/*}" && touch "$root$2"; fi
    mount --bind -o ro "$1" "$root$2"
    shift 2
done
mount -t proc proc "$root/proc"
exec "\${@:2}"`;

/** As the kubelet treats a command or a variable that names no other. */
const expand = (word: string) => word.replaceAll("$$", "$");

interface Running {
    node: string;
    process: ChildProcess;
    /** Runs what follows in the pod's root, with its user and environment. */
    inside: string[];
    address: string;
    log: string;
    service?: string;
    phase?: string;
}

export interface Faults {
    /** A node whose kubelet refuses logs and exec. */
    refusing?: string;
    /** A node whose /usr is empty. */
    withoutPrograms?: string;
    /** A node whose pods' large packets are dropped. */
    narrow?: string;
    /** A node whose pods' Services lead nowhere. */
    withoutServices?: string;
    withoutDns?: boolean;
}

export async function startKubelets(plane: ControlPlane) {
    const folder = scratchFolder();
    const pods = new Map<string, Running>();
    const state = { faults: {} as Faults, stopped: false, started: 0 };
    const hasOwnNetwork = ({ pid }: ChildProcess) =>
        fs.readlinkSync(`/proc/${pid}/ns/net`) !== fs.readlinkSync("/proc/self/ns/net");
    const inNetwork = (owner: ChildProcess, script: string) =>
        run("nsenter", ["-n", `-t${owner.pid}`, "bash", "-ec", script]);
    const patch = (target: string, body: object) =>
        plane.api(target, body, { method: "PATCH", headers: { "content-type": "application/merge-patch+json" } });

    // CoreDNS also listens where the API's Service would.
    writeFiles(folder, {
        hosts: "",
        Corefile: `.:53 {\nhosts ${folder}/hosts {\nreload 200ms\n}\n}\n.:443 {\nwhoami\n}\n`,
    });
    const hub = spawn("unshare", ["--net", tool("coredns"), "-conf", `${folder}/Corefile`], { stdio: "ignore" });
    const killAll = () =>
        [hub, ...[...pods.values()].map((pod) => pod.process)].forEach((child) => child.kill("SIGKILL"));
    process.on("exit", killAll);
    await eventually("the hub's network", () => hasOwnNetwork(hub));
    await inNetwork(
        hub,
        `ip link add hub type bridge; ip link set hub up; for a in ${apiAddress} ${dnsAddress}; do ip addr add $a/8 dev hub; done`,
    );

    async function start({ metadata, spec }): Promise<Running> {
        const [container] = spec.containers;
        const index = ++state.started;
        const [root, address] = [`${folder}/${index}`, `10.2.0.${index}`];
        const resolver = `nameserver ${dnsAddress}\nsearch ${metadata.namespace}.svc.cluster.local\noptions ndots:5\n`;
        for (const part of ["etc", "proc"]) fs.mkdirSync(`${root}/${part}`, { recursive: true });
        fs.writeFileSync(`${root}/etc/resolv.conf`, resolver);
        const mounts = ["/dev/null", "/dev/null"];
        for (const { name, mountPath } of state.faults.withoutPrograms === spec.nodeName
            ? []
            : container.volumeMounts) {
            const { path } = spec.volumes.find((volume) => volume.name === name).hostPath;
            mounts.push(
                machinePath("root", (await run("chroot", [machinePath("root"), "realpath", path])).trim()),
                mountPath,
            );
        }
        const { runAsUser, runAsGroup } = spec.securityContext;
        const variables = container.env.map(({ name, value }) => `${name}=${expand(value)}`);
        const inside = ["env", "-i", ...variables, "chroot", `--userspec=${runAsUser}:${runAsGroup}`, root];
        const words = [root, metadata.name, ...mounts, "--", ...inside, ...container.command.map(expand)];
        const child = spawn("unshare", ["--net", "--mount", "--uts", "bash", "-ec", enterPod, "pod", ...words], {
            stdio: ["ignore", "pipe", "pipe"],
        });
        const pod: Running = { node: spec.nodeName, process: child, inside, address, log: "" };
        pods.set(`${metadata.namespace}/${metadata.name}`, pod);
        for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (pod.log += data));
        await eventually("the pod's first words", () => pod.log);
        if (mounts.length === 2)
            return once(child, "close", { signal: AbortSignal.timeout(1000) }).then(
                () => pod,
                () => pod,
            );
        const mtu = state.faults.narrow === pod.node ? 1300 : 1500;
        await inNetwork(
            hub,
            `ip link add pod${index} type veth peer eth0 netns ${child.pid}; ip link set pod${index} master hub mtu ${mtu} up`,
        );
        await inNetwork(
            child,
            `ip link set lo up; ip link set eth0 gso_max_segs 1 up; ip addr add ${address}/8 dev eth0`,
        );
        return pod;
    }

    async function report(resource: string, pod: Running) {
        const exitCode = pod.process.exitCode;
        if (exitCode === null) await inNetwork(hub, `exec 3<>/dev/tcp/${pod.address}/8080`);
        const container = { name: "probe", image: "", imageID: "", ready: false, restartCount: 0 };
        const status =
            exitCode === null
                ? {
                      phase: "Running",
                      podIP: pod.address,
                      podIPs: [{ ip: pod.address }],
                      conditions: [{ type: "Ready", status: "True" }],
                  }
                : {
                      phase: "Failed",
                      containerStatuses: [{ ...container, state: { terminated: { exitCode, message: pod.log } } }],
                  };
        await patch(`${resource}/status`, { status });
        pod.phase = status.phase;
    }

    async function sync() {
        for (const object of (await plane.api("/api/v1/pods")).items) {
            const { namespace, name, deletionTimestamp } = object.metadata;
            const [key, resource] = [`${namespace}/${name}`, `/api/v1/namespaces/${namespace}/pods/${name}`];
            if (deletionTimestamp) {
                pods.get(key)?.process.kill("SIGKILL");
                await plane.api(`${resource}?gracePeriodSeconds=0`, undefined, { method: "DELETE" });
            } else if (object.spec.nodeName) {
                const pod = pods.get(key) ?? (await start(object));
                if (!pod.phase) await report(resource, pod);
            }
        }
        const records: string[] = [];
        for (const { metadata, spec } of (await plane.api("/api/v1/services")).items) {
            records.push(`${spec.clusterIP} ${metadata.name}.${metadata.namespace}.svc.cluster.local\n`);
            const pod = pods.get(`${metadata.namespace}/${spec.selector?.app}`);
            if (pod?.phase !== "Running" || pod.service || state.faults.withoutServices === pod.node) continue;
            await inNetwork(pod.process, `ip addr add ${(pod.service = spec.clusterIP)}/32 dev eth0`);
        }
        writeFiles(folder, { "hosts.new": state.faults.withoutDns ? "" : records.join("") });
        fs.renameSync(`${folder}/hosts.new`, `${folder}/hosts`);
    }

    const podAt = (url = "") => {
        const pod = pods.get(url.split("/").slice(2, 4).join("/"));
        return pod?.node === state.faults.refusing ? undefined : pod;
    };
    const server = https.createServer(plane.leaf("apiserver-cp-1"), (request, response) => {
        const pod = podAt(request.url);
        response.writeHead(pod ? 200 : 500).end(pod?.log ?? "this kubelet refuses");
    });
    const sockets = new WebSocketServer({
        server,
        verifyClient: ({ req }, answer) => answer(Boolean(podAt(req.url)), 500, "this kubelet refuses"),
    });
    sockets.on("connection", async (socket, { url }) => {
        const pod = podAt(url)!;
        const command = new URLSearchParams(url!.split("?")[1]).getAll("command");
        const child = spawn("nsenter", ["-n", "-m", "-u", `-t${pod.process.pid}`, ...pod.inside, ...command], {
            stdio: ["ignore", "pipe", "pipe"],
        });
        const [stdout, stderr, [code]] = await Promise.all([
            text(child.stdout),
            text(child.stderr),
            once(child, "close"),
        ]);
        const failure = { status: "Failure", details: { causes: [{ reason: "ExitCode", message: `${code}` }] } };
        const ending = JSON.stringify(code === 0 ? { status: "Success" } : failure);
        for (const message of ["\x01", `\x01${stdout}`, `\x02${stderr}`, `\x03${ending}`])
            socket.send(Buffer.from(message));
        socket.close();
    });
    const port = await freePort();
    await once(server.listen(port, "127.0.0.1"), "listening");
    // A pod may go while it is being looked at. The next pass sees that.
    const loop = (async () => {
        while (!state.stopped)
            await sync()
                .catch(() => undefined)
                .then(() => sleep(300));
    })();

    return {
        state,
        async register(name: string, spec = {}) {
            const status = {
                conditions: [{ type: "Ready", status: "True" }],
                addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
                daemonEndpoints: { kubeletEndpoint: { Port: port } },
                allocatable: { pods: "10" },
                nodeInfo: { architecture: "amd64", operatingSystem: "linux" },
            };
            await plane.api("/api/v1/nodes", { metadata: { name }, spec, status });
        },
        async stop() {
            state.stopped = true;
            await loop;
            killAll();
            server.close().closeAllConnections();
        },
    };
}
