import fs from "node:fs";
import path from "node:path";
import { withWorkers } from "../tests/support/clusters";
import { commandFile } from "../tests/support/command";
import { scratchFolder } from "../tests/support/folders";
import { tool } from "../tests/support/tools";
import { timed, type Run, type RunOptions } from "./measure";

/** A folder with a description of three controllers and some workers. */
export function clusterFolder(workers: number): string {
    const dir = scratchFolder();
    const description = { ...withWorkers(workers), pools: {}, enableAggregation: true };
    // JSON is also YAML, and the name makes the command read it as that.
    for (const file of ["cluster.json", "cluster.yaml"])
        fs.writeFileSync(path.join(dir, file), JSON.stringify(description));
    return dir;
}

let home: string | undefined;

export function pulumiEnvironment(): NodeJS.ProcessEnv {
    return {
        ...process.env,
        PATH: [path.dirname(tool("pulumi")), process.env.PATH].join(path.delimiter),
        PULUMI_HOME: (home ??= scratchFolder()),
        PULUMI_CONFIG_PASSPHRASE: "bench",
        PULUMI_SKIP_UPDATE_CHECK: "true",
    };
}

export function command(cwd: string, args: string[], options: RunOptions = {}): Promise<Run> {
    return timed(process.execPath, [commandFile, ...args], { cwd, ...options });
}

export function script(cwd: string, name: string, args: string[], options: RunOptions = {}): Promise<Run> {
    return timed(process.execPath, [path.join(__dirname, name), ...args], { cwd, ...options });
}
