// `pulumi stack export`, run directly: the Automation API has no time limit, and cannot stop this command.
import { execFile, type ExecFileException } from "node:child_process";
import { promisify } from "node:util";
import { withPrivateFolder } from "../../storage/private-folder";
import { type Exported, parse } from "../state/checkpoint";
import { stackName } from "../state/layout";
import type { State } from "../state/open";
import { explainFailure, unusableBackend } from "./failure";
import { stateVariables, writeProject } from "./project";
import { findPulumi } from "./pulumi-program";
import { withSurroundings } from "./surroundings";

/** The stack with its secrets in the clear, or undefined if there is none. Without `seconds`, it has no limit. */
export async function exportStack(state: State, passphrase: string, seconds = 0): Promise<Exported | undefined> {
    const pulumi = await findPulumi(state.reporter);
    const run = (cwd: string) => {
        writeProject(cwd);
        const args = ["stack", "export", "--show-secrets", "--stack", stackName, "--non-interactive"];
        const env = { ...process.env, ...stateVariables(state, passphrase) };
        const timeout = seconds * 1000;
        return promisify(execFile)(pulumi, args, { cwd, env, timeout, killSignal: "SIGKILL", maxBuffer: Infinity });
    };
    let text;
    try {
        text = (await withPrivateFolder((dir) => withSurroundings(pulumi, dir, () => run(dir)))).stdout;
    } catch (error) {
        const { stderr, killed, code } = error as ExecFileException;
        if (stderr === undefined) throw error;
        if (/^error: no stack named .* found/m.test(stderr)) return undefined;
        if (killed && state.kind === "backend") throw unusableBackend(state, `no answer in ${seconds} seconds`);
        const ending = typeof code === "number" ? `exit code ${code}` : code;
        throw explainFailure(`Command failed with ${ending}\n${stderr}`, [], state, pulumi, true);
    }
    // The error of `JSON.parse` would quote the text.
    const exported = parse<Exported>(text);
    if (!exported) throw new Error(`Pulumi's export of the state in ${state.place} is not JSON.`);
    return exported as Exported;
}
