// A resource plugin from plain functions on plain values. It does not accept secrets, so the engine hands it plain
// values and marks its outputs again.
const { PluginInfo } = require("@pulumi/pulumi/proto/plugin_pb");
const { ResourceProviderService } = require("@pulumi/pulumi/proto/provider_grpc_pb");
const pb = require("@pulumi/pulumi/proto/provider_pb");
const { Empty } = require("google-protobuf/google/protobuf/empty_pb");
const { Struct } = require("google-protobuf/google/protobuf/struct_pb");
const { serve, unary } = require("./plugin");

/** How the engine spells a value that a preview does not know. */
const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

const secretMark = "4dabf18193072939515e22adb298388d";

/** The configuration comes before the plugin has declined secrets, so its own are still wrapped. */
function plain(struct) {
    const entries = Object.entries(struct?.toJavaScript() ?? {});
    return Object.fromEntries(entries.map(([key, item]) => [key, item?.[secretMark] ? item.value : item]));
}

/** Without a `change`, the engine compares the inputs itself. */
function diffResponse(change) {
    const response = new pb.DiffResponse();
    if (!change) return response;
    const { DIFF_SOME, DIFF_NONE } = pb.DiffResponse.DiffChanges;
    return response
        .setChanges(change.changed.length > 0 ? DIFF_SOME : DIFF_NONE)
        .setDiffsList(change.changed)
        .setReplacesList(change.replaces)
        .setDeletebeforereplace(change.deleteFirst ?? false);
}

function serveProvider(standIn) {
    const echo = (request) => new pb.CheckResponse().setInputs(request.getNews());
    const methods = {
        getPluginInfo: () => new PluginInfo().setVersion(standIn.version),
        cancel: () => new Empty(),
        checkConfig: echo,
        check: echo,
        diffConfig: (request) => diffResponse(standIn.diffConfig?.(plain(request.getOlds()), plain(request.getNews()))),
        diff: (request) => diffResponse(standIn.diff?.(plain(request.getOldInputs()), plain(request.getNews()))),
        async configure(request) {
            await standIn.configure?.(plain(request.getArgs()));
            return new pb.ConfigureResponse();
        },
        async create(request) {
            const outputs = await standIn.create(plain(request.getProperties()));
            return new pb.CreateResponse().setId(crypto.randomUUID()).setProperties(Struct.fromJavaScript(outputs));
        },
        async update(request) {
            const outputs = await standIn.update(plain(request.getNews()));
            return new pb.UpdateResponse().setProperties(Struct.fromJavaScript(outputs));
        },
        async delete(request) {
            await standIn.delete(plain(request.getProperties()));
            return new Empty();
        },
    };
    serve(
        ResourceProviderService,
        Object.fromEntries(Object.entries(methods).map(([name, run]) => [name, unary(run)])),
    );
}

module.exports = { serveProvider, unknown };
