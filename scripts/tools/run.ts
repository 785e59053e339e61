import { spawnSync, type SpawnSyncOptions } from "node:child_process";

/** Runs a program quietly and returns its output. A failure throws, with the last lines that it printed. */
export function run(program: string, args: string[], options: SpawnSyncOptions = {}): string {
    const result = spawnSync(program, args, { maxBuffer: 1 << 28, ...options, encoding: "utf8" });
    if (result.error) throw new Error(`${program}: ${result.error.message}`);
    if (result.status !== 0) {
        const said = (result.stderr.trim() || result.stdout.trim()).split("\n").slice(-8).join("\n");
        throw new Error(`${program} failed: ${said}`);
    }
    return result.stdout;
}
