import { recoverCluster, type RecoverPlan } from "../operations/recover";
import { type InputOptions, loadOptionalInputs } from "./input";
import { fleetOptions, type SshFlags } from "./ssh-options";
import { confirm, note, requireTerminal, say, warn } from "./terminal";

type Flags = InputOptions & SshFlags & { from: string; assetDir?: string; yes?: boolean };

function reachText({ from, reach }: RecoverPlan): string {
    if (!reach) return `${from}'s etcd does not answer, so it cannot say how far its data reaches.`;
    return `${from}'s data reaches revision ${reach.revision}${reach.time ? `, written at about ${reach.time}` : ""}.`;
}

function show(plan: RecoverPlan): void {
    const { lost, witnesses } = plan;
    for (const { name, found } of lost) {
        if (found === "empty") note(`${name} has no data of etcd.`);
        else note(`${name} cannot be logged in to, and does not answer ${witnesses.join(", ")}.`);
    }
    note(`${reachText(plan)} Whatever only the others had is lost.`);
    const silent = lost.filter(({ found }) => found === "silent").map(({ name }) => name);
    if (silent.length > 0) warn([`Silence may be a broken network. Make sure of ${silent.join(", ")} being off.`]);
}

export async function recover(inputs: string[], flags: Flags): Promise<void> {
    const description = (await loadOptionalInputs(inputs, flags))?.args;
    if (!flags.yes) requireTerminal("recover");
    const { from, copy } = await recoverCluster({
        ...fleetOptions(flags),
        from: flags.from,
        assetDir: flags.assetDir,
        description,
        async approve(plan) {
            show(plan);
            if (!flags.yes) await confirm(`Make ${plan.from} the only member of etcd?`);
        },
        onStep: (title) => note(`[${flags.from}] ${title}`),
    });
    say(`${from} serves the cluster alone. Its data as it was is in ${copy}.`);
    note("Now rebuild the lost controllers or replace them in the description, and run apply.");
}
