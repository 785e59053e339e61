import type { BackendState } from "../state/backend";
import { BackendLocked } from "../state/backend-locks";
import { StackLocked } from "../state/engine-locks";
import { recovery } from "../state/losses";
import type { State } from "../state/open";

export const stopped = "The engine was stopped. Run the command again to finish.";

/** The engine's own remarks on a failure, which add nothing to its cause. */
const noise = /^(update|preview|destroy) (failed|cancell?ed)$|failed to run program|One or more errors occurred/;

const damage = /integrity|failed to decrypt|decrypting|illegal base64|cannot unmarshal/;

/** The API's message also quotes all that Pulumi printed, which may be the state's secrets. */
function complaintsIn(message: string): string {
    // The AWS SDK gives the cause on lines of its own.
    const lines = [...message.matchAll(/^(?:error|panic): (.*(?:\n(?:caused by|\tstatus code): .*)*)/gm)];
    return [...new Set(lines.map(([, line = ""]) => line.replace(/\n\t?/g, "; ")))].join("\n");
}

export class WrongPassphrase extends Error {}

const credentials: Record<string, string> = {
    s3: "the AWS credentials and region (AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; AWS_REGION)",
    gs: "the Google credentials (GOOGLE_APPLICATION_CREDENTIALS)",
    azblob: "the Azure credentials (AZURE_STORAGE_ACCOUNT, with AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN)",
    file: "the folder's permissions",
    postgres: "the user and the password",
};

export function unusableBackend({ url }: BackendState, reason: string): Error {
    const check = credentials[url.scheme] ?? "PULUMI_ACCESS_TOKEN";
    return new Error(`The backend ${url.shown} cannot be used: ${reason}\nCheck the URL, the network, and ${check}.`);
}

/** What Pulumi says when a backend refuses it or has gone. */
const backendFault = /\bblob \(|\(code=\w+\)|^\[\d{3}\] /m;

/**
 * One error for a failed command of Pulumi, with a remedy where the cause is a known one. `pulumi` is the program's
 * path. A command that `onlyReads` the state has nothing else to fail on.
 */
export function explainFailure(raw: string, diagnostics: string[], state: State, pulumi: string, onlyReads = false) {
    const message = state.kind === "backend" ? state.url.hide(raw) : raw;
    const complaints = complaintsIn(message);
    const text = diagnostics.filter((each) => !noise.test(each)).join("\n") || complaints || diagnostics.join("\n");
    const stateFault = (pattern: RegExp) =>
        pattern.test(complaints) || (pattern.test(text) && /snapshot|checkpoint/.test(text));
    const ending = /Command failed with (exit code \d+|E[A-Z]+)/.exec(message)?.[1];
    const unexplained = new Error(text || (ending ? `Pulumi failed with ${ending}, and gave no reason.` : stopped));

    if (state.kind === "backend") {
        if (stateFault(/stack is currently locked|stack .* already exists|Another update is currently in progress/)) {
            return new BackendLocked(state, message, pulumi);
        }
        if (stateFault(/incorrect passphrase/)) {
            return new WrongPassphrase(
                `The passphrase does not open the state in ${state.place}. Nothing was changed. Set the one that ` +
                    "its other users have, and check that --backend is this cluster's.",
            );
        }
        if (stateFault(damage) || stateFault(/could not unmarshal|JSON input|invalid character/)) {
            return new Error(`The state in ${state.place} is damaged: ${text}\nRestore it from your backup.`);
        }
        return text && (onlyReads || backendFault.test(text)) ? unusableBackend(state, text) : unexplained;
    }
    if (stateFault(/stack is currently locked|stack .* already exists/)) return new StackLocked(state);
    if (stateFault(/incorrect passphrase/)) {
        return new WrongPassphrase(
            `The passphrase does not open the state in ${state.dir}. Nothing was changed. Set ` +
                `PULUMI_CONFIG_PASSPHRASE to the right one, or unset it if that is stored in ${state.passphraseFile}.`,
        );
    }
    if (stateFault(/no space left on device|disk quota exceeded|file too large/)) {
        return state.diskError({ code: "ENOSPC" });
    }
    if (stateFault(damage) || stateFault(/authentication failed/)) {
        state.reporter.note(text);
        return new Error(`${state.checkpointFile} is damaged. ${recovery(state)}`);
    }
    return unexplained;
}
