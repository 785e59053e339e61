import type { Problem } from "../../core/problems";
import { toNumber } from "../conform";
import { Errors, isAbsent, isMap, refuse, valueAt, within, type Located } from "../data";
import { itemsAt, keyOf, textAt, titleOf, type AirshipDocument } from "./document";
import { Budget, Draft } from "./draft";
import type { Layers } from "./layers";
import { slipsOf } from "./slips";
import { parsePath, readPath, RenderFailure } from "./paths";
import { Patterns } from "./patterns";

function required(from: Located, ...path: string[]): string {
    return textAt(from, ...path) ?? refuse(from.place(path), `This entry needs ${path.join(".")}.`);
}

const substitutionsOf = (document: AirshipDocument) => itemsAt(document.source, "metadata", "substitutions");
const sourceOf = (entry: Located) => ({
    schema: required(entry, "src", "schema"),
    name: required(entry, "src", "name"),
});

/** As Python prints it into a pattern's place. */
function asText(value: unknown): string {
    if (typeof value === "object") throw new RenderFailure("A pattern can only be replaced with text or a number.");
    return typeof value === "boolean" ? (value ? "True" : "False") : String(value);
}

/** Renders documents on demand, so that a chart's missing passphrase does not stand in the way of the network. */
export class Renderer {
    /** `undefined` for one that failed, whose problems have been thrown once. */
    private readonly rendered = new Map<AirshipDocument, Located | undefined>();
    private readonly budget = new Budget();
    private readonly patterns = new Patterns();

    constructor(
        private readonly layers: Layers,
        private readonly warnings: Problem[],
    ) {}

    /** The document's data, after layering and substitution. */
    render(target: AirshipDocument): Located {
        const errors = new Errors();
        // Depth first, with a stack of our own, as a chain may be any length.
        const stack: { document: AirshipDocument; needs: AirshipDocument[] }[] = [];
        const open = new Set<AirshipDocument>();
        const enter = (document: AirshipDocument) => {
            if (this.rendered.has(document)) return;
            if (open.has(document)) this.refuseCycle([...open].slice([...open].indexOf(document)));
            open.add(document);
            stack.push({ document, needs: this.dependenciesOf(document) });
        };
        enter(target);
        for (let top = stack.at(-1); top; top = stack.at(-1)) {
            const next = top.needs.pop();
            if (next) {
                enter(next);
                continue;
            }
            const { document } = top;
            const ready = this.dependenciesOf(document).every((need) => this.rendered.get(need));
            this.rendered.set(document, ready ? errors.attempt(() => this.renderOne(document)) : undefined);
            open.delete(document);
            stack.pop();
        }
        errors.throwIfAny();
        return this.dataOf(target);
    }

    private dataOf(document: AirshipDocument): Located {
        return (
            this.rendered.get(document) ??
            refuse(document.source.place(), `${titleOf(document)} depends on a document that cannot be rendered.`)
        );
    }

    private dependenciesOf(document: AirshipDocument): AirshipDocument[] {
        const sources = substitutionsOf(document).map((entry) => this.layers.concrete.get(keyOf(sourceOf(entry))));
        return [this.layers.parentOf(document), ...sources].filter((need) => need !== undefined);
    }

    private refuseCycle(cycle: AirshipDocument[]): never {
        const links = cycle.slice(0, 10).map((document, index) => {
            const next = cycle[(index + 1) % cycle.length] ?? document;
            const entry = substitutionsOf(document).find((entry) => keyOf(sourceOf(entry)) === keyOf(next));
            const link = entry ? `reads ${textAt(entry, "src", "path")} from` : "is layered on";
            return { place: (entry ?? document.source).place(), text: `${titleOf(document)} ${link} ${titleOf(next)}` };
        });
        return refuse(
            links[0]?.place ?? "",
            `These documents form a cycle: ${links.map(({ text }) => text).join("; ")}. Remove one link.`,
        );
    }

    private renderOne(document: AirshipDocument): Located {
        if (document.encrypted)
            refuse(
                document.source.place(),
                `${titleOf(document)} is encrypted. Run \`pegleg site secrets decrypt\` first.`,
            );
        for (const slip of slipsOf(document, this.layers)) this.warnings.push(slip);
        const errors = new Errors();
        const step = <T>(entry: Located, what: string, action: () => T) =>
            errors.attempt(() => {
                try {
                    return action();
                } catch (error) {
                    if (!(error instanceof RenderFailure)) throw error;
                    return refuse(entry.place(), `${titleOf(document)} cannot ${what}. ${error.message}`);
                }
            });

        const actions = itemsAt(document.source, "metadata", "layeringDefinition", "actions");
        if (actions.length > 0 !== Object.keys(document.parentSelector).length > 0) {
            refuse(
                document.source.place(["metadata", "layeringDefinition"]),
                `${titleOf(document)} needs both parentSelector and actions, or neither.`,
            );
        }
        const parent = this.layers.parentOf(document);
        const draft = step(
            document.source,
            "be rendered",
            () => new Draft(parent ? this.dataOf(parent) : document.data, this.budget),
        );
        if (draft) {
            for (const action of parent ? actions : []) {
                step(action, `${required(action, "method")} ${required(action, "path")}`, () =>
                    this.act(draft, action, document),
                );
            }
            const missing = new Set<string>();
            for (const entry of substitutionsOf(document)) {
                const source = sourceOf(entry);
                // A lone document has a dozen entries for one address book. One message will do.
                if (missing.has(keyOf(source))) continue;
                if (!this.layers.concrete.has(keyOf(source))) missing.add(keyOf(source));
                step(entry, `take ${required(entry, "src", "path")} from ${titleOf(source)}`, () =>
                    this.substitute(draft, entry),
                );
            }
        }
        errors.throwIfAny();
        return draft ?? document.data;
    }

    private act(draft: Draft, action: Located, document: AirshipDocument): void {
        const method = required(action, "method");
        const path = required(action, "path").replace(/^\$?\.data(?=$|[.[])/, "");
        const steps = parsePath(/^[.$]/.test(path) ? path : `.${path}`);
        if (method === "merge" || method === "replace") return draft.take(method, steps, document.data);
        if (method !== "delete") throw new RenderFailure("The methods are merge, replace and delete.");
        const other = draft.delete(steps);
        if (other) {
            const message = `As in Deckhand, deleting ${path} from ${titleOf(document)} removes ${other} instead, the first equal value.`;
            this.warnings.push({ path: action.place(), message });
        }
    }

    private substitute(draft: Draft, entry: Located): void {
        const document = this.layers.concrete.get(keyOf(sourceOf(entry)));
        if (!document)
            throw new RenderFailure(
                "No input has that document, or it is abstract. Give its file or repository as another input.",
            );
        const source = this.dataOf(document);
        const path = required(entry, "src", "path");
        const sourceSteps = isMap(source.value) ? parsePath(/^[.$]/.test(path) ? path : `.${path}`) : [];
        let value = readPath(source.value, sourceSteps);
        if (isAbsent(value))
            throw new RenderFailure(`That document, at ${document.source.place()}, has no value there.`);

        const search = textAt(entry, "src", "pattern");
        if (search) {
            if (typeof value !== "string") throw new RenderFailure("src.pattern needs text at that path.");
            const found = this.patterns.search(
                search,
                value,
                toNumber(valueAt(entry.value, ["src", "match_group"])) ?? 0,
            );
            if (found === undefined)
                this.warnings.push({
                    path: entry.place(["src", "pattern"]),
                    message: "The pattern matches nothing, so the whole value is taken.",
                });
            value = found ?? value;
        }
        for (const dest of Array.isArray(valueAt(entry.value, ["dest"]))
            ? itemsAt(entry, "dest")
            : [within(entry, "dest")]) {
            const steps = parsePath(required(dest, "path"));
            const pattern = textAt(dest, "pattern");
            draft.write(
                steps,
                pattern ? this.replaced(draft.read(steps), pattern, asText(value), dest) : value,
                source,
                sourceSteps,
            );
        }
    }

    private replaced(target: unknown, pattern: string, text: string, dest: Located): unknown {
        if (typeof target === "string") return this.patterns.replaceAll(pattern, target, text);
        if (isAbsent(target) || typeof target !== "object" || !isMap(valueAt(dest.value, ["recurse"]))) {
            throw new RenderFailure(`dest.pattern needs text at ${textAt(dest, "path")}.`);
        }
        const inside = (value: unknown, depth: number): unknown => {
            // Deckhand looks for the pattern's own text first, so a true expression finds nothing here.
            if (typeof value === "string") {
                if (!value.includes(pattern)) return value;
                return this.budget.copy(this.patterns.replaceAll(pattern, value, text));
            }
            if (depth === 0) return value;
            if (Array.isArray(value)) return value.map((item) => inside(item, depth - 1));
            return isMap(value)
                ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inside(item, depth - 1)]))
                : value;
        };
        return inside(target, toNumber(valueAt(dest.value, ["recurse", "depth"])) ?? -1);
    }
}
