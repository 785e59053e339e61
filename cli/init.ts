import { initCluster, machineText } from "../operations/init";
import { count, shellWord } from "../operations/words";
import { fleetOptions, type SshFlags } from "./ssh-options";
import { say, warn } from "./terminal";

interface InitFlags extends SshFlags {
    output: string;
    name?: string;
    from?: string;
    json?: boolean;
}

export async function init(hosts: string[], flags: InitFlags): Promise<void> {
    const { output, name, from, json, sshCommand, sshArg = [] } = flags;
    const result = await initCluster({ hosts, output, name, from, ...fleetOptions(flags) });
    if (json) return say(JSON.stringify(result, null, 2));
    const { file, machines, warnings } = result;
    warn(warnings);
    const column = (key: "name" | "role" | "address", text: string) =>
        text.padEnd(Math.max(...machines.map((machine) => machine[key].length)));
    for (const machine of machines) {
        const cells = (["name", "role", "address"] as const).map((key) => column(key, machine[key]));
        say([...cells, machineText(machine)].join("  "));
    }
    // Not quoted, since they may hold a password.
    const again = sshCommand !== undefined || sshArg.length > 0 ? " this, with the same --ssh flags" : "";
    say(`Wrote ${file} for ${count(machines.length, "machine")}. Read it, then run${again}:`);
    say(`  cluster-bootstrap apply ${shellWord(file)}`);
}
