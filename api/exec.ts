// Runs a command in a pod, as `kubectl exec` does.
import { text } from "node:stream/consumers";
import WebSocket from "ws";
import { jsonOf, type Target, tlsOptionsOf } from "./client";

export interface Execution {
    stdout: string;
    stderr: string;
    /** Either the command's exit status, or why it did not run to its end. */
    status?: number;
    error?: string;
}

interface Status {
    status?: string;
    message?: string;
    details?: { causes?: { reason?: string; message?: string }[] };
}

/** The first byte of each message is its channel: 1 and 2 are the outputs, and 3 is a Status at the end. */
const protocol = "v4.channel.k8s.io";

const statusIn = (json: string) => jsonOf<Status>({ text: json });

function endingOf(json: string): Pick<Execution, "status" | "error"> {
    const { status, message, details } = statusIn(json) ?? {};
    if (status === "Success") return { status: 0 };
    const exit = details?.causes?.find(({ reason }) => reason === "ExitCode");
    return exit ? { status: Number(exit.message) } : { error: message ?? "the connection ended before the command" };
}

/** `pod` is the resource of a pod with one container. It never rejects. */
export function execInPod(target: Target, pod: string, command: string[], seconds: number): Promise<Execution> {
    const query = new URLSearchParams({ stdout: "true", stderr: "true" });
    for (const word of command) query.append("command", word);
    const url = `${target.server.replace(/^http/, "ws").replace(/\/+$/, "")}${pod}/exec?${query}`;
    const headers = target.token ? { authorization: `Bearer ${target.token}` } : undefined;

    return new Promise((resolve) => {
        const received: Buffer[] = [];
        const channel = (number: number) =>
            Buffer.concat(received.filter((data) => data[0] === number).map((data) => data.subarray(1))).toString();
        // Its types mistake what `checkServerIdentity` takes and gives.
        const socket = new WebSocket(url, protocol, { ...(tlsOptionsOf(target) as WebSocket.ClientOptions), headers });
        const timer = setTimeout(() => finish({ error: `no answer in ${seconds} s` }), seconds * 1000);

        function finish(ending: Pick<Execution, "status" | "error">) {
            resolve({ stdout: channel(1), stderr: channel(2), ...ending });
            clearTimeout(timer);
            socket.terminate();
        }

        socket.on("message", (data: Buffer) => received.push(data));
        socket.on("close", () => finish(endingOf(channel(3))));
        socket.on("error", ({ message }) => finish(channel(3) ? endingOf(channel(3)) : { error: message }));
        socket.on("unexpected-response", async (_, response) => {
            const body = await text(response).catch(() => "");
            finish({ error: statusIn(body)?.message ?? `HTTP status ${response.statusCode} ${body}`.trim() });
        });
    });
}
