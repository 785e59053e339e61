// A plan: what each machine goes through in all, and then the stages with their waves.
import { closingLine, linesOf, stageTitle } from "../planner/text";
import type { Action, Plan, RemoveAction, ScriptAction, Wave } from "../planner/types";
import type { Problem } from "../problems";
import { chips, code, count, folded, html, table, type Content } from "./html";

/** More machines, waves or cards than this fold away. */
const mostShown = 12;

function someOf<T>(items: T[], noun: string, show: (items: T[], skipped: number) => Content): Content {
    const rest = items.slice(mostShown);
    return [
        show(items.slice(0, mostShown), 0),
        rest.length > 0 && folded(count(rest.length, `more ${noun}`), show(rest, mostShown)),
    ];
}

const verbs = {
    found: "founds the cluster",
    join: "joins",
    repair: "is repaired",
    update: "is updated",
    retire: "removes old objects",
    remove: "is removed",
};

/** Each word once, with its number if it comes more often. */
function tally(words: string[]): string[] {
    const counts = new Map<string, number>();
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    return [...counts].map(([word, times]) => (times > 1 ? `${word} ×${times}` : word));
}

function machineRow(name: string, actions: (ScriptAction | RemoveAction)[]): Content[] {
    const changes = actions.filter((action): action is ScriptAction => ["update", "repair"].includes(action.kind));
    const restarts = tally(changes.flatMap((action) => action.restarts ?? []).sort());
    const isUnsure = changes.some((action) => action.restarts === undefined);
    const drains = actions.filter((action) => action.drains).length;
    return [
        html`<strong>${name}</strong>`,
        tally(actions.map(({ kind }) => verbs[kind])).join(", "),
        drains > 0 ? html`<span class="drained">${count(drains, "time")}</span>` : "no",
        [chips(restarts), isUnsure ? "only the machine knows all" : restarts.length === 0 && "nothing"],
    ];
}

function machineTable(waves: Wave[]): Content {
    const byMachine = new Map<string, (ScriptAction | RemoveAction)[]>();
    for (const action of waves.flatMap(({ actions }) => actions)) {
        if ("role" in action) byMachine.set(action.machine, [...(byMachine.get(action.machine) ?? []), action]);
    }
    const rows = [...byMachine].map(([name, actions]) => machineRow(name, actions));
    const headings = ["Machine", "What happens", "Drained", "Restarts"];
    return rows.length > 0 && someOf(rows, "machine", (some) => table(headings, some));
}

const line = (content: Content) => html`<div>${content}</div>`;

function scriptDetails(action: ScriptAction): Content {
    const { kind, writes = [], removes = [], restarts, drains, diff } = action;
    const isChange = kind === "update" || kind === "repair";
    const files = (verb: string, paths: string[]) =>
        paths.length > 0 && folded(`${verb} ${count(paths.length, "file")}`, paths.map(code).map(line));
    // These have a better form here than a sentence.
    const rest = { ...action, drains: false, writes: undefined, removes: undefined, restarts: undefined };
    return [
        linesOf(rest).map(line),
        drains && html`<div class="drained">is drained</div>`,
        isChange && restarts && line(["restarts ", restarts.length > 0 ? chips(restarts) : "nothing"]),
        files("writes", writes),
        files("removes", removes),
        diff ? folded("what changes in them", html`<pre>${diff}</pre>`) : undefined,
    ];
}

/** The title of its wave says all of any other action. */
function card(action: Action): Content[] {
    if (!("role" in action) && action.kind !== "chart") return [];
    const name = action.kind === "chart" ? action.name : action.machine;
    const [kind, details] =
        "drift" in action ? [action.role, scriptDetails(action)] : [action.kind, linesOf(action).map(line)];
    return [html`<li class="card ${kind}"><strong>${name}</strong>${details}</li>`];
}

function waveItem({ title, actions }: Wave): Content {
    const cards = actions.flatMap(card);
    const list = (some: Content[]) =>
        html`<ul class="cards">
            ${some}
        </ul>`;
    return html`<li><span>${title}</span>${cards.length > 0 && someOf(cards, "machine", list)}</li>`;
}

function problemTable(heading: string, problems: Problem[]): Content {
    const rows = problems.map(({ path, message }) => [code(path), message]);
    return (
        rows.length > 0 &&
        html`<div class="tier">
            <h3>${heading}</h3>
            ${table(["Where", "What"], rows)}
        </div>`
    );
}

export function planSection(plan: Plan): Content {
    const { stages, problems, warnings } = plan;
    let earlierWaves = 0;
    const tiers = stages.map((stage, index) => {
        // Numbered as `plan` prints them.
        const first = earlierWaves + 1;
        earlierWaves += stage.waves.length;
        const list = (waves: Wave[], skipped: number) =>
            html`<ol class="waves" start="${first + skipped}">
                ${waves.map(waveItem)}
            </ol>`;
        return html`<div class="tier">
            <h3>${stageTitle(stage, index, stages)}</h3>
            ${someOf(stage.waves, "wave", list)}
        </div>`;
    });
    const closing = problems.length === 0 && closingLine(plan);
    const order = "The machines of one numbered wave change together, and the next wave waits for all of them.";
    return [
        problemTable("It cannot be applied", problems),
        machineTable(stages.flatMap(({ waves }) => waves)),
        tiers,
        closing && html`<p>${closing}</p>`,
        problemTable("Warnings of the plan", warnings),
        earlierWaves > 0 && html`<p class="muted">${order}</p>`,
    ];
}
