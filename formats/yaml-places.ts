import { LineCounter } from "yaml";
import type { Problem } from "../core/problems";
import { refuse, valueAt, type Located, type Path } from "./data";
import type { Slip } from "./yaml-slips";

/** Where the values of one file stand. It outlives the parser's events, which take far more memory. */
export class Places {
    readonly offsets = new Map<unknown, Record<string, number> | number[]>();
    private lines?: LineCounter;

    constructor(
        private readonly text: string,
        private readonly file: string,
        private readonly firstLine: number,
    ) {}

    at(offset: number): string {
        if (!this.lines) {
            this.lines = new LineCounter();
            let start = 0;
            do this.lines.addNewLine(start);
            while ((start = this.text.indexOf("\n", start) + 1));
        }
        return `${this.file}:${this.lines.linePos(offset).line + this.firstLine - 1}`;
    }

    refuse(offset: number, message: string): never {
        return refuse(this.at(offset), message);
    }

    finder(root: unknown, start: number): Located["place"] {
        return (path = []) => this.at(this.offsetOf(root, path) ?? start);
    }

    offsetOf(value: unknown, [step, ...rest]: Path): number | undefined {
        const members = this.offsets.get(value);
        if (step === undefined || !members) return undefined;
        return this.offsetOf(valueAt(value, [step]), rest) ?? (valueAt(members, [step]) as number | undefined);
    }
}

/** For each file. Beyond it, more of them tell nothing new. */
const mostNotes = 1000;

/** The slips of one file, handed out document by document. */
export class Notes {
    private open = { doubts: [] as [number, string][], slips: [] as [number, string][] };
    private readonly counts = { doubts: 0, slips: 0 };

    constructor(private readonly places: Places) {}

    add(offset: number, slip: Slip | undefined): void {
        if (!slip) return;
        const kind = slip.certain ? "doubts" : "slips";
        // Each document keeps its first, since that decides whether it is refused.
        if (this.counts[kind]++ < mostNotes || this.open[kind].length === 0)
            this.open[kind].push([offset, slip.message]);
    }

    /** Those since the last call, in the order of the text. */
    take(): { doubts: Problem[]; slips: Problem[] } {
        const { doubts, slips } = this.open;
        this.open = { doubts: [], slips: [] };
        const problems = (notes: [number, string][]) =>
            notes.sort(([a], [b]) => a - b).map(([offset, message]) => ({ path: this.places.at(offset), message }));
        return { doubts: problems(doubts), slips: problems(slips) };
    }
}
