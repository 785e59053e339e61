import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { tool } from "../../support/tools";
import { type Lab, until } from "../harness";
import type { Traffic } from "./client";

/** Runs `work` while a client on the node goes through its local balancer. The names of its Secrets start with `prefix`. */
export async function underTraffic(lab: Lab, node, prefix, work): Promise<Traffic & { seconds: number }> {
    const pid = readFileSync(path.join(lab.folder, node, "pid"), "utf8").trim();
    const command = [process.execPath, "--import", "tsx", path.join(__dirname, "client.ts")];
    const options = ["https://127.0.0.1:7443", path.join(lab.assetDir, "auth/kubeconfig"), prefix];
    const client = spawn(tool("nsenter"), ["-t", pid, "-n", ...command, ...options], {
        stdio: ["pipe", "pipe", "inherit"],
    });
    const output = text(client.stdout);
    try {
        await until("the client's first write", () => lab.kubectl(["get", "secret", `${prefix}-0`]));
        const started = Date.now();
        await work();
        const seconds = (Date.now() - started) / 1000;
        client.stdin.end();
        return { seconds, ...JSON.parse(await output) };
    } finally {
        client.stdin.end();
    }
}
