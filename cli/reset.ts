import { resetMachines, type ResetPlan } from "../operations/reset";
import { count } from "../operations/words";
import { onInterruption } from "./interruption";
import { fleetOptions, type SshFlags } from "./ssh-options";
import { confirm, note, requireTerminal, say, warn } from "./terminal";

export interface ResetFlags extends SshFlags {
    assetDir: string;
    allowUnreachable?: boolean;
    yes?: boolean;
}

function show({ clusterName, endsCluster, machines, warnings }: ResetPlan): void {
    for (const { name, role, host, steps } of machines) {
        note([`${name}, a ${role} at ${host}`, ...steps.map((title) => `  ${title}`)].join("\n"));
    }
    warn(warnings);
    if (endsCluster)
        note(`These are all machines of "${clusterName}". The cluster ends, and its controllers' data is deleted.`);
}

export async function reset(nodes: string[], flags: ResetFlags): Promise<void> {
    const { assetDir, allowUnreachable, yes } = flags;
    if (!yes) requireTerminal("reset");
    const controller = new AbortController();
    const { clusterName, machines } = await resetMachines({
        ...fleetOptions(flags),
        assetDir,
        nodes,
        allowUnreachable,
        signal: controller.signal,
        async approve(plan) {
            show(plan);
            if (!yes) await confirm(plan.endsCluster ? "End the cluster?" : "Reset?");
            onInterruption(controller, "Stopping. A machine that is drained leaves first.");
        },
        onNote: note,
        onStep: (node, title) => note(`[${node}] ${title}`),
    });
    say(`Took ${count(machines.length, "machine")} out of "${clusterName}".`);
}
