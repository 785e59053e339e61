// The few calls of the kubelet's runtime interface that tests make, over a runtime's socket.
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";

/** By field number. A number is below 128, in a field below 16. */
type Message = { [field: number]: string | number | Message };

function encode(message: Message): Buffer {
    const varint = (value: number): number[] => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)]);
    const fields = Object.entries(message).map(([field, value]) => {
        if (typeof value === "number") return Buffer.of(Number(field) << 3, value);
        const bytes = typeof value === "string" ? Buffer.from(value) : encode(value);
        return Buffer.concat([Buffer.of(...varint((Number(field) << 3) | 2), ...varint(bytes.length)), bytes]);
    });
    return Buffer.concat(fields);
}

/** Gives the answer's bytes as text, in which its strings can be found. */
async function call(socket: string, method: string, message: Message): Promise<string> {
    const session = http2.connect("http://localhost", { createConnection: () => net.connect(socket) });
    try {
        await once(session, "connect");
        const [head, body] = [Buffer.alloc(5), encode(message)];
        head.writeUInt32BE(body.length, 1);
        const headers = { ":method": "POST", "content-type": "application/grpc", te: "trailers" };
        const stream = session.request({ ...headers, ":path": `/runtime.v1.${method}` });
        const ending: http2.IncomingHttpHeaders = {};
        for (const event of ["response", "trailers"]) stream.on(event, (fields) => Object.assign(ending, fields));
        const answer = Buffer.concat(await stream.end(Buffer.concat([head, body])).toArray());
        if (ending["grpc-status"] !== "0") throw new Error(decodeURIComponent(`${ending["grpc-message"]}`));
        return answer.toString();
    } finally {
        session.destroy();
    }
}

const [podsOwn, containersOwn, nodesOwn] = [0, 1, 2];
const idIn = (answer: string) => /[\da-f]{64}/.exec(answer)?.[0] ?? "";

/** Its cgroups are below the runtime's own. */
const podConfiguration = (name: string, network: number): Message => ({
    1: { 1: name, 2: name, 3: "default" },
    3: `/var/log/pods/${name}`,
    8: { 1: ".", 2: { 1: { 1: network, 2: containersOwn } } },
});

export const criClient = (socket: string) => ({
    images: () => call(socket, "ImageService/ListImages", {}),
    pull: (image: string) => call(socket, "ImageService/PullImage", { 1: { 1: image } }),
    /** Gives its ID. */
    async runPod(name: string, { hostNetwork = true } = {}) {
        const pod = podConfiguration(name, hostNetwork ? nodesOwn : podsOwn);
        return idIn(await call(socket, "RuntimeService/RunPodSandbox", { 1: pod }));
    },
    podStatus: (pod: string) => call(socket, "RuntimeService/PodSandboxStatus", { 1: pod }),
    /** Starts an image's own command in a pod, and gives the container's ID. */
    async runContainer(pod: string, name: string, image: string) {
        const request = {
            1: pod,
            2: { 1: { 1: name }, 2: { 1: image, 18: image }, 11: "log", 15: { 2: { 3: { 2: containersOwn } } } },
            3: podConfiguration(name, podsOwn),
        };
        const id = idIn(await call(socket, "RuntimeService/CreateContainer", request));
        await call(socket, "RuntimeService/StartContainer", { 1: id });
        return id;
    },
    exec: (container: string, program: string) => call(socket, "RuntimeService/ExecSync", { 1: container, 2: program }),
    async removePods() {
        const pods = (await call(socket, "RuntimeService/ListPodSandbox", {})).match(/[\da-f]{64}/g) ?? [];
        for (const pod of pods) await call(socket, "RuntimeService/RemovePodSandbox", { 1: pod });
    },
});
