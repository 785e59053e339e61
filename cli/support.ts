import type { Command } from "commander";
import { InvalidInputError } from "../core/problems";
import { collectSupport } from "../operations/support";
import { count } from "../operations/words";
import { loadInputs, type StackOptions } from "./input";
import { fleetOptions, type SshFlags } from "./ssh-options";
import { note, say } from "./terminal";

interface Flags extends StackOptions, SshFlags {
    output?: string;
    only?: string[];
    host?: string[];
    lines?: number;
    timeout?: number;
    plan: boolean;
    json?: boolean;
}

export async function support(inputs: string[], flags: Flags, command: Command): Promise<void> {
    const idle = ["site", "state", "backend"].filter((name) => command.getOptionValueSource(name) === "cli");
    if (inputs.length === 0 && idle.length > 0) {
        const message = "needs a description. Without one, support reads only the asset folder";
        throw new InvalidInputError(idle.map((name) => ({ path: `--${name}`, message })));
    }
    const { state, backend, assetDir, output, only, lines, plan, host = [] } = flags;
    const result = await collectSupport({
        description: inputs.length > 0 ? (await loadInputs(inputs, flags)).args : undefined,
        ...{ state, backend, assetDir, output, only, lines, plan },
        hosts: Object.fromEntries(
            host.map((pair) => pair.split(/=(.*)/s)).map(([name, address = ""]) => [name, address]),
        ),
        timeoutSeconds: flags.timeout,
        ssh: fleetOptions(flags),
        onNote: note,
    });
    for (const { what, reason } of result.gaps) note(`Missing: ${what}: ${reason}`.replace(/(?!\n)\p{Cc}/gu, " "));
    note(
        `The archive has ${count(result.files.length, "file")}. It names machines and addresses: look before you share it.`,
    );
    say(flags.json ? JSON.stringify(result, null, 2) : result.file);
}
