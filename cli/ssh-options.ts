import type { FleetOptions } from "../operations/ssh/fleet";

/** `--ssh-command` and `--ssh-arg`, as commander gives them. */
export interface SshFlags {
    sshCommand?: string;
    sshArg?: string[];
}

export function fleetOptions({ sshCommand, sshArg }: SshFlags): FleetOptions {
    return { sshCommand, sshArgs: sshArg, interactive: process.stdin.isTTY === true };
}
