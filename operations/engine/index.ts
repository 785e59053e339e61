import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { EngineEvent, LocalWorkspace, PulumiFn, Stack } from "@pulumi/pulumi/automation";
import { explainDiskError } from "../../storage/disk";
import { withPrivateFolder } from "../../storage/private-folder";
import type { StateFolder } from "../state";
import type { StoredResource } from "../state/checkpoint";
import { abandonedLocks } from "../state/engine-locks";
import { projectName, stackName } from "../state/layout";
import { explainFailure, stopped } from "./failure";
import type { Progress } from "./progress";
import { automation } from "./pulumi-program";
import { withSurroundings } from "./surroundings";

/** The folder of our own provider plugin, from the bundle in dist/cli. */
const pluginFolder = path.resolve(__dirname, "../../provider/bin");
const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** How long an engine that has reported an error gets to end by itself. */
const failureGraceMs = 3000;

/** The project is made anew for each command, so the state folder never holds a path into this package. */
function writeProject(workDir: string, { salt }: StateFolder): void {
    const write = (file: string, data: object) => fs.writeFileSync(path.join(workDir, file), JSON.stringify(data));
    const plugins = { providers: [{ name: "cluster-bootstrap", path: pluginFolder }] };
    try {
        write("Pulumi.yaml", { name: projectName, runtime: "nodejs", plugins });
        if (salt !== undefined) write(`Pulumi.${stackName}.yaml`, { encryptionsalt: salt });
    } catch (error) {
        throw explainDiskError(error, `the temporary folder ${path.dirname(workDir)}`);
    }
}

/** The stack in one state folder, through Pulumi's Automation API. */
export class Engine {
    private readonly abort = new AbortController();
    private interrupted = false;
    private diskIsFull = false;
    private stack!: Stack;

    private constructor(private readonly state: StateFolder) {}

    /** Opens the stack for `work`, and makes it if the folder has none. `pulumi` is the program's path. */
    static use<T>(pulumi: string, state: StateFolder, passphrase: string, work: (engine: Engine) => Promise<T>) {
        const engine = new Engine(state);
        return withPrivateFolder((workDir) =>
            withSurroundings(pulumi, workDir, async () => {
                for (const signal of signals) process.on(signal, engine.interrupt);
                try {
                    await engine.open(workDir, passphrase);
                    return await work(engine);
                } finally {
                    for (const signal of signals) process.off(signal, engine.interrupt);
                }
            }),
        );
    }

    /** Clears what a killed update left. Call it under the folder's lock, before anything that writes. */
    async recover(): Promise<void> {
        if (abandonedLocks(this.state).length > 0) {
            await this.call(() => this.stack.cancel());
            this.state.reporter.note("Removed the lock of an interrupted update.");
        }
        if (this.state.hasPendingOperations) {
            // Our resources exist in the state and nowhere else, so an unfinished operation left nothing behind.
            await this.amend((deployment) => delete deployment.pending_operations);
            this.state.reporter.note("Dropped the unfinished operations of an interrupted update.");
        }
    }

    /** Gives Pulumi's own text. */
    async preview(program: PulumiFn, progress: Progress, diff: boolean): Promise<string> {
        const options = { ...this.options(progress), program, diff };
        return (await this.call(() => this.stack.preview(options), progress)).stdout;
    }

    async up(program: PulumiFn, progress: Progress): Promise<void> {
        const options = { ...this.options(progress), program, showSecrets: false };
        progress.ended(await this.write(() => this.stack.up(options), progress));
    }

    /** Deletes every resource, the protected ones too. */
    async destroy(progress: Progress): Promise<void> {
        await this.amend(({ resources = [] }) => resources.forEach((resource) => delete resource.protect));
        const options = { ...this.options(progress), showSecrets: false };
        progress.ended(await this.write(() => this.stack.destroy(options), progress));
    }

    async output(name: string): Promise<unknown> {
        return (await this.call(() => this.stack.outputs()))[name]?.value;
    }

    private async open(workDir: string, passphrase: string): Promise<void> {
        const { state } = this;
        writeProject(workDir, state);
        const envVars = {
            // The backend writes its side files of metadata in place, so a kill could leave one that blocks every read.
            PULUMI_BACKEND_URL: `${pathToFileURL(state.dir).href}?metadata=skip`,
            PULUMI_CONFIG_PASSPHRASE: passphrase,
        };
        const api = automation();
        const workspace: LocalWorkspace = await this.call(() => api.LocalWorkspace.create({ workDir, envVars }));
        if (state.hasCheckpoint) {
            this.stack = await this.call(() => api.Stack.select(stackName, workspace));
        } else {
            // Pulumi cancels only on a stack that exists, so nothing else lifts the lock of a killed `stack init`.
            for (const file of abandonedLocks(state)) fs.rmSync(file, { force: true });
            this.stack = await this.call(() => api.Stack.create(stackName, workspace));
        }
    }

    private async amend(change: (deployment: { resources?: StoredResource[]; pending_operations?: unknown }) => void) {
        const exported = await this.call(() => this.stack.exportStack());
        change(exported.deployment);
        await this.write(() => this.stack.importStack(exported));
    }

    private options(progress: Progress) {
        const onEvent = (event: EngineEvent) => {
            const step = event.resOutputsEvent?.metadata;
            if (step?.new?.custom && step.op !== "same") this.state.keysStored();
            progress.onEvent(event);
            // After an error, an inline program can wait for ever for a resource that was never registered.
            if (event.diagnosticEvent?.severity === "error")
                setTimeout(() => this.abort.abort(), failureGraceMs).unref();
        };
        return { onEvent, color: "never", signal: this.abort.signal } as const;
    }

    private readonly interrupt = (signal: NodeJS.Signals): void => {
        this.state.reporter.note("Stopping. Run the command again to finish.");
        this.interrupted = true;
        // A terminal sends its interrupt to the engine as well, and a second one would end it abruptly.
        if (signal !== "SIGINT" || !process.stdin.isTTY) this.abort.abort();
    };

    /** On a full disk the engine retries each write for half a minute, so it is told to begin no further step. */
    private write<T>(command: () => Promise<T>, progress?: Progress): Promise<T> {
        const watch = setInterval(() => {
            if (this.state.hasRoomFor(1)) return;
            this.diskIsFull = true;
            this.abort.abort();
        }, 250);
        return this.call(command, progress).finally(() => clearInterval(watch));
    }

    private async call<T>(command: () => Promise<T>, progress?: Progress): Promise<T> {
        if (this.interrupted) throw new Error(stopped);
        try {
            return await command();
        } catch (error) {
            if (this.diskIsFull) throw this.state.diskError({ code: "ENOSPC" });
            if (error instanceof automation().CommandError) {
                throw explainFailure(error.message, progress?.errors() ?? [], this.state);
            }
            throw explainDiskError(error, "the temporary folder, which TMPDIR moves");
        }
    }
}
