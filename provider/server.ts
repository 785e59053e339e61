import { readFileSync } from "node:fs";
import path from "node:path";
import type { handleUnaryCall } from "@grpc/grpc-js";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { type IResourceProviderServer, ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as messages from "@pulumi/pulumi/proto/provider_pb";
import { types } from "../components/types";
import { constructInChild } from "./construct-client";
import { applyKeys, checkedInputs, diffKeys, type KeysOutputs } from "./keys";
import { channelOptions, empty, grpc, logWarnings, struct } from "./protocol";
import { applyRevisions, diffRevisions } from "./revisions";

type Struct = InstanceType<typeof struct.Struct>;

const readPackageFile = (file: string) => readFileSync(path.join(__dirname, "../..", file), "utf8");
const decode = <T>(value: Struct | undefined) => value?.toJavaScript() as T;
const encode = (value: object) =>
    struct.Struct.fromJavaScript(value as Parameters<typeof struct.Struct.fromJavaScript>[0]);

const isOfType = (request: { getUrn(): string }, type: string) =>
    request.getUrn().split("::")[2]?.split("$").at(-1) === type;

function apply(request: messages.CreateRequest | messages.UpdateRequest, inputs?: Struct, state?: Struct) {
    return isOfType(request, types.revisions)
        ? applyRevisions(decode(inputs), request.getPreview(), decode(state))
        : applyKeys(decode(inputs), request.getPreview(), decode(state));
}

function unary<In, Out>(handle: (request: In) => Out | Promise<Out>): handleUnaryCall<In, Out> {
    return async ({ request }, callback) => {
        try {
            callback(null, await handle(request));
        } catch (error) {
            callback({ code: grpc.status.UNKNOWN, details: error instanceof Error ? error.message : String(error) });
        }
    };
}

async function diff(request: messages.DiffRequest, engineAddress: string): Promise<messages.DiffResponse> {
    const { changes, warnings } = isOfType(request, types.revisions)
        ? { changes: diffRevisions(decode(request.getNews()), decode(request.getOlds())), warnings: [] }
        : diffKeys(decode(request.getOldInputs()), decode(request.getNews()), decode(request.getOlds()));
    if (warnings.length > 0) await logWarnings(engineAddress, request.getUrn(), warnings);

    const { DIFF_SOME, DIFF_NONE } = messages.DiffResponse.DiffChanges;
    const response = new messages.DiffResponse()
        .setChanges(changes.length > 0 ? DIFF_SOME : DIFF_NONE)
        .setDiffsList([...new Set(changes.map(({ path: [input] }) => input))])
        .setHasdetaileddiff(true);
    for (const {
        path: [input, key],
        kind,
    } of changes) {
        const change = new messages.PropertyDiff().setKind(messages.PropertyDiff.Kind[kind]).setInputdiff(true);
        response.getDetaileddiffMap().set(key === undefined ? input : `${input}[${JSON.stringify(key)}]`, change);
    }
    return response;
}

function handlers(engineAddress: string): Partial<IResourceProviderServer> {
    return {
        getPluginInfo: unary(() => new PluginInfo().setVersion(JSON.parse(readPackageFile("package.json")).version)),
        getSchema: unary(() => new messages.GetSchemaResponse().setSchema(readPackageFile("provider/schema.json"))),
        attach: unary((request) => {
            engineAddress = request.getAddress();
            return new empty.Empty();
        }),
        configure: unary(() =>
            new messages.ConfigureResponse()
                .setAcceptsecrets(true)
                .setAcceptresources(true)
                .setAcceptoutputs(true)
                .setSupportspreview(true),
        ),
        // The provider has no configuration, and a new version must not replace it, and the keys with it.
        diffConfig: unary(() => new messages.DiffResponse().setChanges(messages.DiffResponse.DiffChanges.DIFF_NONE)),
        check: unary((request) => {
            if (isOfType(request, types.revisions)) return new messages.CheckResponse().setInputs(request.getNews());
            if (!isOfType(request, types.keys)) throw new Error(`${request.getUrn()} has an unknown type.`);
            const inputs = checkedInputs(decode(request.getOlds()), decode(request.getNews()));
            return new messages.CheckResponse().setInputs(encode(inputs));
        }),
        diff: unary((request) => diff(request, engineAddress)),
        create: unary(async (request) => {
            const outputs = await apply(request, request.getProperties());
            return new messages.CreateResponse()
                .setId(request.getPreview() ? "" : isOfType(request, types.keys) ? "keys" : "revisions")
                .setProperties(encode(outputs));
        }),
        update: unary(async (request) => {
            const outputs = await apply(request, request.getNews(), request.getOlds());
            return new messages.UpdateResponse().setProperties(encode(outputs));
        }),
        // State is the keys' only home, so there is nothing to read and nothing to delete.
        read: unary((request) => {
            if (
                !isOfType(request, types.revisions) &&
                !decode<KeysOutputs | undefined>(request.getProperties())?.store
            ) {
                throw new Error("Keys cannot be imported. Give them in pki.existing.");
            }
            return new messages.ReadResponse()
                .setId(request.getId())
                .setProperties(request.getProperties())
                .setInputs(request.getInputs());
        }),
        delete: unary(() => new empty.Empty()),
        cancel: unary(() => new empty.Empty()),
        construct: ({ request }, callback) => constructInChild(engineAddress, request, callback),
    };
}

/** Serves the package's plugin. `args` are the engine's: its address, among flags for logging and tracing. */
export function serve(args: string[]): void {
    const engineAddress = args.findLast((arg, at) => /^[^-/].*:\d+$/.test(arg) && args[at - 1] !== "--tracing") ?? "";
    const server = new grpc.Server(channelOptions);
    server.addService(ResourceProviderService, handlers(engineAddress) as Parameters<typeof server.addService>[1]);
    server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
        if (error) throw error;
        process.stdout.write(`${port}\n`);
    });
}
