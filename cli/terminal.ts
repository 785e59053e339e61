import { formatProblem, type Problem } from "../core/problems";
import type { Reporter } from "../operations/reporter";
import { messageOf } from "../operations/words";
import { pointerFor } from "./troubleshooting";

/** Results go to standard output. Progress, warnings and errors go to standard error. */
export function say(text: string): void {
    process.stdout.write(`${text}\n`);
}

export function note(text: string): void {
    process.stderr.write(`${text}\n`);
}

export function warn(warnings: (Problem | string)[]): void {
    for (const warning of warnings) note(`warning: ${typeof warning === "string" ? warning : formatProblem(warning)}`);
}

export const terminal: Reporter = { note, warn };

export function reportFailure(error: unknown): void {
    const isBug = error instanceof TypeError || error instanceof ReferenceError;
    note(`error: ${isBug ? error.stack : messageOf(error)}`);
    if (!isBug) pointToManual(messageOf(error));
    process.exitCode = 1;
}

export function pointToManual(message: string): void {
    const pointer = pointerFor(message);
    if (pointer) note(pointer);
}

/** Fails early, before any work that only a "yes" could make use of. */
export function requireTerminal(command: string): void {
    if (!process.stdin.isTTY) {
        throw new Error(`${command} asks before it changes anything, but there is no terminal. Add --yes to go ahead.`);
    }
}

/** Returns only if the answer is yes. */
export async function confirm(question: string): Promise<void> {
    const { createInterface } = await import("node:readline");
    const lines = createInterface({ input: process.stdin, output: process.stderr });
    const answer = await new Promise<string>((resolve) => {
        lines.once("close", () => resolve(""));
        lines.question(`${question} [y/N] `, resolve);
    });
    lines.close();
    if (!/^y(es)?$/i.test(answer.trim())) throw new Error("Cancelled. Nothing was changed.");
}

// A reader that has seen enough, such as `head`, is no fault, and must not stop an update halfway.
for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
        if (error.code !== "EPIPE") process.exitCode = 1;
    });
}
