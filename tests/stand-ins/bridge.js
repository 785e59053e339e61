// Stands in for Pulumi's tls and random plugins, which wrap Terraform's providers, by handing each resource to those.
const { isDeepStrictEqual } = require("node:util");
const { Empty } = require("google-protobuf/google/protobuf/empty_pb");
const { Struct } = require("google-protobuf/google/protobuf/struct_pb");
const { PluginInfo } = require("@pulumi/pulumi/proto/plugin_pb");
const { ResourceProviderService } = require("@pulumi/pulumi/proto/provider_grpc_pb");
const messages = require("@pulumi/pulumi/proto/provider_pb");
const { serve, unary } = require("./plugin");
const tofu = require("./tofu");

const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const hour = 3_600_000;
const snake = (name) => name.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase();
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const renamed = (object, rename) =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [rename(key), value]));

function resourceOf(provider, urn, inputs, instance) {
    const type = `${provider}_${snake(urn.split("::")[2].split(":").at(-1)).replace(`${provider}_`, "")}`;
    const config = renamed(inputs, snake);
    if (config.subject) config.subject = renamed(config.subject, snake);
    return { type, config, instance };
}

// The engine marks as secret the outputs that the SDK names and those whose input is secret. So that no other holds a
// key, the state is kept as these attributes alone, as the official plugins keep it.
function outputsOf({ attributes, schema_version }) {
    return { ...renamed(attributes, camel), __meta: JSON.stringify({ schema_version }) };
}

function instanceOf({ __meta = '{"schema_version":0}', ...outputs }) {
    // What the official plugins add.
    delete outputs.__pulumi_raw_state_delta;
    const attributes = renamed(outputs, snake);
    // The provider's clock cannot be moved, so the certificate's end is brought forward by as much.
    const ahead = Number(process.env.CLOCK_AHEAD_HOURS ?? 0) * hour;
    if (attributes.validity_end_time && ahead) {
        attributes.validity_end_time = new Date(Date.parse(attributes.validity_end_time) - ahead).toISOString();
    }
    return { ...JSON.parse(__meta), attributes };
}

async function diff(provider, request) {
    const [olds, news] = [request.getOldInputs().toJavaScript(), request.getNews().toJavaScript()];
    const instance = instanceOf(request.getOlds().toJavaScript());
    const changed = Object.keys({ ...olds, ...news }).filter((key) => !isDeepStrictEqual(olds[key], news[key]));
    const { validity_end_time: end, early_renewal_hours: window } = instance.attributes;
    const nearItsEnd = end && Date.parse(end) - Date.now() < (window + 1) * hour;

    // The engine asks for one diff at a time, so OpenTofu is spared the two cases whose answer is certain.
    let action = "noop";
    if (JSON.stringify(news).includes(unknown)) action = "replace";
    else if (changed.length > 0 || nearItsEnd)
        action = await tofu.plan(provider, resourceOf(provider, request.getUrn(), news, instance));

    const { DIFF_NONE, DIFF_SOME } = messages.DiffResponse.DiffChanges;
    const response = new messages.DiffResponse()
        .setChanges(action === "noop" ? DIFF_NONE : DIFF_SOME)
        .setDiffsList(changed);
    return action === "replace"
        ? response.setReplacesList(changed.length > 0 ? changed : ["readyForRenewal"])
        : response;
}

function bridge(provider) {
    const { version } = require(`@pulumi/${provider}/package.json`);
    serve(ResourceProviderService, {
        getPluginInfo: unary(() => new PluginInfo().setVersion(version)),
        configure: unary(() => new messages.ConfigureResponse().setSupportspreview(true)),
        diffConfig: unary(() => new messages.DiffResponse().setChanges(messages.DiffResponse.DiffChanges.DIFF_NONE)),
        check: unary((request) => new messages.CheckResponse().setInputs(request.getNews())),
        diff: unary((request) => diff(provider, request)),
        create: unary(async (request) => {
            if (request.getPreview()) return new messages.CreateResponse().setProperties(request.getProperties());
            const resource = resourceOf(provider, request.getUrn(), request.getProperties().toJavaScript());
            const outputs = outputsOf(await tofu.apply(provider, resource));
            // Random bytes have no id in Terraform. The official plugin gives them their value for one.
            return new messages.CreateResponse()
                .setId(outputs.id ?? outputs.base64)
                .setProperties(Struct.fromJavaScript(outputs));
        }),
        update: unary(async (request) => {
            const [olds, news] = [request.getOlds().toJavaScript(), request.getNews().toJavaScript()];
            const resource = resourceOf(provider, request.getUrn(), news, instanceOf(olds));
            const outputs = request.getPreview()
                ? { ...olds, ...news }
                : outputsOf(await tofu.apply(provider, resource));
            return new messages.UpdateResponse().setProperties(Struct.fromJavaScript(outputs));
        }),
        read: unary((request) =>
            new messages.ReadResponse()
                .setId(request.getId())
                .setProperties(request.getProperties())
                .setInputs(request.getInputs()),
        ),
        delete: unary(() => new Empty()),
        cancel: unary(() => new Empty()),
    });
}

module.exports = { bridge };
