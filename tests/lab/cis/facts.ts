// What the checks look at, read from a running node and not from what was rendered for it.
import path from "node:path";
import type { Lab, LabNode } from "../harness";

export interface KubeletConfiguration {
    authentication: { anonymous: { enabled: boolean }; x509: { clientCAFile?: string } };
    authorization: { mode: string };
    featureGates?: Record<string, boolean>;
    [field: string]: unknown;
}

export interface Facts {
    node: LabNode;
    /** The flags of a running program. */
    flags(program: string): Record<string, string | undefined>;
    /** The configuration that the kubelet says is in force. */
    kubelet: KubeletConfiguration;
    /** The files whose path matches. There is at least one. */
    files(pattern: string | RegExp): { mode: number; owner: string }[];
}

const folders = "/etc/kubernetes /etc/systemd/system /var/lib/kubelet/pki /var/lib/etcd";

export async function gatherFacts(lab: Lab, node: LabNode): Promise<Facts> {
    const processes = (await node.run("ps -eww -o args=")).split("\n").map((line) => line.split(" "));
    const listing = await node.attempt(`find ${folders} ! -type l -printf '%m %u:%g %p\\n'`);
    const files = listing.stdout.split("\n").map((line) => line.split(" "));
    const configz = await lab.kubectl(["get", "--raw", `/api/v1/nodes/${node.name}/proxy/configz`]);
    return {
        node,
        kubelet: JSON.parse(configz).kubeletconfig,
        flags(program) {
            const words = processes.find(([first = ""]) => path.basename(first) === program);
            if (!words) throw new Error(`${program} does not run on ${node.name}`);
            const pairs = words.map((word) => /^--([^=]+)(?:=(.*))?$/.exec(word));
            return Object.fromEntries(pairs.flatMap((pair) => (pair ? [[pair[1], pair[2] ?? "true"]] : [])));
        },
        files(pattern) {
            const found = files.filter(([, , file = ""]) =>
                typeof pattern === "string" ? file === pattern : pattern.test(file),
            );
            if (found.length === 0) throw new Error(`${node.name} has no file ${pattern}`);
            return found.map(([mode = "", owner = ""]) => ({ mode: parseInt(mode, 8), owner }));
        },
    };
}
