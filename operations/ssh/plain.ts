import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { Login } from "../../core/access";
import type { Reporter } from "../reporter";
import { shellWord } from "../words";
import { keepAlive } from "./connection";

export interface SshOptions {
    user?: string;
    /** Run by the shell, as `GIT_SSH_COMMAND` is. */
    sshCommand: string;
    sshArg?: string[];
    sudo: boolean;
}

/** Its login counts where the options and their arguments for ssh say nothing. */
export interface Host extends Omit<Login, "host"> {
    name: string;
    address: string;
}

/** Runs a program as root on a host, showing its output under the host's name. Resolves to its exit code. */
export function runOverSsh(
    host: Host,
    options: SshOptions,
    reporter: Pick<Reporter, "note">,
    program: string[],
    input?: Readable,
): Promise<number> {
    const { user = host.user } = options;
    const sudo = options.sudo && user !== "root" ? ["sudo", "-n"] : [];
    // Of two -o ssh takes the first, whereas a second -J is an error.
    const route = Object.entries({ Port: host.port, ProxyJump: host.bastion }).flatMap(([name, value]) =>
        value === undefined ? [] : ["-o", `${name}=${value}`],
    );
    const login = [...route, ...(user === undefined ? [] : ["-l", user])];
    // ssh joins its arguments and gives them to the remote shell, so they are quoted for that one.
    const command = [...sudo, ...program].map(shellWord).join(" ");
    const args = [...(options.sshArg ?? []), ...keepAlive, ...login, host.address, command];
    const child = spawn("sh", ["-c", `${options.sshCommand} "$@"`, "ssh", ...args]);
    for (const stream of [child.stdout, child.stderr]) {
        createInterface({ input: stream }).on("line", (line) => reporter.note(`[${host.name}] ${line}`));
    }
    // A program that stops reading tells why through its exit code.
    child.stdin.on("error", () => undefined);
    if (input) input.on("error", () => child.kill()).pipe(child.stdin);
    else child.stdin.end();
    return new Promise((resolve, reject) => child.once("error", reject).once("close", (code) => resolve(code ?? 255)));
}
