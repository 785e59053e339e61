// Only the SDK's generated protocol is loaded. All of @pulumi/pulumi takes six times as long, on every update.
import { createRequire } from "node:module";
import type * as Grpc from "@grpc/grpc-js";
import type * as Empty from "google-protobuf/google/protobuf/empty_pb";
import type * as Struct from "google-protobuf/google/protobuf/struct_pb";

/** Finds the SDK's own dependencies, which a strict package manager does not show to us. */
const fromSdk = createRequire(require.resolve("@pulumi/pulumi/package.json"));

export const grpc = fromSdk("@grpc/grpc-js") as typeof Grpc;
export const empty = fromSdk("google-protobuf/google/protobuf/empty_pb.js") as typeof Empty;
export const struct = fromSdk("google-protobuf/google/protobuf/struct_pb.js") as typeof Struct;

/** The engine's own limit on messages. Every peer is on loopback, so a proxy in the environment is not for us. */
export const channelOptions = { "grpc.max_receive_message_length": 400 * 1024 * 1024, "grpc.enable_http_proxy": 0 };

export async function logWarnings(engineAddress: string, urn: string, messages: string[]): Promise<void> {
    const { EngineClient } = fromSdk("./proto/engine_grpc_pb") as typeof import("@pulumi/pulumi/proto/engine_grpc_pb");
    const { LogRequest, LogSeverity } = fromSdk("./proto/engine_pb") as typeof import("@pulumi/pulumi/proto/engine_pb");
    const engine = new EngineClient(engineAddress, grpc.credentials.createInsecure(), channelOptions);
    for (const message of messages) {
        const request = new LogRequest().setSeverity(LogSeverity.WARNING).setUrn(urn).setMessage(message);
        await new Promise((resolve) => engine.log(request, resolve));
    }
    engine.close();
}
