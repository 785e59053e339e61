// What a person wants to read after a failure.
import type { Lab } from "./lab";
import type { LabNode } from "./node";

const nodeCommands = [
    "systemctl --failed --no-pager",
    "tail -n 100 /var/log/cluster-bootstrap.log",
    "journalctl --no-pager -n 1500",
    "tail -v -n 80 /var/log/pods/*/*/*.log",
];
const clusterQueries = [
    ["get", "nodes,csr", "-o", "wide", "--show-labels"],
    ["get", "pods", "-A", "-o", "wide"],
    ["get", "events", "-A", "--sort-by=.lastTimestamp"],
];

export async function nodeReport(node: LabNode): Promise<string> {
    const script = nodeCommands.map((command) => `echo '### ${command}'; ${command}`).join("\n");
    return (await node.attempt(["bash", "-c", `exec 2>&1\n${script}`], { timeoutSeconds: 30 })).stdout;
}

export async function clusterReport(lab: Lab): Promise<string> {
    const ask = async (query: string[]) => lab.kubectl([...query, "--request-timeout=5s"], { timeoutSeconds: 20 });
    return (await Promise.all(clusterQueries.map((query) => ask(query).catch(String)))).join("\n\n");
}
