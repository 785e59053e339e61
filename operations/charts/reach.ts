// Helm runs on the operator's machine, which may reach the controllers only over SSH.
import { once } from "node:events";
import net from "node:net";
import { parse, stringify } from "yaml";
import { clientWithin } from "../../api/client";
import { type Kubeconfig, targetOf } from "../../api/kubeconfig";
import { httpsUrl } from "../../core/topology";
import type { Cluster } from "../apply/cluster";

/** Why the API does not answer to this kubeconfig, if it does not. */
async function silence(config: Kubeconfig): Promise<string | undefined> {
    const { contact } = await clientWithin(10)(targetOf(config, "auth/kubeconfig"), "/version");
    return contact.status === 200 ? undefined : (contact.error ?? `HTTP status ${contact.status}`);
}

/** Lends a kubeconfig that works from here: the administrator's, or one that leads through a controller's SSH. */
export async function withReachableApi<T>(
    cluster: Pick<Cluster, "access" | "controller">,
    kubeconfig: string,
    work: (kubeconfig: string) => Promise<T>,
): Promise<T> {
    const config = parse(kubeconfig) as Kubeconfig;
    const direct = await silence(config);
    if (direct === undefined) return work(kubeconfig);

    const controller = await cluster.controller();
    const sockets = new Set<net.Socket>();
    const tunnel = net.createServer((socket) => {
        sockets.add(socket.once("close", () => sockets.delete(socket)));
        controller.forward(socket, cluster.access.apiPort);
    });
    await once(tunnel.listen(0, "127.0.0.1"), "listening");
    try {
        const server = httpsUrl("127.0.0.1", (tunnel.address() as net.AddressInfo).port);
        const clusters = config.clusters?.map((entry) => ({ ...entry, cluster: { ...entry.cluster, server } }));
        if ((await silence({ ...config, clusters })) === undefined)
            return await work(stringify({ ...config, clusters }));
        throw new Error(
            `Helm runs on this machine, which reaches the API neither at ${cluster.access.server} (${direct}) nor ` +
                `through ${controller.login.host}'s SSH. Open that address, or set AllowTcpForwarding in its sshd.`,
        );
    } finally {
        tunnel.close();
        for (const socket of sockets) socket.destroy();
    }
}
