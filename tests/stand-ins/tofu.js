// Runs resources of a real Terraform provider through OpenTofu. Each run has a folder and a state of its own.
const { execFile } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const source = (provider) => `registry.terraform.io/hashicorp/${provider}`;

/** `resources` are `{type, config, instance?}`. Resolves to the JSON lines that OpenTofu printed, and the new state. */
async function tofu(provider, command, resources) {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "tofu-"));
    const write = (file, text) => fs.writeFileSync(path.join(folder, file), text);
    const binary = process.env[`STAND_IN_PROVIDER_${provider.toUpperCase()}`];
    const named = resources.map((resource, index) => ({ ...resource, name: `r${index}` }));
    const configuration = {
        terraform: { required_providers: { [provider]: { source: source(provider) } } },
        resource: named.map(({ type, name, config }) => ({ [type]: { [name]: config } })),
    };
    const state = named
        .filter(({ instance }) => instance)
        .map(({ type, name, instance }) => ({
            mode: "managed",
            type,
            name,
            provider: `provider["${source(provider)}"]`,
            instances: [instance],
        }));
    try {
        // An override needs no `tofu init`, and so no registry.
        const override = `"${source(provider)}" = ${JSON.stringify(path.dirname(binary))}`;
        write("tofurc", `provider_installation {\n dev_overrides {\n ${override}\n }\n}\n`);
        write(
            "main.tf.json",
            JSON.stringify(configuration).replace(/[$%]\{/g, (open) => open[0] + open),
        );
        write("terraform.tfstate", JSON.stringify({ version: 4, serial: 1, lineage: "stand-in", resources: state }));
        const env = { ...process.env, TF_CLI_CONFIG_FILE: path.join(folder, "tofurc"), CHECKPOINT_DISABLE: "1" };
        const args = [...command, "-json", "-refresh=false", "-lock=false", "-input=false"];
        const { error, stdout } = await new Promise((resolve) =>
            execFile(process.env.STAND_IN_TOFU, args, { cwd: folder, env }, (error, stdout) =>
                resolve({ error, stdout }),
            ),
        );
        const lines = stdout
            .split("\n")
            .filter((line) => line.startsWith("{"))
            .map((line) => JSON.parse(line));
        const errors = lines.filter(({ diagnostic }) => diagnostic?.severity === "error");
        if (error) {
            throw new Error(
                errors.map(({ diagnostic }) => `${diagnostic.summary}: ${diagnostic.detail}`).join("\n") || error,
            );
        }
        return { lines, state: JSON.parse(fs.readFileSync(path.join(folder, "terraform.tfstate"), "utf8")) };
    } finally {
        fs.rmSync(folder, { recursive: true, force: true });
    }
}

/** The provider's plan for one resource: `noop`, `update` or `replace`. */
async function plan(provider, resource) {
    const { lines } = await tofu(provider, ["plan"], [resource]);
    return lines.find(({ type }) => type === "planned_change")?.change.action ?? "noop";
}

let waiting = [];
let running = Promise.resolve();

/** Resolves to the resource's new instance. Calls that come while OpenTofu is busy share its next run. */
function apply(provider, resource) {
    async function runWaiting() {
        await new Promise((resolve) => setTimeout(resolve, 50));
        const batch = waiting;
        waiting = [];
        try {
            const { state } = await tofu(provider, ["apply", "-auto-approve"], batch);
            batch.forEach(({ resolve }, index) =>
                resolve(state.resources.find(({ name }) => name === `r${index}`).instances[0]),
            );
        } catch (error) {
            for (const { reject } of batch) reject(error);
        }
    }
    return new Promise((resolve, reject) => {
        if (waiting.push({ ...resource, resolve, reject }) === 1) running = running.then(runWaiting);
    });
}

module.exports = { apply, plan };
