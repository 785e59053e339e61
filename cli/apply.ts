import path from "node:path";
import type { Command } from "commander";
import { planText } from "../core/planner/text";
import type { Plan, PlannerOptions } from "../core/planner/types";
import { formatProblem, InvalidInputError } from "../core/problems";
import { applyCluster, planCluster, PlanError } from "../operations/apply";
import type { ApplyEvent, FolderPlanOptions, PlanOptions } from "../operations/apply/types";
import { defaultAssetDir } from "../operations/defaults";
import { shellWord } from "../operations/words";
import { loadInputs, type StackOptions } from "./input";
import { near } from "./paths";
import { RunPrinter } from "./progress";
import { fleetOptions, type SshFlags } from "./ssh-options";
import { confirm, note, requireTerminal, say, warn } from "./terminal";

type Flags = StackOptions & PlannerOptions & SshFlags & { backend?: string; json?: boolean; diff?: boolean };

/** The description's warnings are printed with their places in its files, and `showPlan` does not repeat them. */
async function read(inputs: string[], flags: Flags) {
    const { args, repeated } = await loadInputs(inputs, flags);
    const { state, backend, assetDir, only, step, workersAtOnce, restartWorkloads, via, diff } = flags;
    const options: PlanOptions = {
        description: args,
        inputs,
        ssh: fleetOptions(flags),
        state,
        backend,
        assetDir,
        only,
        step,
        workersAtOnce,
        restartWorkloads,
        via,
        diff,
    };
    return { options, shown: repeated.map(formatProblem) };
}

function showPlan(made: Plan, shown: string[], { json }: Flags): void {
    warn(made.warnings.filter((warning) => !shown.includes(formatProblem(warning))));
    if (!json && made.problems.length === 0) say(planText(made));
}

const ofDescription = /^--(site|state|backend|step|via|diff|restart-workloads)$/;

function folderOptions(flags: Flags, command: Command): FolderPlanOptions {
    const idle = command.options.filter(
        (option) =>
            ofDescription.test(option.long ?? "") && command.getOptionValueSource(option.attributeName()) === "cli",
    );
    const message = "needs a description. Without one, plan shows what the asset folder's files would do";
    if (idle.length > 0) throw new InvalidInputError(idle.map(({ long = "" }) => ({ path: long, message })));
    const { assetDir = defaultAssetDir, only, workersAtOnce } = flags;
    return { assetDir, only, workersAtOnce, ssh: fleetOptions(flags) };
}

export async function plan(inputs: string[], flags: Flags, command: Command): Promise<void> {
    const { options, shown } =
        inputs.length > 0 ? await read(inputs, flags) : { options: folderOptions(flags, command), shown: [] };
    const made = await planCluster({ ...options, onEvent: (event) => event.type === "note" && note(event.text) });
    showPlan(made, shown, flags);
    if (flags.json) say(JSON.stringify(made, null, 2));
    if (made.problems.length > 0) throw new PlanError(made.problems);
    if (made.stages.length > 0 || made.isPartial) process.exitCode = 2;
}

export async function apply(inputs: string[], flags: Flags): Promise<void> {
    const { options, shown } = await read(inputs, flags);
    if (!flags.yes) requireTerminal("apply");
    const [printer, stop] = [new RunPrinter(process.stderr), new AbortController()];
    function interrupt(): void {
        if (stop.signal.aborted) process.exit(130);
        printer.print("Stopping after this wave. Interrupt again to leave now: a machine then goes back by itself.");
        stop.abort();
    }
    function onEvent(event: ApplyEvent): void {
        if (flags.json) say(JSON.stringify(event));
        if (event.type === "plan") showPlan(event.plan, shown, flags);
        else printer.onEvent(event);
    }
    process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
    const ask = async () => (flags.yes ? true : confirm("Go ahead?").then(() => true));
    const { outcome, assetDir } = await applyCluster({ ...options, onEvent, confirm: ask, signal: stop.signal });
    if (outcome === "stopped") {
        process.exitCode = 130;
        note("Stopped. Run apply again to go on.");
    } else if (outcome === "partial") {
        note("Done so far. Run apply again for the rest.");
    } else if (outcome === "applied") {
        const kubeconfig = near(path.join(assetDir, "auth/kubeconfig"));
        note(`The cluster is what the description says. Try: kubectl --kubeconfig ${shellWord(kubeconfig)} get nodes`);
    }
}
