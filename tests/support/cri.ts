// The few calls of the kubelet's runtime interface that tests make, over a runtime's socket.
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";

/** By field number. Every number here is below 128. */
type Message = { [field: number]: string | number | Message };

function encode(message: Message): Buffer {
    const varint = (value: number): number[] => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)]);
    const fields = Object.entries(message).map(([field, value]) => {
        if (typeof value === "number") return Buffer.of(Number(field) << 3, value);
        const bytes = typeof value === "string" ? Buffer.from(value) : encode(value);
        return Buffer.concat([Buffer.of((Number(field) << 3) | 2, ...varint(bytes.length)), bytes]);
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

const nodesOwn = 2;

export const criClient = (socket: string) => ({
    images: () => call(socket, "ImageService/ListImages", {}),
    pull: (image: string) => call(socket, "ImageService/PullImage", { 1: { 1: image } }),
    /** In the host's network, so that it needs no CNI. */
    runPod: (name: string) =>
        call(socket, "RuntimeService/RunPodSandbox", {
            1: { 1: { 1: name, 2: name, 3: "default" }, 8: { 2: { 1: { 1: nodesOwn } } } },
        }),
});
