// Stands in for pulumi-language-nodejs: it starts the SDK's own runners with the arguments that the official host gives.
const { spawn } = require("node:child_process");
const { LanguageRuntimeService } = require("@pulumi/pulumi/proto/language_grpc_pb");
const messages = require("@pulumi/pulumi/proto/language_pb");
const { PluginDependency, PluginInfo } = require("@pulumi/pulumi/proto/plugin_pb");
const { installedPlugins } = require("./installed-plugins");
const { serve, unary } = require("./plugin");

const engineAddress = process.argv.at(-1);
/** The SDK exits with this once it has reported an error itself. */
const alreadyReported = 32;
const children = new Set();
process.on("exit", () => children.forEach((child) => child.kill()));

function startRunner(runner, info, args, { env, ...options }) {
    const script = require.resolve(`@pulumi/pulumi/cmd/${runner}`, { paths: [info.getProgramDirectory(), __dirname] });
    const typescript = info.getOptions()?.toJavaScript().typescript !== false;
    const child = spawn(process.execPath, [script, ...args], {
        ...options,
        env: { ...process.env, ...env, ...(typescript && { PULUMI_NODEJS_TYPESCRIPT: "true" }) },
    });
    children.add(child);
    return child;
}

async function run(request) {
    const flags = {
        monitor: request.getMonitorAddress(),
        engine: engineAddress,
        organization: request.getOrganization(),
        project: request.getProject(),
        stack: request.getStack(),
        pwd: request.getPwd(),
        parallel: request.getParallel(),
        "root-directory": request.getInfo().getRootDirectory(),
    };
    const args = [
        ...Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]),
        ...(request.getDryrun() ? ["--dry-run"] : []),
        request.getInfo().getEntryPoint(),
    ];
    const env = {
        PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
        PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    };
    const child = startRunner("run", request.getInfo(), args, { env, stdio: ["ignore", "inherit", "inherit"] });
    const code = await new Promise((resolve) => child.on("exit", resolve));
    if (code === alreadyReported) return new messages.RunResponse().setBail(true);
    return new messages.RunResponse().setError(code === 0 ? "" : `Program exited with non-zero exit code: ${code}`);
}

function runPlugin(call) {
    const { request } = call;
    const info = request.getInfo();
    const env = Object.fromEntries(request.getEnvList().map((entry) => entry.split(/=(.*)/s).slice(0, 2)));
    const args = [info.getProgramDirectory(), ...request.getArgsList()];
    const child = startRunner("run-plugin", info, args, {
        env,
        cwd: request.getPwd(),
        stdio: ["ignore", "pipe", "pipe"],
    });
    child.stdout.on("data", (data) => call.write(new messages.RunPluginResponse().setStdout(data)));
    child.stderr.on("data", (data) => call.write(new messages.RunPluginResponse().setStderr(data)));
    child.on("close", () => call.end());
    call.on("cancelled", () => child.kill());
}

function requiredPlugins(request) {
    const plugins = installedPlugins(request.getInfo().getProgramDirectory()).map(({ name, version, server = "" }) =>
        new PluginDependency().setKind("resource").setName(name).setVersion(`v${version}`).setServer(server),
    );
    return new messages.GetRequiredPluginsResponse().setPluginsList(plugins);
}

serve(LanguageRuntimeService, {
    getPluginInfo: unary(() => new PluginInfo().setVersion("0.0.0")),
    getRequiredPlugins: unary(requiredPlugins),
    run: unary(run),
    runPlugin,
});
