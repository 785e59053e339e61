import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import path from "node:path";

export const pluginProgram = path.resolve(__dirname, "../stand-ins/kms-plugin.js");

/** Starts the test plugin, and gives the function that stops it. */
export async function startPlugin({ name, endpoint }): Promise<() => Promise<void>> {
    const socket = endpoint.slice("unix://".length);
    mkdirSync(path.dirname(socket), { recursive: true });
    const child = spawn(process.execPath, [pluginProgram, socket, name], { stdio: ["ignore", "pipe", "inherit"] });
    process.on("exit", () => child.kill());
    await once(child.stdout, "data");
    return async () => void (child.exitCode === null && child.kill() && (await once(child, "exit")));
}

/** Who encrypted the values of an answer of etcd, such as `kms:v2:vault`. Throws if one holds `plain`. */
export function encryptersIn(json: string, plain: string): string[] {
    const values = JSON.parse(json).kvs.map(({ value }) => Buffer.from(value, "base64").toString("latin1"));
    if (values.some((value) => value.includes(plain))) throw new Error("etcd holds a Secret in the clear.");
    return [...new Set<string>(values.map((value) => /^k8s:enc:(\w+:v\d:[^:]+):/.exec(value)?.[1] ?? "nobody"))].sort();
}

/** A static pod that mounts the folder of a plugin's socket. */
export function pluginPod({ name, endpoint }, container = {}, volumes: object[] = []) {
    const folder = path.dirname(endpoint.slice("unix://".length));
    const manifest = {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name: `kms-${name}`, namespace: "kube-system" },
        spec: {
            hostNetwork: true,
            containers: [{ name: "plugin", image: "registry.example.com/kms:1", ...container }],
            volumes: [{ name: "socket", hostPath: { path: folder, type: "DirectoryOrCreate" } }, ...volumes],
        },
    };
    return { roles: ["controller"], manifest: JSON.stringify(manifest) };
}
