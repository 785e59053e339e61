// A visit is a script that an operation sends to a machine, and that leaves nothing of itself there.
import { agentFiles, visitFiles } from "../node/agent.generated";
import { assignments, shellQuote, type Variables } from "../shell";

/** A file of agent/visits/, or of agent/. */
export type VisitModule = keyof typeof visitFiles | Exclude<keyof typeof agentFiles, "run">;

const texts: Record<VisitModule, string> = { ...agentFiles, ...visitFiles };

/**
 * For `bash -s`: runs `command`, a function of the modules with its arguments. A later module's function replaces an
 * earlier one's. Bash reads the braces whole, so a script that arrives cut short does nothing.
 */
export function visitScript(modules: VisitModule[], variables: Variables, ...command: string[]): string {
    return [
        "{",
        "set -uo pipefail",
        "export LC_ALL=C PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin",
        assignments(variables),
        ...modules.map((name) => texts[name]),
        `${command.map(shellQuote).join(" ")} </dev/null`,
        "exit",
        "}\n",
    ].join("\n");
}
