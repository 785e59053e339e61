import type { EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation";
import { formatProblem, type Problem } from "../../core/problems";
import type { RunResult } from ".";
import type { StateFolder } from "../state";
import { StackLocked } from "../state/engine-locks";
import { recovery } from "../state/losses";
import type { Reporter } from "../reporter";

const verbs: Record<string, [sign: string, planned: string, done: string]> = {
    create: ["+", "to create", "created"],
    update: ["~", "to update", "updated"],
    replace: ["±", "to replace", "replaced"],
    delete: ["-", "to delete", "deleted"],
    same: [" ", "unchanged", "unchanged"],
};

/** The engine's own remarks on a failure, which add nothing to its cause. */
const noise = /^(update|preview|destroy) failed$|failed to run program|One or more errors occurred/;

function clean(message: string): string {
    return message
        .replace(/<\{%.*?%\}>/g, "")
        .replace(/^\s+at .*\n?/gm, "")
        .replace(/^(error: )?(error serializing property "\w+": )?(Unhandled exception: )?(\w*Error: )?/, "")
        .trim();
}

/** Turns the engine's events into a line for each change, each warning once, and one error. */
export class Progress {
    private readonly warnings: Set<string>;
    private readonly errors = new Set<string>();
    private changes: Record<string, number | undefined> = {};

    constructor(
        private readonly reporter: Reporter,
        private readonly planned: boolean,
        private readonly print: (line: string) => void,
        alreadyShown: Problem[] = [],
    ) {
        this.warnings = new Set(alreadyShown.map(formatProblem));
    }

    readonly onEvent = ({ resourcePreEvent, diagnosticEvent, summaryEvent }: EngineEvent): void => {
        if (resourcePreEvent) this.step(resourcePreEvent.metadata);
        if (summaryEvent) this.changes = summaryEvent.resourceChanges;
        if (diagnosticEvent?.severity === "error") this.errors.add(clean(diagnosticEvent.message));
        if (diagnosticEvent?.severity === "warning") {
            const warning = clean(diagnosticEvent.message);
            if (!this.warnings.has(warning)) this.reporter.warn([warning]);
            this.warnings.add(warning);
        }
    };

    private step({ op, type, urn, diffs }: StepEventMetadata): void {
        const verb = verbs[op];
        if (!verb || op === "same" || type.startsWith("pulumi:")) return;
        this.print(`  ${verb[0]} ${urn.split("::").pop()} (${type})${diffs?.length ? `: ${diffs.join(", ")}` : ""}`);
    }

    /** Every warning that the user has seen so far. */
    shown(): Problem[] {
        return [...this.warnings].map((message) => ({ path: "", message }));
    }

    summary(): string {
        const counts = Object.entries(verbs)
            .filter(([op]) => this.changes[op])
            .map(([op, verb]) => `${this.changes[op]} ${verb[this.planned ? 1 : 2]}`);
        return `Resources: ${counts.join(", ") || "none"}.`;
    }

    /** Throws if the engine failed, with a remedy where the cause is a known one. */
    conclude(result: RunResult, state: StateFolder): void {
        if (result.ok) return;
        const causes = [...this.errors].filter((error) => !noise.test(error));
        const text = causes.join("\n") || clean(result.stderr) || [...this.errors].join("\n");
        const stateFault = (pattern: RegExp) =>
            pattern.test(result.stderr) || (pattern.test(text) && /snapshot|checkpoint/.test(text));
        if (stateFault(/stack is currently locked/)) {
            throw new StackLocked(`Another Pulumi is using ${state.dir}. Wait until it has ended, then try again.`);
        }
        if (stateFault(/incorrect passphrase/)) {
            throw new Error(
                `The passphrase does not open the state in ${state.dir}. Nothing was changed. Set ` +
                    `PULUMI_CONFIG_PASSPHRASE to the right one, or unset it if that is stored in ${state.passphraseFile}.`,
            );
        }
        if (stateFault(/no space left on device|disk quota exceeded|file too large/)) {
            throw state.diskError({ code: "ENOSPC" });
        }
        if (
            stateFault(/integrity|failed to decrypt|decrypting|authentication failed|illegal base64|cannot unmarshal/)
        ) {
            this.reporter.note(text);
            throw new Error(`${state.checkpointFile} is damaged. ${recovery(state)}`);
        }
        throw new Error(text || "The engine was stopped. Run the command again to finish.");
    }
}
