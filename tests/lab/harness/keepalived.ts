// Debian's keepalived, for a cluster with a virtual IP.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { tool } from "../../support/tools";
import type { LabNode } from "./node";

/** On the machines' network, and no machine's. */
export const virtualIp = "10.77.0.200";

/** The folder of the packages that a machine lacks for it. `servePackages` offers them too. */
export const keepalivedPackages = () => tool("keepalived-packages");

/** Installs it as the maker of a machine's image would. Without this, the node's script asks apt. */
export async function supplyKeepalived(node: LabNode): Promise<void> {
    const folder = keepalivedPackages();
    for (const file of readdirSync(folder).filter((name) => name.endsWith(".deb"))) {
        await node.write(`/var/tmp/keepalived/${file}`, readFileSync(path.join(folder, file)));
    }
    await node.run("DEBIAN_FRONTEND=noninteractive dpkg -i /var/tmp/keepalived/*.deb; rm -r /var/tmp/keepalived");
}

/** The names of the running machines that have the address. */
export async function holdersOf(nodes: LabNode[]): Promise<string[]> {
    const running = nodes.filter(({ isOn }) => isOn);
    const lines = await Promise.all(running.map((node) => node.run(["ip", "-o", "address", "show", "to", virtualIp])));
    return running.filter((_, index) => lines[index] !== "").map(({ name }) => name);
}
