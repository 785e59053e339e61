import { type ChildProcessByStdio, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { pathToFileURL } from "node:url";
import type { EngineEvent } from "@pulumi/pulumi/automation";
import { explainDiskError } from "../../storage/disk";
import { parse } from "../state/checkpoint";
import type { StateFolder } from "../state";
import { projectName, stackName } from "../state/layout";

/** The folder of our own provider plugin, from dist/cli. */
const pluginFolder = path.resolve(__dirname, "../../provider/bin");

export interface RunOptions {
    onEvent?(event: EngineEvent): void;
}

export interface RunResult {
    ok: boolean;
    stdout: string;
    stderr: string;
}

/** Hands each new line of a growing file to `onLine`, until the returned function is called. */
function follow(descriptor: number, onLine: (line: string) => void): () => void {
    const buffer = Buffer.alloc(1 << 16);
    const decoder = new StringDecoder();
    let rest = "";
    let position = 0;
    const drain = () => {
        for (let size; (size = fs.readSync(descriptor, buffer, { position })) > 0; position += size) {
            rest += decoder.write(buffer.subarray(0, size));
        }
        const lines = rest.split("\n");
        rest = lines.pop() ?? "";
        lines.forEach(onLine);
    };
    const timer = setInterval(drain, 100);
    return () => {
        clearInterval(timer);
        drain();
    };
}

export function temporaryFolder(): string {
    const parent = path.resolve(os.tmpdir());
    if (!fs.existsSync(parent)) throw new Error(`There is no temporary folder ${parent}. Check TMPDIR.`);
    return fs.mkdtempSync(path.join(parent, "cluster-bootstrap-"));
}

/** The `pulumi` program, pointed at one state folder. */
export class Engine {
    /** The project is made anew for each command, so the state folder never holds a path into this package. */
    readonly workDir: string;

    constructor(
        private readonly pulumi: string,
        readonly state: StateFolder,
        private readonly passphrase: string,
    ) {
        try {
            this.workDir = temporaryFolder();
            const plugins = { providers: [{ name: "cluster-bootstrap", path: pluginFolder }] };
            const write = (file: string, data: object) =>
                fs.writeFileSync(path.join(this.workDir, file), JSON.stringify(data));
            write("Pulumi.yaml", { name: projectName, runtime: "nodejs", plugins });
            if (state.salt !== undefined) write(`Pulumi.${stackName}.yaml`, { encryptionsalt: state.salt });
        } catch (error) {
            throw explainDiskError(error, `the temporary folder ${os.tmpdir()}`);
        }
    }

    close(): void {
        fs.rmSync(this.workDir, { recursive: true, force: true });
    }

    private environment(): NodeJS.ProcessEnv {
        // Settings that would make the engine store the stack in a form or place that we do not read.
        const foreign = /^PULUMI_(DIY_BACKEND_|SELF_MANAGED_STATE_|CONFIG_PASSPHRASE|SKIP_CHECKPOINTS|OPTION_|STACK$)/;
        return {
            ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !foreign.test(name))),
            // The backend writes its side files of metadata in place, so a kill could leave one that blocks every read.
            PULUMI_BACKEND_URL: `${pathToFileURL(this.state.dir).href}?metadata=skip`,
            PULUMI_CONFIG_PASSPHRASE: this.passphrase,
            PULUMI_SKIP_UPDATE_CHECK: "true",
            // Older engines offer --event-log only with this.
            PULUMI_DEBUG_COMMANDS: "true",
            PATH: [path.dirname(process.execPath), process.env.PATH].join(path.delimiter),
        };
    }

    /** The process is running by the time this returns its promise. */
    run(args: string[], { onEvent }: RunOptions = {}): Promise<RunResult> {
        // The SDK's debug messages quote resources' outputs, keys included, and the event log takes every message. So
        // the engine gets it as a file without a name, of which a kill leaves nothing.
        const file = path.join(this.workDir, "events.json");
        const descriptor = fs.openSync(file, "w+", 0o600);
        const log = process.platform === "win32" ? file : "/dev/fd/3";
        if (log !== file) fs.unlinkSync(file);
        const stopFollowing =
            onEvent &&
            follow(descriptor, (line) => {
                const event = parse<EngineEvent>(line) as EngineEvent | undefined;
                const step = event?.resOutputsEvent?.metadata;
                if (step?.new?.custom && step.op !== "same") this.state.keysStored();
                if (event) onEvent(event);
            });
        const common = ["--stack", stackName, "--non-interactive", "--color=never"];
        // The engine makes its files with the default mode.
        const umask = process.umask(0o077);
        const child = spawn(this.pulumi, [...args, ...common, ...(onEvent ? ["--event-log", log] : [])], {
            cwd: this.workDir,
            env: this.environment(),
            stdio: ["ignore", "pipe", "pipe", descriptor],
        }) as ChildProcessByStdio<null, Readable, Readable>;
        process.umask(umask);

        const output = { stdout: "", stderr: "" };
        child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
        child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
        const interrupt = (signal: NodeJS.Signals) => {
            this.state.reporter.note("Stopping. Run the command again to finish.");
            // A terminal sends its interrupt to the engine as well, and a second one would end it abruptly.
            if (signal !== "SIGINT" || !process.stdin.isTTY) child.kill("SIGINT");
        };
        process.on("SIGINT", interrupt).on("SIGTERM", interrupt);

        // On a full disk the engine retries each write for half a minute, and cuts its files off as it does.
        const diskWatch = setInterval(() => {
            if (args[0] === "preview" || this.state.hasRoomFor(1)) return;
            output.stderr += "no space left on device\n";
            child.kill("SIGKILL");
        }, 250);

        return new Promise<RunResult>((resolve, reject) => {
            child.once("error", (error) => reject(new Error(`Cannot run ${this.pulumi}: ${error.message}`)));
            child.once("close", (code) => resolve({ ok: code === 0, ...output }));
            // A killed engine's plugins may hold its pipes open.
            child.once("exit", (code) => code === null && resolve({ ok: false, ...output }));
        }).finally(() => {
            clearInterval(diskWatch);
            process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
            child.stdout.destroy();
            child.stderr.destroy();
            stopFollowing?.();
            fs.closeSync(descriptor);
        });
    }
}
