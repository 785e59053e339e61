import { randomBytes } from "node:crypto";
import fs from "node:fs";
import type { StateFolder } from ".";
import { slipIn } from "../path-slips";
import { messageOf } from "../words";
import { readIfPresent } from "./checkpoint";
import type { StateLayout } from "./layout";

/** It tells a passphrase of ours from the user's, even when all else in the folder is lost. */
const mark = "made-by-cluster-bootstrap-";

export function hasMadePassphrase({ passphraseFile }: StateLayout): boolean {
    return new RegExp(`^${mark}[\\w-]{43}\\s*$`).test(readIfPresent(passphraseFile) ?? "");
}

function readNamedFile(file: string): string {
    let reason;
    try {
        const text = readIfPresent(file);
        if (text !== undefined) return text;
        reason = `which does not exist.${slipIn(file) ? ` That path ${slipIn(file)}.` : ""}`;
    } catch (error) {
        reason = `which cannot be read: ${messageOf(error)}`;
    }
    throw new Error(`PULUMI_CONFIG_PASSPHRASE_FILE names ${file}, ${reason}`);
}

function fromEnvironment(): string | undefined {
    const { PULUMI_CONFIG_PASSPHRASE: given, PULUMI_CONFIG_PASSPHRASE_FILE: file } = process.env;
    return given ?? (file ? readNamedFile(file).trim() : undefined);
}

function findPassphrase(state: StateFolder): string | undefined {
    const stored = () => readIfPresent(state.passphraseFile) ?? readIfPresent(state.newPassphraseFile);
    return fromEnvironment() ?? stored()?.trim();
}

export function storedPassphraseHint({ passphraseFile }: StateLayout): string {
    return fs.existsSync(passphraseFile) ? ` The state folder's is in ${passphraseFile}.` : "";
}

/** The passphrase of a backend. One that was made or stored on this computer would lock everyone else out. */
export function sharedPassphrase(folder: StateLayout): string {
    const found = fromEnvironment();
    if (found?.trim()) return found;
    throw new Error(
        `--backend needs the passphrase that encrypts the state, and ${found === undefined ? "none is set" : "it is empty"}. ` +
            "Set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE, to the same one on every computer." +
            storedPassphraseHint(folder),
    );
}

/** The environment's passphrase, else the stored one, else a new one if nothing is encrypted yet. */
export function passphraseOf(state: StateFolder): string {
    const found = findPassphrase(state);
    if (found?.trim() === "" && state.salt === undefined) {
        state.reporter.warn([
            `The passphrase is empty, so whoever can read ${state.dir} can read the keys. For a real cluster, destroy ` +
                "this state, and check PULUMI_CONFIG_PASSPHRASE and the passphrase file.",
        ]);
    }
    if (found !== undefined) return found;
    if (state.salt !== undefined) {
        throw new Error(
            `The state in ${state.dir} is encrypted, and there is no passphrase. Nothing was changed. ` +
                `Set PULUMI_CONFIG_PASSPHRASE, or put ${state.passphraseFile} back.`,
        );
    }
    const made = mark + randomBytes(32).toString("base64url");
    state.write(state.newPassphraseFile, `${made}\n`);
    return made;
}

/** Gives a new passphrase its lasting name. Making the stack needs it, but without a stack that name means a loss. */
export function keepPassphrase(state: StateFolder, passphrase: string): void {
    if (readIfPresent(state.newPassphraseFile)?.trim() !== passphrase) return;
    fs.renameSync(state.newPassphraseFile, state.passphraseFile);
    state.reporter.note(
        `Made a passphrase for the state and stored it in ${state.passphraseFile} (mode 0600). Keep it safe.`,
    );
}
