// Someone with the command, an SSH key, and machines that have nothing of a cluster on them.
import { spawn } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { parse, stringify } from "yaml";
import type { ClusterDescription } from "../../core/settings";
import { shellQuote } from "../../core/shell";
import { tool } from "../support/tools";
import {
    type Lab,
    type LabNode,
    merge,
    type NodeOptions,
    type Outcome,
    skipWithoutLab,
    succeeded,
    until,
} from "./harness";
import { place } from "./harness/cache";
import { run } from "./harness/process";

export const skipWithoutOperator = () => skipWithoutLab("ssh", "ssh-keygen");

const user = "ops";
const main = path.resolve(__dirname, "../../dist/cli/main.js");

interface StartOptions {
    timeoutSeconds?: number;
    env?: Record<string, string>;
    /** Each line of both outputs, as it comes. */
    onLine?: (line: string) => void;
}

/** A command that is under way. */
export interface Running {
    ended: Promise<Outcome>;
    /** Waits until its output matches. Throws if it ends first. */
    says(pattern: RegExp): Promise<void>;
    /** Signals its whole process group, as a terminal does. Throws if it has ended. */
    kill(signal: NodeJS.Signals): void;
}

/** Commands run in the hub, in the lab's folder, where the default `cluster.yaml`, state and asset folder are the lab's. */
export class Operator {
    /** What only the lab needs, for `init --from`. */
    readonly fromFile: string;
    /** Every command and its output, as it comes. */
    readonly logFile: string;
    private readonly hostKeys = new Map<string, string>();

    private constructor(readonly lab: Lab) {
        this.fromFile = this.file("lab.yaml");
        this.logFile = this.file("hub/operator.log");
    }

    /** Boots these machines. `changes` are merged over the arguments of `fromFile`. */
    static async create(
        lab: Lab,
        names: string[],
        changes: Partial<ClusterDescription> = {},
        options?: NodeOptions,
    ): Promise<Operator> {
        const operator = new Operator(lab);
        const usual = lab.describe(names.slice(0, 1), names.slice(1));
        const from = merge(merge(usual, { nodes: undefined, apiServers: undefined }), changes);
        writeFileSync(operator.fromFile, stringify(from, { version: "1.1", aliasDuplicateObjects: false }));
        await Promise.all([operator.makeWorkstation(), lab.expect(merge(usual, changes))]);
        await Promise.all(names.map((name) => operator.addMachine(name, options)));
        return operator;
    }

    file(name: string): string {
        return place(this.lab.folder, name);
    }

    /** Puts `ssh` and `cluster-bootstrap` on the hub's PATH. */
    private async makeWorkstation(): Promise<void> {
        await run([tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", this.file("hub/id")]);
        const options = [
            `IdentityFile "${this.file("hub/id")}"`,
            "IdentityAgent none",
            `UserKnownHostsFile "${this.file("hub/known_hosts")}"`,
            "GlobalKnownHostsFile /dev/null",
            "StrictHostKeyChecking yes",
        ];
        writeFileSync(this.file("hub/ssh_config"), `${options.join("\n")}\n`);
        const programs = {
            ssh: [tool("ssh"), "-F", this.file("hub/ssh_config")],
            "cluster-bootstrap": [process.execPath, main],
        };
        for (const [name, words] of Object.entries(programs)) {
            const script = `#!/bin/bash\nexec ${words.map(shellQuote).join(" ")} "$@"\n`;
            writeFileSync(this.file(`hub/bin/${name}`), script, { mode: 0o755 });
        }
    }

    /** A machine's word for `init` and `ssh`. */
    login(name: string): string {
        return `${user}@${this.lab.address(name)}`;
    }

    async addMachine(name: string, options?: NodeOptions): Promise<LabNode> {
        const node = await this.lab.addNode(name, options);
        await this.prepare(node);
        return node;
    }

    /** Gives a machine a new disk, and learns its new host key. */
    async wipe(name: string): Promise<void> {
        await this.lab.node(name).wipe();
        await this.prepare(this.lab.node(name));
    }

    private async prepare(node: LabNode): Promise<void> {
        await node.preloadImages();
        this.hostKeys.set(node.address, await node.startSshFor(user, readFileSync(this.file("hub/id.pub"), "utf8")));
        writeFileSync(this.file("hub/known_hosts"), [...this.hostKeys].map((entry) => `${entry.join(" ")}\n`).join(""));
        const enter = () => this.lab.runInHub(["ssh", this.login(node.name), "sudo -n id -u"]);
        await until(`root on ${node.name} over SSH`, async () => (await enter()) === "0", { seconds: 60 });
    }

    /** Starts `cluster-bootstrap` with no terminal. It ends with the lab. */
    start(args: string[], { timeoutSeconds = 1800, env = {}, onLine }: StartOptions = {}): Running {
        const [program = "", ...words] = this.lab.inHub(["cluster-bootstrap", ...args]);
        const child = spawn(program, words, {
            cwd: this.lab.folder,
            env: { ...process.env, ...env },
            detached: true,
            stdio: ["ignore", "pipe", "pipe"],
        });
        appendFileSync(this.logFile, `$ cluster-bootstrap ${args.join(" ")}\n`);
        const output = { stdout: "", stderr: "" };
        for (const name of ["stdout", "stderr"] as const) {
            child[name].setEncoding("utf8").on("data", (text: string) => {
                output[name] += text;
                appendFileSync(this.logFile, text);
            });
            if (onLine) createInterface({ input: child[name] }).on("line", onLine);
        }
        const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
        const kill = (signal: NodeJS.Signals) => {
            if (hasEnded()) throw new Error(`${args[0]} ended before ${signal}:\n${output.stdout}${output.stderr}`);
            process.kill(-child.pid!, signal);
        };
        const timer = setTimeout(() => {
            output.stderr += `\nended after ${timeoutSeconds} s`;
            kill("SIGKILL");
        }, timeoutSeconds * 1000).unref();
        child.on("exit", () => clearTimeout(timer));
        const ended = new Promise<Outcome>((resolve, reject) => {
            child.on("error", reject).on("close", (status) => resolve({ status: status ?? 128, ...output }));
        });
        const says = (pattern: RegExp) =>
            new Promise<void>((resolve, reject) => {
                const look = () => void (pattern.test(`${output.stdout}\n${output.stderr}`) && resolve());
                for (const stream of [child.stdout, child.stderr]) stream.on("data", look);
                look();
                const never = () =>
                    reject(new Error(`${args[0]} never said ${pattern}:\n${output.stdout}${output.stderr}`));
                ended.then(never, reject);
            });
        return { ended, says, kill };
    }

    /** Gives the command's outcome, whatever it is. */
    attempt(...args: string[]): Promise<Outcome> {
        return this.start(args).ended;
    }

    /** Gives the command's output, and throws if it fails. */
    async run(...args: string[]): Promise<string> {
        return succeeded(args.join(" "), await this.attempt(...args));
    }

    initArguments(names: string[]): string[] {
        return ["init", ...names.map((name) => this.login(name)), "--from", path.basename(this.fromFile)];
    }

    /** Writes `cluster.yaml`. */
    async init(names: string[]): Promise<ClusterDescription> {
        await this.run(...this.initArguments(names));
        await this.supplyImages(this.description);
        return this.description;
    }

    get description(): ClusterDescription {
        return parse(readFileSync(this.lab.descriptionFile, "utf8"));
    }

    /** Merges `changes` over `cluster.yaml`, where `undefined` removes, and supplies the images that it then needs. */
    async edit(changes: object): Promise<void> {
        this.lab.writeDescription(merge(this.description, changes));
        await this.supplyImages(this.description);
    }

    /** Stands in for a registry. Before an edit that goes through other releases, call it with each of those. */
    async supplyImages(description: ClusterDescription): Promise<void> {
        await this.lab.expect(description);
        await Promise.all(this.lab.nodes.filter(({ isOn }) => isOn).map((node) => node.preloadImages()));
    }

    /** Boots a machine without SSH on the pool's script from the asset folder, and waits until it counts as a member. */
    async addPoolMember(name: string, pool: string): Promise<LabNode> {
        const node = await this.lab.addNode(name);
        await this.lab.install([name], { pool });
        await this.lab.waitForNodes([name]);
        const members = () => this.kubectl("get", "nodes", `-lnode-restriction.kubernetes.io/pool=${pool}`, "-oname");
        await until(`${name} to be in ${pool}`, async () => (await members()).split("\n").includes(`node/${name}`));
        return node;
    }

    /** As the administrator, against the first controller that is on. A `--kubeconfig` wins. */
    kubectl(...args: string[]): Promise<string> {
        return this.lab.kubectl(args);
    }
}
