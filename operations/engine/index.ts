import fs from "node:fs";
import type { EngineEvent, LocalWorkspace, PulumiFn, Stack } from "@pulumi/pulumi/automation";
import { explainDiskError } from "../../storage/disk";
import { withPrivateFolder } from "../../storage/private-folder";
import type { StateFolder } from "../state";
import { pastOwnLock } from "../state/backend-locks";
import type { Exported, StoredResource } from "../state/checkpoint";
import { abandonedLocks } from "../state/engine-locks";
import { stackName } from "../state/layout";
import type { State } from "../state/open";
import { removeEngineLogs } from "./engine-logs";
import { explainFailure, stopped } from "./failure";
import type { Progress } from "./progress";
import { stateVariables, writeProject } from "./project";
import { automation } from "./pulumi-program";
import { withSurroundings } from "./surroundings";

const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** How long an engine that has reported an error gets to end by itself. */
const failureGraceMs = 3000;

/** The stack in one state folder or backend, through Pulumi's Automation API. */
export class Engine {
    private readonly abort = new AbortController();
    private interrupted = false;
    private diskIsFull = false;
    private stack!: Stack;

    /** The folder whose disk the engine writes the stack to, unless a backend has it. */
    private readonly folder?: StateFolder;

    private constructor(
        private readonly pulumi: string,
        private readonly state: State,
    ) {
        if (state.kind === "folder") this.folder = state;
    }

    /** Opens the stack for `work`, and makes it if there is none. `pulumi` is the program's path. */
    static use<T>(pulumi: string, state: State, passphrase: string, work: (engine: Engine) => Promise<T>) {
        const engine = new Engine(pulumi, state);
        return withPrivateFolder((workDir) =>
            withSurroundings(pulumi, workDir, async () => {
                for (const signal of signals) process.on(signal, engine.interrupt);
                try {
                    await engine.open(workDir, passphrase);
                    return await work(engine);
                } finally {
                    for (const signal of signals) process.off(signal, engine.interrupt);
                    removeEngineLogs(state.reporter);
                }
            }),
        );
    }

    /** Clears what a killed update left. Call it under the folder's lock, before anything that writes. */
    async recover(): Promise<void> {
        // In a backend, the import below could undo another computer's update. Unfinished operations do no harm.
        if (!this.folder) return;
        if (abandonedLocks(this.folder).length > 0) {
            await this.call(() => this.stack.cancel());
            this.state.reporter.note("Removed the lock of an interrupted update.");
        }
        if (this.folder.hasPendingOperations) {
            // Our resources exist in the state and nowhere else, so an unfinished operation left nothing behind.
            await this.amend((deployment) => delete deployment.pending_operations);
            this.state.reporter.note("Dropped the unfinished operations of an interrupted update.");
        }
    }

    /** Gives Pulumi's own text. */
    async preview(program: PulumiFn, progress: Progress, diff: boolean): Promise<string> {
        const options = { ...this.options(progress), program, diff };
        return this.hide((await this.call(() => this.stack.preview(options), progress)).stdout);
    }

    async up(program: PulumiFn, progress: Progress): Promise<void> {
        const { stack } = this;
        const options = { ...this.options(progress), program, showSecrets: false };
        // After an update the API would run `pulumi` three more times: for outputs that nobody reads here, secrets
        // included, and for a summary that the events have usually given.
        stack.outputs = async () => ({});
        stack.info = async () => (progress.isComplete ? undefined : (await stack.history(1, 1, false))[0]);
        progress.ended(await this.write(() => stack.up(options), progress));
    }

    /** Deletes every resource, the protected ones too. */
    async destroy(progress: Progress): Promise<void> {
        await this.amend(({ resources = [] }) => resources.forEach((resource) => delete resource.protect));
        const options = { ...this.options(progress), showSecrets: false };
        progress.ended(await this.write(() => this.stack.destroy(options), progress));
    }

    /** Replaces the whole stack. */
    async import({ version, deployment }: Exported): Promise<void> {
        await this.write(() => this.stack.importStack({ version, deployment }));
    }

    /** Removes the stack in one step. Our resources exist in it and nowhere else. */
    async remove(): Promise<void> {
        await this.write(() => this.stack.workspace.removeStack(stackName, { force: true }));
    }

    async output(name: string): Promise<unknown> {
        return (await this.call(() => this.stack.workspace.stackOutputs(stackName)))[name]?.value;
    }

    private async open(workDir: string, passphrase: string): Promise<void> {
        const { state } = this;
        writeProject(workDir, state.salt);
        // A service would otherwise encrypt a new stack with a key of its own.
        const settings = { workDir, envVars: stateVariables(state, passphrase), secretsProvider: "passphrase" };
        const api = automation();
        const workspace: LocalWorkspace = await this.call(() => api.LocalWorkspace.create(settings));
        if (state.hasCheckpoint) {
            this.stack = await this.call(() => api.Stack.select(stackName, workspace));
        } else {
            // Pulumi cancels only on a stack that exists, so nothing else lifts the lock of a killed `stack init`.
            for (const file of this.folder ? abandonedLocks(this.folder) : []) fs.rmSync(file, { force: true });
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
            if (step?.new?.custom && step.op !== "same") this.folder?.keysStored();
            if (event.diagnosticEvent) event.diagnosticEvent.message = this.hide(event.diagnosticEvent.message);
            progress.onEvent(event);
            // After an error, an inline program can wait for ever for a resource that was never registered.
            if (event.diagnosticEvent?.severity === "error")
                setTimeout(() => this.abort.abort(), failureGraceMs).unref();
        };
        return { onEvent, color: "never", signal: this.abort.signal } as const;
    }

    private hide(text: string): string {
        return this.state.kind === "backend" ? this.state.url.hide(text) : text;
    }

    private readonly interrupt = (signal: NodeJS.Signals): void => {
        this.state.reporter.note("Stopping. Run the command again to finish.");
        this.interrupted = true;
        // A terminal sends its interrupt to the engine as well, and a second one would end it abruptly.
        if (signal !== "SIGINT" || !process.stdin.isTTY) this.abort.abort();
    };

    private write<T>(command: () => Promise<T>, progress?: Progress): Promise<T> {
        const { state } = this;
        if (state.kind === "backend") {
            const lift = () => this.call(() => this.stack.cancel());
            return pastOwnLock(state, () => this.call(command, progress), lift);
        }
        // On a full disk the engine retries each write for half a minute, so it is told to begin no further step.
        const watch = setInterval(() => {
            if (state.hasRoomFor(1)) return;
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
            if (this.folder && this.diskIsFull) throw this.folder.diskError({ code: "ENOSPC" });
            if (error instanceof automation().CommandError) {
                throw explainFailure(error.message, progress?.errors() ?? [], this.state, this.pulumi);
            }
            throw explainDiskError(error, "the temporary folder, which TMPDIR moves");
        }
    }
}
