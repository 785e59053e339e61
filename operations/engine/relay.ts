import net from "node:net";

/** A loopback port that can be given out before its server exists. Connections wait until `forwardTo`. */
export interface Relay {
    port: number;
    forwardTo(port: number): void;
    close(): void;
}

export async function openRelay(): Promise<Relay> {
    let forwardTo: (port: number) => void = () => undefined;
    const target = new Promise<number>((resolve) => (forwardTo = resolve));
    const sockets = new Set<net.Socket>();
    const server = net.createServer({ noDelay: true }, async (caller) => {
        sockets.add(caller.on("error", () => caller.destroy()));
        const callee = net.connect({ port: await target, host: "127.0.0.1", noDelay: true });
        sockets.add(callee.on("error", () => caller.destroy()));
        caller.pipe(callee).pipe(caller);
    });
    await new Promise<void>((resolve, reject) => server.once("error", reject).listen(0, "127.0.0.1", resolve));
    return {
        port: (server.address() as net.AddressInfo).port,
        forwardTo,
        close() {
            server.close();
            for (const socket of sockets) socket.destroy();
        },
    };
}
