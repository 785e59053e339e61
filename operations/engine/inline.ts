import type { PulumiCommand, PulumiFn } from "@pulumi/pulumi/automation";
import { deferClosureSupport } from "../../provider/lean-sdk";
import type { Engine, RunOptions, RunResult } from ".";
import { openRelay } from "./relay";
import { stackName } from "../state/layout";

/**
 * Runs `up` or `preview` on an inline program of the Automation API.
 *
 * Left to itself, that API loads, then starts `pulumi` six times in turn, and each start takes as long as a whole
 * `check`. So the engine is started once, first, and gets ready while the SDK loads. The API only hosts the program.
 */
export async function runInline(...run: Parameters<typeof attempt>): Promise<RunResult> {
    const result = await attempt(...run);
    // The engine waits 20 seconds for the program, which an overloaded machine can miss. By now the SDK has loaded.
    const neverMet =
        !result.ok && /reading server preface|waiting for server preface/.test(result.stdout + result.stderr);
    return neverMet ? attempt(...run) : result;
}

async function attempt(
    engine: Engine,
    args: ["up" | "preview", ...string[]],
    loadProgram: () => PulumiFn,
    options: RunOptions,
): Promise<RunResult> {
    const relay = await openRelay();
    const finished = engine.run([...args, `--client=127.0.0.1:${relay.port}`, "--exec-kind=auto.inline"], options);
    try {
        deferClosureSupport();
        /* eslint-disable-next-line @typescript-eslint/no-require-imports */
        const automation = require("@pulumi/pulumi/automation") as typeof import("@pulumi/pulumi/automation");
        const program = loadProgram();
        const run = async (asked: string[]) => {
            const client = asked.find((arg) => arg.startsWith("--client="));
            // Selecting the stack is needless, and we read its outputs from the checkpoint.
            if (client === undefined) return { stdout: asked.includes("history") ? "[]" : "{}", stderr: "", code: 0 };
            relay.forwardTo(Number(client.split(":").pop()));
            if (!(await finished).ok) throw new Error("The engine failed.");
            return { stdout: "", stderr: "", code: 0 };
        };
        const pulumiCommand = { command: "pulumi", version: null, run } as unknown as PulumiCommand;
        const workspace = await automation.LocalWorkspace.create({ workDir: engine.workDir, pulumiCommand, program });
        // The engine tells the program whether this is a preview, so `up` hosts both.
        await (await automation.Stack.select(stackName, workspace)).up();
    } catch (error) {
        relay.close();
        const result = await finished;
        if (result.ok || (error as Error).message !== "The engine failed.") throw error;
    } finally {
        relay.close();
    }
    return finished;
}
