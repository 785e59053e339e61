import path from "node:path";
import type { Problem } from "../core/problems";
import type { Settings } from "../core/settings/types";
import { Progress } from "../operations/engine/progress";
import { findPulumi } from "../operations/engine/pulumi-program";
import { openState, type State } from "../operations/state/open";
import type { Target } from "../operations/state/target";
import { examineUpdate, previewUpdate, update } from "../operations/update";
import { shellWord } from "../operations/words";
import { loadInputs, type StackOptions } from "./input";
import { near } from "./paths";
import { confirm, requireTerminal, say, terminal } from "./terminal";

async function showPreview(pulumi: string, state: State, target: Target, shown: Problem[], diff = false) {
    const progress = new Progress(terminal, true, diff ? () => undefined : say, shown);
    say(`Preview of ${target.args.clusterName}:`);
    const text = await previewUpdate(pulumi, state, target, progress, { diff });
    say(diff || !progress.isComplete ? text.replace(/^\s*warning: .*\n/gm, "").trimEnd() : progress.summary());
    say(`An update also brings ${target.args.assetDir} up to date, boot files included.`);
    return progress.shown();
}

async function examine(inputs: string[], options: StackOptions) {
    const description = await loadInputs(inputs, options);
    const request = { description, state: await openState(options, terminal), assetDir: options.assetDir };
    const target = await examineUpdate(request, inputs);
    return { request, target, shown: [...description.repeated, ...target.warnings] };
}

export async function preview(inputs: string[], options: StackOptions & { diff?: boolean }): Promise<void> {
    const { request, target, shown } = await examine(inputs, options);
    await showPreview(await findPulumi(terminal), request.state, target, shown, options.diff);
}

export async function up(inputs: string[], options: StackOptions): Promise<void> {
    const { request, target, shown } = await examine(inputs, options);
    if (!options.yes) requireTerminal("up");
    const pulumi = await findPulumi(terminal);
    if (!options.yes) {
        shown.push(...(await showPreview(pulumi, request.state, target, shown)));
        await confirm("Go ahead?");
    }
    say(await update(pulumi, request, shown));
    say(nextSteps(request.description.settings, target.args.assetDir, request.state.place));
}

function nextSteps(settings: Settings, assetDir: string, statePlace: string): string {
    const asset = (file: string) => shellWord(near(path.join(assetDir, file)));
    const [name, node] = Object.entries(settings.nodes).find(([, { role }]) => role === "controller") ?? [];
    const deliver =
        name === undefined
            ? [
                  `  1. Deliver the files in ${near(assetDir)} to your machines, or list those under "nodes" to get boot files.`,
              ]
            : [
                  "  1. Run each machine's script as root, or give it the user data beside that. At the first boot start",
                  "     the controllers together; afterwards go one at a time. Workers come last. For example:",
                  `       ssh ${node?.address?.split(",")[0]} sudo bash -s < ${asset(`nodes/${name}/install.sh`)}`,
              ];
    return [
        "",
        `Kubeconfig: ${near(path.join(assetDir, "auth/kubeconfig"))}`,
        `Assets:     ${near(assetDir)}`,
        `State:      ${near(statePlace)} (it holds the cluster's keys: back it up)`,
        "",
        "Next:",
        ...deliver,
        `  2. kubectl --kubeconfig ${asset("auth/kubeconfig")} get nodes`,
        ...(Object.keys(settings.charts).length > 0
            ? ["  3. Run apply to install the charts, which up does not do."]
            : []),
    ].join("\n");
}
