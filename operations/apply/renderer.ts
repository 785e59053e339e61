// The state's part in a run: it tells which keys exist, and renders each stage into the asset folder.
import { isDeepStrictEqual } from "node:util";
import { noRoots, type PartialKeys } from "../../core/pki/plan";
import { descriptionAt, nextStep, type Step, stepKey, stepOf, stepsBetween } from "../../core/planner/steps";
import type { HeldKeys } from "../../core/planner/wanted";
import { formatProblem, type Problem } from "../../core/problems";
import { resolveSettings } from "../../core/validate";
import { Progress } from "../engine/progress";
import { findPulumi } from "../engine/pulumi-program";
import type { Reporter } from "../reporter";
import { openState, type State, type StateOptions } from "../state/open";
import type { Checked } from "../state/target";
import { examineUpdate, previewUpdate, update } from "../update";

/** These warn `up`'s user of what nodes may or may not have run. The planner knows. */
const guesses = /^etcd\.founders: now also| (goes back|returns) from | trusts the dropped key | can fail: set it to /;

export class Renderer {
    private readonly goal: Step;
    private previewed?: { resources: unknown; held: HeldKeys };

    private constructor(
        private readonly description: Checked,
        private readonly state: State,
        private readonly pulumi: string,
        private readonly options: { assetDir: string; via?: string[]; inputs?: string[] },
    ) {
        this.goal = stepOf(description.settings);
    }

    /** `warn` is given each warning once, but for those in `known`. */
    static async open(
        description: Checked,
        options: StateOptions & Renderer["options"],
        known: Problem[],
        { note, warn }: Reporter,
    ) {
        const seen = new Set(known.map(formatProblem));
        const isNew = (warning: Problem | string) => {
            const text = typeof warning === "string" ? warning : formatProblem(warning);
            return !guesses.test(text) && !seen.has(text) && Boolean(seen.add(text));
        };
        const reporter: Reporter = { note: () => undefined, warn: (warnings) => warn(warnings.filter(isNew)) };
        return new Renderer(description, await openState(options, reporter), await findPulumi({ note, warn }), options);
    }

    /** The step that the state was last rendered at. */
    get step(): Step | undefined {
        return this.state.record && stepOf(this.state.record);
    }

    private requestAt(step: Step) {
        const args = descriptionAt(this.description.args, step, this.goal);
        return {
            description: { args, settings: resolveSettings(args) },
            state: this.state,
            assetDir: this.options.assetDir,
        };
    }

    /** From a preview that begins no rotation. It refuses what `up` would, and writes nothing. One state gets one preview. */
    async heldKeys(): Promise<HeldKeys> {
        const { resources } = await this.state.read();
        if (this.previewed && isDeepStrictEqual(resources, this.previewed.resources)) return this.previewed.held;
        const last = this.step;
        const step = last ? { ...nextStep(last, this.goal, this.options.via), rotation: last.rotation } : this.goal;
        const target = await examineUpdate(this.requestAt(step), this.options.inputs ?? []);
        let keys: PartialKeys = { roots: noRoots(), leaves: {} };
        const progress = new Progress(this.state.reporter, true, () => undefined);
        await previewUpdate(this.pulumi, this.state, target, progress, { onKeys: (held) => (keys = held) });
        this.previewed = { resources, held: { keys, step } };
        return this.previewed.held;
    }

    /** A state that is behind the machines goes through the steps between, since `up` skips none. */
    async render(step: Step): Promise<void> {
        const last = this.step;
        const between = last
            ? stepsBetween(last, step, this.options.via).filter((it) => stepKey(it) !== stepKey(step))
            : [];
        for (const each of [...between, step]) await update(this.pulumi, this.requestAt(each), []);
    }
}
