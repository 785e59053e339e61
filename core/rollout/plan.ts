import { shellQuote } from "../shell";
import type { Settings } from "../settings/types";

/** A founder and the id of its machine, as `name=id`. A node's name holds no `=`. */
export function machineEntry(name: string, id: string): string {
    return `${name}=${id}`;
}

/**
 * The founders whose first boots run together, since none has a quorum alone: those that the rollout began with, or
 * all of them once none of its first machines is left. Any other controller joins a running cluster, in its turn.
 */
export function bootingTogether(first: string[], current: string[]): string[] {
    const nameOf = (entry: string) => entry.slice(0, entry.indexOf("="));
    const survives = current.some((entry) => first.includes(entry));
    return (survives ? first : current).map(nameOf);
}

/** Reads its input to the end, because the provider fails a command whose input it cannot finish writing. */
export const doNothing = "cat >/dev/null";

/** What a first boot prints last when it has run the script. */
export const bootedLine = "cluster-bootstrap: first boot done";

// A failed command is quoted in its error, so the script, which holds keys, goes on standard input.
function asRoot(sudo: boolean, command: string): string {
    return sudo ? `sudo -n ${command}` : command;
}

export function runScript(sudo: boolean): string {
    return asRoot(sudo, "bash -s");
}

/** Runs the script only where none has ever finished, so that running controllers are never changed together. */
export function runFirstBoot(sudo: boolean, settings: Settings): string {
    const record = shellQuote(`${settings.paths.work}/record`);
    const program = `if [ -e ${record} ]; then ${doNothing}; else bash -s && echo ${bootedLine}; fi`;
    return asRoot(sudo, `bash -c ${shellQuote(program)}`);
}
