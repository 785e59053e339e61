// The command of a round, and the moments in it at which a fault can strike.
import { actionsOf } from "../../../core/planner";
import type { Action } from "../../../core/planner/types";
import type { ApplyEvent } from "../../../operations/apply/types";
import type { Outcome } from "../harness";
import type { Running } from "../operator";
import { type Fault, pick, type Round } from "./draws";
import type { Site } from "./site";

/** A machine's part in the command. */
interface Part {
    machine: string;
    kind: string;
    /** About how many steps it announces. */
    length: number;
    steps: string[];
    state: "planned" | "started" | "finished";
}

export interface Moment {
    machine: string;
    /** For the log. */
    text: string;
}

function lengthOf(action: Action): number {
    if (action.kind === "remove") return action.role === "controller" ? 5 : 3;
    return "role" in action && action.role === "controller" ? 18 : 10;
}

const isOnMachine = (action: Action) => "role" in action;

export class Command {
    readonly ended: Promise<Outcome>;
    hasEnded = false;
    /** When each of its waves began. */
    readonly waves: number[] = [];
    private readonly running: Running;
    private parts: Part[] = [];
    private readonly listeners = new Set<() => void>();

    constructor(
        private readonly site: Site,
        private readonly round: Round,
        words: string[],
    ) {
        if (words[0] === "restore") {
            this.parts = round.after.controllers.map((machine) => ({
                ...{ machine, kind: "restore", length: 20 },
                ...{ steps: [], state: "started" },
            }));
        }
        site.note(`$ ${words[0]}`);
        this.running = site.operator.start(words, { timeoutSeconds: 600, onLine: (line) => this.hear(line) });
        this.ended = this.running.ended.then((outcome) => {
            this.hasEnded = true;
            site.note(`${words[0]} exited with ${outcome.status}`);
            return outcome;
        });
    }

    kill(signal: NodeJS.Signals): void {
        this.running.kill(signal);
    }

    private partOf(machine: string, state: Part["state"]): Part | undefined {
        return this.parts.find((part) => part.machine === machine && part.state === state);
    }

    private take(event: ApplyEvent): void {
        if (event.type === "wave") this.waves.push(Date.now());
        if (event.type === "plan" && this.parts.length === 0) {
            this.parts = actionsOf(event.plan.stages)
                .filter(isOnMachine)
                .map((it) => ({
                    machine: it.machine,
                    kind: it.kind,
                    length: lengthOf(it),
                    steps: [],
                    state: "planned",
                }));
        }
        if (!("action" in event) || !isOnMachine(event.action)) return;
        const part = this.partOf(event.action.machine, event.type === "started" ? "planned" : "started");
        if (part && event.type === "step") part.steps.push(event.title);
        else if (part && event.type !== "step") part.state = event.type;
    }

    private hear(line: string): void {
        const [, machine, title] = /^\[(\w+)\] \d\d:\d\d:\d\d (.*)/.exec(line) ?? [];
        if (title) this.partOf(machine, "started")?.steps.push(title);
        else if (line.startsWith('{"type"')) this.take(JSON.parse(line));
        else return this.site.note(`    ${line}`);
        this.listeners.forEach((listener) => listener());
    }

    /** The parts in which this fault can happen. */
    private partsFor({ kind }: Fault): Part[] {
        const downloads = this.round.operation === "upgrade" ? ["update"] : ["found", "join"];
        const kinds = { "failing-mirror": downloads, "old-script": ["update"] }[kind as string];
        return this.parts.filter((part) => kinds?.includes(part.kind) ?? true);
    }

    /** Waits for the fault's moment. A part that has fewer steps than were expected has it at its last but one. */
    reaches(fault: Fault): Promise<Moment> {
        return new Promise((resolve, reject) => {
            const look = () => {
                const part = pick(this.partsFor(fault), fault.action);
                if (!part || part.state === "planned") return;
                const step = fault.kind === "failing-mirror" ? 0 : 1 + Math.floor(fault.step * part.length);
                const isLate = part.state === "finished" || part.steps.includes("Committing the release");
                if (part.steps.length < step && !isLate) return;
                this.listeners.delete(look);
                const where = part.state === "finished" ? "its end" : `"${part.steps.at(-1) ?? "its start"}"`;
                resolve({ machine: part.machine, text: `${part.machine}'s ${part.kind}, at ${where}` });
            };
            this.listeners.add(look);
            look();
            const never = ({ stderr }: Outcome) =>
                reject(new Error(`The command ended before the moment of ${fault.kind}:\n${stderr.slice(-2000)}`));
            this.ended.then(never, reject);
        });
    }
}
