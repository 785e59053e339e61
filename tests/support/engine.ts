// A stack on the real Pulumi engine, with a local backend. Programs and the package's plugin run from dist/.
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { noExtraAuthorities, tool } from "./tools";
import { findUpstream } from "./upstream";

export const repository = path.resolve(__dirname, "../..");
const standIns = path.join(repository, "tests/stand-ins");

/** For `skipWithout`: what a stack with the `tls` issuer needs. The builtin issuer needs only "pulumi". */
export const tlsIssuerTools = ["pulumi", "tofu", "terraform-provider-tls", "terraform-provider-random"];

/** The folder of an official plugin that this machine has, if any. */
export function officialPlugin(name: string): string | undefined {
    const release = findUpstream(`pulumi-resource-${name}`);
    if (release) return release.folder;
    const folder = path.join(process.env.PULUMI_HOME ?? path.join(os.homedir(), ".pulumi"), "plugins");
    const { version } = JSON.parse(fs.readFileSync(require.resolve(`@pulumi/${name}/package.json`), "utf8"));
    const plugin = path.join(folder, `resource-${name}-v${version}`);
    return fs.existsSync(plugin) ? plugin : undefined;
}

/** What `pulumi` needs to run a project offline, with its state and its home in `folder`. */
export function engineEnvironment(folder: string): NodeJS.ProcessEnv {
    const bin = path.dirname(fs.realpathSync(tool("pulumi")));
    const official = fs.existsSync(path.join(bin, "pulumi-language-nodejs"));
    const inherited = Object.entries(process.env).filter(
        ([name]) => !/^(PULUMI_|NODE_TEST_CONTEXT|SSH_AUTH_SOCK)/.test(name),
    );
    return {
        ...Object.fromEntries(inherited),
        PATH: [official ? bin : path.join(standIns, "language"), process.env.PATH].join(path.delimiter),
        PULUMI_BACKEND_URL: `file://${folder}`,
        PULUMI_HOME: path.join(folder, "home"),
        PULUMI_CONFIG_PASSPHRASE: "throwaway",
        PULUMI_SKIP_UPDATE_CHECK: "true",
        PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
        PULUMI_DISABLE_REGISTRY_RESOLVE: "true",
        PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
        PULUMI_DEBUG_COMMANDS: "true",
    };
}

export interface Step {
    op: string;
    type: string;
    name: string;
    /** The paths of the inputs that change, where the provider names them. */
    changed: string[];
}

export interface Run {
    ok: boolean;
    /** Standard output and standard error. */
    text: string;
    stdout: string;
    steps: Step[];
    /** The steps other than `same`. */
    changes: Step[];
}

export interface StoredResource {
    urn: string;
    type: string;
    id?: string;
    protect?: boolean;
    inputs?: Record<string, unknown>;
    outputs?: Record<string, unknown>;
}

export interface StackOptions {
    /** The program as CommonJS text. It has `pulumi`, `library` (this package) and `input` in scope. */
    program: string;
    /** Adds the plugins of the `tls` issuer. */
    tls?: boolean;
    /** More plugins' folders, by name. */
    providers?: Record<string, string>;
    env?: NodeJS.ProcessEnv;
}

/** Creates the cluster in `input`, and exports a public and a secret output. */
export const clusterProgram = `
    const cluster = new library.ClusterBootstrap("test", input);
    module.exports = { caCert: cluster.caCert, kubeconfig: cluster.kubeconfig };`;

function readSteps(file: string): Step[] {
    const lines = fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
    return lines.flatMap((line) => {
        const { op, type, urn, detailedDiff } = JSON.parse(line).resourcePreEvent?.metadata ?? {};
        return op ? [{ op, type, name: urn.split("::").at(-1), changed: Object.keys(detailedDiff ?? {}) }] : [];
    });
}

export class TestStack {
    readonly folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "stack-")));
    /** Applies to every later run. `CLOCK_AHEAD_HOURS` moves the clock of the program and the issuers. */
    readonly env: NodeJS.ProcessEnv;

    private constructor({ program, tls, providers, env }: StackOptions) {
        const bridged = tls ? ["tls", "random"] : [];
        const plugins = {
            "cluster-bootstrap": path.join(repository, "provider/bin"),
            ...Object.fromEntries(bridged.map((name) => [name, officialPlugin(name) ?? path.join(standIns, name)])),
            ...providers,
        };
        const project = {
            name: "test",
            runtime: { name: "nodejs", options: { typescript: false } },
            plugins: { providers: Object.entries(plugins).map(([name, folder]) => ({ name, path: folder })) },
        };
        this.write("Pulumi.yaml", JSON.stringify(project));
        this.write("package.json", JSON.stringify({ name: "test", main: "index.js" }));
        this.write(
            "index.js",
            `const pulumi = require("@pulumi/pulumi");
            const library = require(${JSON.stringify(path.join(repository, "dist/index.js"))});
            const input = require("./input.json");
            ${program}`,
        );
        fs.symlinkSync(path.join(repository, "node_modules"), path.join(this.folder, "node_modules"));
        this.env = {
            ...engineEnvironment(this.folder),
            NODE_OPTIONS: ["clock-ahead.js", "load-early.js"]
                .map((file) => `-r "${path.join(__dirname, file)}"`)
                .join(" "),
            ...noExtraAuthorities,
            ...(tls && {
                STAND_IN_TOFU: tool("tofu"),
                STAND_IN_PROVIDER_TLS: tool("terraform-provider-tls"),
                STAND_IN_PROVIDER_RANDOM: tool("terraform-provider-random"),
            }),
            ...env,
        };
    }

    /** A new, empty stack. Call `remove` when done. */
    static async create(options: StackOptions): Promise<TestStack> {
        const stack = new TestStack(options);
        await stack.succeed(["stack", "init", "test"]);
        return stack;
    }

    write(file: string, text: string): void {
        fs.writeFileSync(path.join(this.folder, file), text);
    }

    /** Runs any command of `pulumi`. A failure is a result, not an error. */
    run(args: string[], cwd = this.folder): Promise<Run> {
        const log = path.join(this.folder, "events.json");
        fs.rmSync(log, { force: true });
        const logged = ["up", "preview", "destroy", "refresh"].includes(args[0] ?? "") ? ["--event-log", log] : [];
        const all = [...args, ...logged, "--non-interactive", "--color", "never"];
        return new Promise((resolve) => {
            execFile(tool("pulumi"), all, { cwd, env: this.env, maxBuffer: 1 << 28 }, (error, stdout, stderr) => {
                const steps = readSteps(log);
                const changes = steps.filter(({ op }) => op !== "same");
                resolve({ ok: !error, text: stdout + stderr, stdout, steps, changes });
            });
        });
    }

    async succeed(args: string[]): Promise<Run> {
        const run = await this.run(args);
        if (!run.ok) throw new Error(`pulumi ${args.join(" ")} failed:\n${run.text}`);
        return run;
    }

    private withInput(input: unknown, args: string[]): string[] {
        this.write("input.json", JSON.stringify(input));
        return args;
    }

    /** Updates with `--skip-preview`, and throws if that fails. */
    up(input: unknown = {}): Promise<Run> {
        return this.succeed(this.withInput(input, ["up", "--yes", "--skip-preview"]));
    }

    /** The same, for an update that may fail. */
    tryUp(input: unknown = {}): Promise<Run> {
        return this.run(this.withInput(input, ["up", "--yes", "--skip-preview"]));
    }

    preview(input: unknown = {}): Promise<Run> {
        return this.run(this.withInput(input, ["preview", "--diff"]));
    }

    /** The stack's outputs, with secrets in the clear. */
    async outputs() {
        return JSON.parse((await this.succeed(["stack", "output", "--json", "--show-secrets"])).stdout);
    }

    /** The state as the backend stores it, with secrets encrypted. */
    stateText(): string {
        return fs.readFileSync(path.join(this.folder, ".pulumi/stacks/test/test.json"), "utf8");
    }

    resources(): StoredResource[] {
        return JSON.parse(this.stateText()).checkpoint.latest?.resources ?? [];
    }

    /** `CLOCK_AHEAD_HOURS` does not reach the official `tls` plugin, which renews by the end that state has. */
    bringLeafEndsForward(hours: number): void {
        const state = JSON.parse(this.stateText());
        for (const { type, outputs } of state.checkpoint.latest.resources) {
            if (!type.endsWith(":LocallySignedCert")) continue;
            outputs.validityEndTime = new Date(Date.parse(outputs.validityEndTime) - hours * 3_600_000).toISOString();
        }
        this.write(".pulumi/stacks/test/test.json", JSON.stringify(state, null, 4));
    }

    remove(): void {
        fs.rmSync(this.folder, { recursive: true, force: true });
    }
}
