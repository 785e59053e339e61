import { spawn } from "node:child_process";
import path from "node:path";
import { createInterface } from "node:readline";
import type { sendUnaryData } from "@grpc/grpc-js";
import { ResourceProviderClient } from "@pulumi/pulumi/proto/provider_grpc_pb";
import type { ConstructRequest, ConstructResponse } from "@pulumi/pulumi/proto/provider_pb";
import { channelOptions, grpc } from "./protocol";

/**
 * Has the SDK's own provider host build a component. The host can only be had with a port and a process of its own.
 * It fails every call under way on any unhandled error, so each component gets one to itself.
 */
export function constructInChild(
    engineAddress: string,
    request: ConstructRequest,
    callback: sendUnaryData<ConstructResponse>,
): void {
    const script = path.join(__dirname, "construct-host.js");
    const host = spawn(process.execPath, [script, engineAddress], { stdio: ["pipe", "pipe", "inherit"] });
    const failed = () => callback({ code: grpc.status.INTERNAL, details: "The component's host did not start." });
    host.once("exit", failed);
    createInterface(host.stdout).once("line", (port) => {
        host.off("exit", failed);
        const credentials = grpc.credentials.createInsecure();
        const client = new ResourceProviderClient(`127.0.0.1:${port}`, credentials, channelOptions);
        client.construct(request, (error, response) => {
            client.close();
            host.stdin.end();
            callback(error, response);
        });
    });
}
