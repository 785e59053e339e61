// Stand-ins for SSH connections. Only visits that change nothing are run, by this machine's bash.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import type { Machine } from "../../operations/reset/relay";

const harmless = ["relay", "print_record"];

export const entryOf = (script: string) => /\n(\w+).* <\/dev\/null\nexit\n}\n$/.exec(script)?.[1] ?? "";

/** Every other visit is only named to `onChange`, which may throw to make it fail. */
export function localMachine(onChange: (entry: string) => unknown = () => undefined): Machine {
    return {
        async script(script) {
            if (!harmless.includes(entryOf(script))) {
                try {
                    await onChange(entryOf(script));
                    return { status: 0, stdout: "", stderr: "" };
                } catch (error) {
                    return { status: 1, stdout: "", stderr: (error as Error).message };
                }
            }
            const bash = spawn("bash", ["-s"]);
            bash.stdin.end(script);
            const [stdout, stderr, [status]] = await Promise.all([
                text(bash.stdout),
                text(bash.stderr),
                once(bash, "close"),
            ]);
            return { status, stdout, stderr };
        },
    };
}
