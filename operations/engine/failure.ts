import type { StateFolder } from "../state";
import { StackLocked } from "../state/engine-locks";
import { recovery } from "../state/losses";

export const stopped = "The engine was stopped. Run the command again to finish.";

/** The engine's own remarks on a failure, which add nothing to its cause. */
const noise = /^(update|preview|destroy) (failed|cancell?ed)$|failed to run program|One or more errors occurred/;

/** The API's message also quotes all that Pulumi printed, which may be the state's secrets. */
function complaintsIn(message: string): string {
    const lines = [...message.matchAll(/^(?:error|panic): (.*)$/gm)].map(([, line]) => line);
    return [...new Set(lines)].join("\n");
}

/** One error for a failed command of Pulumi, with a remedy where the cause is a known one. */
export function explainFailure(message: string, diagnostics: string[], state: StateFolder): unknown {
    const complaints = complaintsIn(message);
    const text = diagnostics.filter((each) => !noise.test(each)).join("\n") || complaints || diagnostics.join("\n");
    const stateFault = (pattern: RegExp) =>
        pattern.test(complaints) || (pattern.test(text) && /snapshot|checkpoint/.test(text));
    if (stateFault(/stack is currently locked|stack .* already exists/)) return new StackLocked(state);
    if (stateFault(/incorrect passphrase/)) {
        return new Error(
            `The passphrase does not open the state in ${state.dir}. Nothing was changed. Set ` +
                `PULUMI_CONFIG_PASSPHRASE to the right one, or unset it if that is stored in ${state.passphraseFile}.`,
        );
    }
    if (stateFault(/no space left on device|disk quota exceeded|file too large/)) {
        return state.diskError({ code: "ENOSPC" });
    }
    if (stateFault(/integrity|failed to decrypt|decrypting|authentication failed|illegal base64|cannot unmarshal/)) {
        state.reporter.note(text);
        return new Error(`${state.checkpointFile} is damaged. ${recovery(state)}`);
    }
    const ending = /Command failed with (exit code \d+|E[A-Z]+)/.exec(message)?.[1];
    return new Error(text || (ending ? `Pulumi failed with ${ending}, and gave no reason.` : stopped));
}
