import { spawn } from "node:child_process";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export interface RunOptions {
    /** Its standard input. */
    input?: string | Buffer;
    /** Added to the environment. A node's programs start with a clean one. */
    env?: Record<string, string>;
    cwd?: string;
    /** Default: 600. */
    timeoutSeconds?: number;
}

export interface Outcome {
    /** 128 if a signal ended it. */
    status: number;
    stdout: string;
    stderr: string;
}

export const shellScript = (name: string) => path.join(__dirname, "shell", `${name}.sh`);

/** Runs a program to its end, whatever its exit status. */
export function attempt([program = "", ...args]: string[], options: RunOptions = {}): Promise<Outcome> {
    const { input, env, cwd, timeoutSeconds = 600 } = options;
    return new Promise((resolve, reject) => {
        const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
        const output = { stdout: "", stderr: "" };
        const timer = setTimeout(() => {
            child.kill("SIGKILL");
            // What it started may live on, and hold these open.
            child.stdout.destroy();
            child.stderr.destroy();
            output.stderr += `\nended after ${timeoutSeconds} s`;
        }, timeoutSeconds * 1000).unref();
        child.stdout.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
        child.stderr.setEncoding("utf8").on("data", (text: string) => (output.stderr += text));
        // A program may exit without reading its input.
        child.stdin.on("error", () => {}).end(input);
        child.on("error", reject).on("close", (status) => {
            clearTimeout(timer);
            resolve({ status: status ?? 128, ...output });
        });
    });
}

/** The trimmed output of a program that succeeded. Any other outcome throws. */
export function succeeded(what: string, { status, stdout, stderr }: Outcome): string {
    if (status === 0) return stdout.trim();
    throw new Error(`${what.slice(0, 300)} exited with ${status}:\n${`${stdout}\n${stderr}`.trim().slice(-4000)}`);
}

export async function run(command: string[], options?: RunOptions): Promise<string> {
    return succeeded(command.join(" "), await attempt(command, options));
}

/** Tries until `probe` neither throws nor gives something falsy. */
export async function until<T>(
    what: string,
    probe: () => T | Promise<T>,
    { seconds = 180, everyMs = 1000 } = {},
): Promise<NonNullable<T>> {
    const deadline = Date.now() + seconds * 1000;
    for (;;) {
        let reason = "";
        try {
            const result = await probe();
            if (result) return result;
        } catch (error) {
            reason = `: ${(error as Error).message}`;
        }
        if (Date.now() > deadline) throw new Error(`Waited ${seconds} s for ${what}${reason}`);
        await sleep(everyMs);
    }
}
