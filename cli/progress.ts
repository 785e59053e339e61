// A run as it goes: on a terminal a live line for each machine, and elsewhere a plain line for each step.
import type { Action } from "../core/planner/types";
import type { ApplyEvent } from "../operations/apply/types";

type Screen = Pick<NodeJS.WriteStream, "isTTY" | "columns" | "write">;

const endings = { done: "done", "rolled-back": "rolled back", refused: "refused", failed: "failed", gone: "has left" };
const nameOf = (action: Action) =>
    "machine" in action ? action.machine : action.kind === "chart" ? action.name : "cluster";

export class RunPrinter {
    /** The wave's lines, which are the last ones on the screen. */
    private readonly live = new Map<Action, string>();
    private drawn = 0;

    constructor(private readonly screen: Screen) {}

    /** Prints above the live lines. */
    print(text?: string): void {
        const erase = this.drawn > 0 ? `\x1b[${this.drawn}F\x1b[J` : "";
        // A line that wraps could not be taken back.
        const lines = [...this.live.values()].map((line) => line.slice(0, (this.screen.columns || 80) - 1));
        this.screen.write(
            erase + [...(text === undefined ? [] : [text]), ...lines].map((line) => `${line}\n`).join(""),
        );
        this.drawn = lines.length;
    }

    private show(action: Action, text: string, isLast = false): void {
        const line = `    ${nameOf(action)}: ${text}`;
        if (isLast || !this.screen.isTTY) {
            this.live.delete(action);
            return this.print(line);
        }
        this.live.set(action, line);
        this.print();
    }

    onEvent(event: Exclude<ApplyEvent, { type: "plan" }>): void {
        switch (event.type) {
            case "note":
                return this.print(event.text);
            case "stage":
                return this.print(
                    event.count > 1
                        ? `Stage ${event.number} of ${event.count}: ${event.stage.title}`
                        : event.stage.title,
                );
            case "wave":
                return this.print(`  ${event.wave.title}`);
            case "started":
                return this.screen.isTTY ? this.show(event.action, "starting") : undefined;
            case "step":
                return this.show(event.action, event.title);
            case "finished":
                return this.show(event.action, `${endings[event.outcome]} after ${event.seconds.toFixed(0)} s`, true);
        }
    }
}
