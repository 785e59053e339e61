import type { EngineEvent, StepEventMetadata, UpdateSummary } from "@pulumi/pulumi/automation";
import { types } from "../../components/types";
import { formatProblem, type Problem } from "../../core/problems";
import type { Reporter } from "../reporter";

const verbs: Record<string, [sign: string, planned: string, done: string]> = {
    create: ["+", "to create", "created"],
    update: ["~", "to update", "updated"],
    replace: ["±", "to replace", "replaced"],
    delete: ["-", "to delete", "deleted"],
    same: [" ", "unchanged", "unchanged"],
};

/** Our resources exist in the state and nowhere else, so what a killed update had begun needs no repair. */
const unfinished = /pending operations from previous deployment/;

function clean(message: string): string {
    return message
        .replace(/<\{%.*?%\}>/g, "")
        .replace(/^\s+at .*\n?/gm, "")
        .replace(/^((error|error serializing property "[^"]+"|Unhandled exception|\w*Error): )+/, "")
        .trim();
}

/** Turns the engine's events into a line for each change, each warning once, and a list of errors. */
export class Progress {
    private readonly warnings: Set<string>;
    private readonly failures = new Set<string>();
    private changes?: Record<string, number | undefined>;
    /** Which machines change, as the component words it. */
    private machines: string[] = [];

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
        if (diagnosticEvent?.severity === "error") this.failures.add(clean(diagnosticEvent.message));
        if (diagnosticEvent?.severity === "info" && diagnosticEvent.urn?.includes(`${types.machines}::`)) {
            this.machines = [clean(diagnosticEvent.message)];
        }
        if (diagnosticEvent?.severity === "warning" && !unfinished.test(diagnosticEvent.message)) {
            const warning = clean(diagnosticEvent.message);
            if (!this.warnings.has(warning)) this.reporter.warn([warning]);
            this.warnings.add(warning);
        }
    };

    /** The API can miss the last events in the engine's log. */
    ended({ summary }: { summary?: UpdateSummary }): void {
        this.changes ??= summary?.resourceChanges;
    }

    /** Whether the events were read up to the engine's summary, which is the last that matters. */
    get isComplete(): boolean {
        return this.changes !== undefined;
    }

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
            .filter(([op]) => this.changes?.[op])
            .map(([op, verb]) => `${this.changes?.[op]} ${verb[this.planned ? 1 : 2]}`);
        return [`Resources: ${counts.join(", ") || "none"}.`, ...this.machines].join("\n");
    }

    errors(): string[] {
        return [...this.failures];
    }
}
