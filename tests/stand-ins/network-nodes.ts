// Stands in for the kubelets and the local balancers of a control plane on loopback, so that a real CNI and the real
// kube-proxy can run. A node is a network namespace on a bridge that has no way out, and a folder for its host paths.
// A pod's probes are tried until they pass, and not after that. Its token and its CA are never renewed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../../core/settings";
import { run } from "../lab/harness/process";
import { type ControlPlane } from "../support/control-plane";
import { scratchFolder, writeFiles } from "../support/folders";
import { tool } from "../support/tools";
import { type Container, createContainer, type Unpacked } from "./containers";

export const hubAddress = "192.0.2.1";

export interface NetworkOptions {
    settings: Settings;
    /** By name. */
    images: Map<string, Unpacked>;
    /** A node's own programs: bash, ip, iptables and nft. */
    system: Unpacked;
    mtu: number;
}

interface Node {
    name: string;
    address: string;
    disk: string;
    host: Container;
}

interface Running {
    node: Node;
    metadata: { namespace: string; name: string; uid: string };
    containers: Container[];
    isWanted: boolean;
    /** Until it has been taken down. */
    life?: Promise<void>;
}

export const inNetwork = ({ network }: Container, ...command: string[]) => [
    ...[tool("nsenter"), `--net=${network}`],
    ...command,
];

const ip = (container: Container, ...lines: string[]) =>
    run(inNetwork(container, tool("ip"), "-batch", "-"), { input: `${lines.join("\n")}\n` });

/** A socket stays in the network in which it was opened, so this process can serve one that a child has opened there. */
async function relay(from: Container, port: number, toPort: number): Promise<net.Server> {
    const script = `const server = net.createServer().listen(${port}, () => process.send("", server, () => process.exit()))`;
    const [program = "", ...args] = inNetwork(from, process.execPath, "-e", script);
    const [, server] = await once(spawn(program, args, { stdio: ["ignore", "ignore", "inherit", "ipc"] }), "message");
    return server.on("connection", (near: net.Socket) => {
        const far = net.connect(toPort, "127.0.0.1");
        // A client that goes with its network says no goodbye, so these must not keep the process alive.
        for (const socket of [near, far]) socket.unref().on("error", () => [near, far].forEach((it) => it.destroy()));
        near.pipe(far).pipe(near);
    });
}

/** Where a node keeps a host path. */
function onDisk({ disk }: Pick<Node, "disk">, hostPath: string, type = ""): string {
    const target = path.join(disk, hostPath.replace(/^\/var\/run\//, "/run/"));
    fs.mkdirSync(type.startsWith("File") ? path.dirname(target) : target, { recursive: true });
    if (type.startsWith("File")) fs.appendFileSync(target, "");
    return target;
}

export async function startNetworkNodes(plane: ControlPlane, { settings, images, system, mtu }: NetworkOptions) {
    const logs = scratchFolder();
    const nodes = new Map<string, Node>();
    const pods = new Map<string, Running>();
    const relays: net.Server[] = [];
    const patch = (target: string, body: object) =>
        plane.api(target, body, { method: "PATCH", headers: { "content-type": "application/merge-patch+json" } });
    const podPath = ({ namespace, name }) => `/api/v1/namespaces/${namespace}/pods/${name}`;
    const logOf = ({ name }, part: string) => path.join(logs, `${name}.${part}.log`);

    const hub = await createContainer(system, { hostname: "hub" });
    await hub.run(["sh", "-c", "echo 0 >/proc/sys/net/ipv4/ip_forward"]);
    // A bridge would otherwise change its address with its ports.
    await ip(hub, "link add br0 address 02:00:00:00:00:01 type bridge", `address add ${hubAddress}/24 dev br0`);
    await ip(hub, "link set br0 up", "link set lo up");

    async function addNode(name: string, address: string): Promise<void> {
        const disk = scratchFolder();
        const shared = ["/etc/cni/net.d", "/opt/cni/bin", "/var/lib/calico", "/var/log", "/run"];
        const mounts = Object.fromEntries(shared.map((folder) => [folder, onDisk({ disk }, folder)]));
        const host = await createContainer(system, { hostname: name, mounts });
        nodes.set(name, { name, address, disk, host });
        await ip(hub, `link add to-${name} mtu ${mtu} type veth peer name eth0 mtu ${mtu} netns ${host.pid}`);
        await ip(hub, `link set to-${name} master br0 up`);
        await ip(host, "link set lo up", "link set eth0 up", `address add ${address}/24 dev eth0`);
        await ip(host, `route add default via ${hubAddress}`);
        // By the kubelet's chain, Felix tells which iptables the node uses.
        await host.run([
            "sh",
            "-ec",
            "echo 1 >/proc/sys/net/ipv4/ip_forward; iptables -t mangle -N KUBE-IPTABLES-HINT",
        ]);
        const apiPort = Number(new URL(plane.server).port);
        for (const port of [settings.apiServer.localProxyPort!, apiPort]) relays.push(await relay(host, port, apiPort));
        const status = {
            conditions: [{ type: "Ready", status: "True" }],
            addresses: [{ type: "InternalIP", address }],
            allocatable: { pods: "20", cpu: "4", memory: "4Gi" },
        };
        await plane.api("/api/v1/nodes", { metadata: { name, labels: { "kubernetes.io/os": "linux" } }, status });
        await patch(`/api/v1/nodes/${name}`, { spec: { taints: null } });
    }

    /** Calls the first plugin of the node's configuration. The others serve host ports. */
    async function callCni(command: "ADD" | "DEL", { node, metadata: { namespace, name, uid } }: Running) {
        const folder = onDisk(node, "/etc/cni/net.d");
        const [file = "nothing"] = fs.readdirSync(folder).filter((entry) => entry.endsWith(".conflist"));
        const { plugins, ...network } = JSON.parse(fs.readFileSync(path.join(folder, file), "utf8"));
        const variables = [
            ...[`CNI_COMMAND=${command}`, `CNI_CONTAINERID=${uid}`, `CNI_NETNS=/run/netns/${uid}`, "CNI_IFNAME=eth0"],
            ...[
                "CNI_PATH=/opt/cni/bin",
                `CNI_ARGS=IgnoreUnknown=1;K8S_POD_NAMESPACE=${namespace};K8S_POD_NAME=${name}`,
            ],
        ];
        const program = `/opt/cni/bin/${plugins[0].type}`;
        return node.host.run(["env", ...variables, program], JSON.stringify({ ...network, ...plugins[0] }));
    }

    async function prepare(pod: Running, spec, { name, image, env = [], volumeMounts = [] }): Promise<Container> {
        const { node, metadata } = pod;
        const api = `/api/v1/namespaces/${metadata.namespace}`;
        const dataOf = async (map: string) => (await plane.api(`${api}/configmaps/${map}`)).data;
        async function filesOf({ configMap }) {
            if (configMap) return dataOf(configMap.name);
            const boundObjectRef = { kind: "Pod", name: metadata.name, uid: metadata.uid };
            const target = `${api}/serviceaccounts/${spec.serviceAccountName}/token`;
            const { token } = (await plane.api(target, { spec: { boundObjectRef } })).status;
            return { token, namespace: metadata.namespace, ...(await dataOf("kube-root-ca.crt")) };
        }

        const mounts: Record<string, string> = {};
        for (const { name, mountPath } of volumeMounts) {
            const volume = spec.volumes.find((it) => it.name === name);
            // The kernel's folders are the container's own.
            if (/^\/(proc|sys)\b/.test(volume.hostPath?.path ?? "")) continue;
            mounts[mountPath] = volume.hostPath
                ? onDisk(node, volume.hostPath.path, volume.hostPath.type)
                : scratchFolder();
            if (volume.hostPath) continue;
            writeFiles(mounts[mountPath], await filesOf(volume));
            await run(["chmod", "-R", "a+rX", mounts[mountPath]]);
        }
        const { clusterIP } = (await plane.api("/api/v1/namespaces/default/services/kubernetes")).spec;
        const variables = { KUBERNETES_SERVICE_HOST: clusterIP, KUBERNETES_SERVICE_PORT: "443" };
        for (const { name, value, valueFrom } of env) {
            const from = valueFrom?.configMapKeyRef;
            variables[name] = from ? (await dataOf(from.name))[from.key] : valueFrom ? node.name : value;
        }
        const network = spec.hostNetwork ? node.host.network : `/proc/${node.host.pid}/root/run/netns/${metadata.uid}`;
        const unpacked = images.get(image);
        if (!unpacked) throw new Error(`No archive holds ${image}, for ${name}.`);
        const container = await createContainer(unpacked, { hostname: node.name, network, mounts, env: variables });
        pod.containers.unshift(container);
        return container;
    }

    function launch(pod: Running, container: Container, { name, image, command }) {
        const { Entrypoint = [], Cmd = [] } = images.get(image)!.config;
        const words = (command ?? [...Entrypoint, ...Cmd]).map((word) => word.replace("$(NODE_NAME)", pod.node.name));
        return container.start(words, logOf(pod.metadata, name));
    }

    /** Tries until it works or the pod is to go, and logs why not. */
    async function insist<T>(pod: Running, work: () => Promise<T>): Promise<T> {
        for (;;) {
            if (!pod.isWanted) throw new Error("The pod was deleted.");
            try {
                return await work();
            } catch (error) {
                fs.appendFileSync(logOf(pod.metadata, "kubelet"), `${error}\n`);
                await sleep(3000);
            }
        }
    }

    async function bringUp(pod: Running, spec): Promise<void> {
        let podIP = pod.node.address;
        if (!spec.hostNetwork) {
            await pod.node.host.run(["ip", "netns", "add", pod.metadata.uid]);
            podIP = JSON.parse(await insist(pod, () => callCni("ADD", pod))).ips[0].address.split("/")[0];
        }
        for (const init of spec.initContainers ?? []) {
            await insist(pod, async () => {
                const [status] = await once(launch(pod, await prepare(pod, spec, init), init), "exit");
                if (status !== 0) throw new Error(`${init.name} exited with ${status}.`);
            });
        }
        const [main] = spec.containers;
        const container = await insist(pod, () => prepare(pod, spec, main));
        let child = launch(pod, container, main);
        await insist(pod, async () => {
            if (child.exitCode !== null) child = launch(pod, container, main);
            for (const probe of [main.readinessProbe, main.livenessProbe])
                if (probe) await container.run(probe.exec.command);
            const conditions = ["PodScheduled", "Ready"].map((type) => ({ type, status: "True" }));
            const status = { phase: "Running", podIP, podIPs: [{ ip: podIP }], conditions };
            await patch(`${podPath(pod.metadata)}/status`, { status });
        });
    }

    async function takeDown(pod: Running): Promise<void> {
        pod.isWanted = false;
        await pod.life;
        await Promise.all(pod.containers.map((container) => container.remove()));
        if (fs.existsSync(path.join(pod.node.disk, "run/netns", pod.metadata.uid))) {
            await callCni("DEL", pod);
            await pod.node.host.run(["ip", "netns", "delete", pod.metadata.uid]);
        }
        await plane.request(`${podPath(pod.metadata)}?gracePeriodSeconds=0`, {
            ...plane.leaf("break-glass"),
            method: "DELETE",
        });
        pods.delete(pod.metadata.uid);
    }

    async function sync(): Promise<void> {
        const { items } = await plane.api("/api/v1/pods");
        const wanted = items.filter(({ metadata, spec }) => !metadata.deletionTimestamp && nodes.has(spec.nodeName));
        const leaving = [...pods].filter(([uid]) => !wanted.some(({ metadata }) => metadata.uid === uid));
        await Promise.all(leaving.map(([, pod]) => takeDown(pod)));
        for (const { metadata, spec } of wanted.filter(({ metadata }) => !pods.has(metadata.uid))) {
            const pod: Running = { node: nodes.get(spec.nodeName)!, metadata, containers: [], isWanted: true };
            pods.set(metadata.uid, pod);
            pod.life = bringUp(pod, spec).catch((error) => fs.appendFileSync(logOf(metadata, "kubelet"), `${error}\n`));
        }
    }

    for (const [name, { address }] of Object.entries(settings.nodes)) await addNode(name, address!);
    let isStopped = false;
    // The API server may be restarting. The next pass goes on.
    const loop = (async () => {
        for (; !isStopped; await sleep(1500)) {
            await sync().catch((error) => fs.appendFileSync(path.join(logs, "kubelet.log"), `${error}\n`));
        }
    })();

    return {
        hub,
        /** The folder of every container's log, also of pods that have gone. */
        logs,
        node: (name: string) => nodes.get(name)!,
        podNames: (node: string) =>
            [...pods.values()].filter((it) => it.node.name === node).map((it) => it.metadata.name),
        container: (name: string) => [...pods.values()].find(({ metadata }) => metadata.name === name)!.containers[0]!,
        async stop(): Promise<void> {
            isStopped = true;
            for (const pod of pods.values()) pod.isWanted = false;
            const hosts = [...nodes.values()].map(({ host }) => host);
            await loop;
            await Promise.all([...pods.values()].map(({ life }) => life));
            const containers = [...pods.values()].flatMap(({ containers }) => containers);
            await Promise.all([...containers, ...hosts, hub].map((container) => container.remove()));
            for (const server of relays) server.close();
        },
    };
}
